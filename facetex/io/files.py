"""Writing files safely: whole or not at all, never over an input, and text as text."""

import csv
import os
import secrets
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

from facetex.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a hidden temporary path with the same suffix, which replaces `path` on success.

    Missing folders are made. After an error, a kill or a full disk, `path` is as it was.
    """
    target = Path(path).resolve()
    _check_unprotected(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".partial-{secrets.token_hex(6)}{Path(path).suffix}")
    try:
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        if error.errno and str(error.filename or temporary) == str(temporary):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_file(path: PathLike, content: bytes) -> None:
    """Write bytes atomically. Libraries that write to a file themselves can miss a full disk."""
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def check_output(path: PathLike, inputs: Iterable[object] = ()) -> None:
    """Refuse an output that is one of `inputs` under any name, or that could not be written.

    Inputs that are not paths (arrays, None) are ignored.
    """
    target = Path(path).resolve()
    for source in inputs:
        if not isinstance(source, str | os.PathLike):
            continue
        if target.exists() and Path(source).exists() and target.samefile(source):
            raise InputError(f"{path}: the output would overwrite an input; choose another name")
    folder = next(parent for parent in [*target.parents, target] if parent.exists())
    if not folder.is_dir():
        raise InputError(f"{path}: cannot be written, because {folder} is not a folder")
    if not os.access(target if target.is_dir() else folder, os.W_OK):
        raise InputError(f"{path}: cannot be written, because the folder is read-only")
    _check_unprotected(path)


def check_suffix(path: PathLike, suffixes: Iterable[str]) -> str:
    """The lower-case suffix of an output file, which must be one of `suffixes`."""
    suffix, known = Path(path).suffix.lower(), list(suffixes)
    if suffix not in known:
        raise InputError(f"{path}: the output's name must end in one of {', '.join(known)}")
    if Path(path).is_dir():
        raise InputError(f"{path}: the output is a folder, but must be a file")
    return suffix


def read_text(path: PathLike) -> str:
    """The text of a user's UTF-8 file, whatever its line endings and byte-order mark."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text (UTF-16 or binary?); save it as UTF-8")
    return text


def read_table(path: PathLike, column: str) -> list[dict[str, str]]:
    """The rows of a user's CSV file under the header that names `column`, by lower-case heading."""
    lines = composed(read_text(path)).splitlines()
    for start, mark in product(range(len(lines)), ",;\t"):
        rows = csv.reader(lines[start:], delimiter=mark, skipinitialspace=True)
        if column in (header := [cell.strip().lower() for cell in next(rows)]):
            return [dict(zip(header, map(str.strip, row), strict=False)) for row in rows]
    raise InputError(f"{path}: no line is a header with the column {column!r}")


def composed(name: PathLike) -> str:
    """One spelling of accents, as macOS and Linux store them differently."""
    return unicodedata.normalize("NFC", os.fspath(name))


def write_csv(path: PathLike, rows: Iterable[Mapping[str, object]]) -> None:
    """Write one line a row, with every key as a column, so that spreadsheets see no formula."""
    rows = list(rows)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    with (
        atomic(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_inert, columns))
        writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)


def _check_unprotected(path: PathLike) -> None:
    """A rename needs no right to the file that it replaces, so that right is checked here."""
    if os.path.isfile(path) and not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(f"{path}: the file is read-only; choose another name")


def _inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would evaluate."""
    if isinstance(cell, os.PathLike):
        cell = os.fspath(cell)
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"
    return cell
