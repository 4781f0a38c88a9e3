"""Where the source data is, and how it gets there.

There are three groups: "ict" (the head model's archive), "london" (the photographs) and "models"
(the landmark networks). Each is looked for in ``FACETEX_DATA``, which is never written to, then in
the cache. Checksums pin the files that are read, not the archives that they come in.
"""

import hashlib
import os
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache
from lzma import LZMAError
from pathlib import Path, PurePosixPath

from platformdirs import user_cache_path

from facetex.errors import DataError, InputError
from facetex.io.files import write_file

_YUNET = "face_detection_yunet_2023mar.onnx"
_LONDON_FILES = {
    "neutral_left_profile": 8545678,
    "neutral_left_3quarter": 8545675,
    "neutral_front": 8541961,
    "neutral_right_3quarter": 8545681,
    "neutral_right_profile": 8545684,
    "london_faces_info.csv": 27397184,
}
_FIGSHARE = ("https://ndownloader.figshare.com/files", "https://api.figshare.com/v2/file/download")
ADDRESSES = {
    "ict": [
        "https://github.com/ICT-VGL/ICT-FaceKit/archive/"
        "da5f95a607f5e6b37755b38d3385d7f2853732e5.tar.gz"
    ],
    **{f"london/{k}": [f"{site}/{v}" for site in _FIGSHARE] for k, v in _LONDON_FILES.items()},
    f"models/{_YUNET}": [
        f"https://github.com/opencv/opencv_zoo/raw/main/models/face_detection_yunet/{_YUNET}",
        f"https://huggingface.co/opencv/face_detection_yunet/resolve/main/{_YUNET}",
    ],
    "models/face_landmarker.task": [
        "https://storage.googleapis.com/mediapipe-models/"
        "face_landmarker/face_landmarker/float16/1/face_landmarker.task"
    ],
}
"""The addresses, in order, of each part of the data: one file, or an archive of a folder's."""

RETRIES = 2

GROUPS = {
    "models": "the landmark networks",
    "ict": "the ICT head model",
    "london": "the London Set",
}

_ICT_ARCHIVES = ("ict-facekit.tar.gz", "ict-facekit.tar.xz")
_CHECKSUMS = Path(__file__).with_name("checksums.sha256")
_ARCHIVE_ERRORS = (tarfile.TarError, zipfile.BadZipFile, zlib.error, LZMAError, EOFError)
_WAYS_OUT = "set FACETEX_DATA to a copy of the source files, or use --database studio"


def cache_folder() -> Path:
    """Where downloads and built databases go: ``FACETEX_CACHE``, or the user's cache folder."""
    folder = os.environ.get("FACETEX_CACHE") or user_cache_path("facetex", appauthor=False)
    return Path(folder).expanduser()


def at_hand(group: str) -> bool:
    """Whether `locate` would succeed without a download."""
    return _find(group) is not None


def locate(group: str, *, download: bool = True) -> Path:
    """The archive of "ict", or the folder of "london" or "models", downloaded if need be."""
    path = _find(group)
    if path is None and not download:
        raise DataError(f"cannot find {GROUPS[group]}: run `facetex fetch`, {_WAYS_OUT}")
    path = path or _download_group(group)
    if group == "models":  # OpenCV would crash on a damaged network; the readers check the rest
        _verify(group, path)
    return path


def fetch() -> dict[str, Path]:
    """Download whatever is missing, check every checksum, and return where each group is."""
    paths = {group: locate(group) for group in GROUPS}
    for group, path in paths.items():
        _verify(group, path)
    return paths


def ict_members() -> Iterator[tuple[str, bytes]]:
    """The name and verified content of each ICT mesh and of ``vertex_indices.json``, streamed."""
    path = locate("ict")
    for name, content in _verified(_untar(path), _pinned("ict"), path):
        yield PurePosixPath(name).name, content


@cache
def _checksums(table: Path, prefix: str = "") -> dict[str, str]:
    rows = map(str.split, table.read_text(encoding="ascii").splitlines())
    return {name: digest for digest, name in rows if f"{name}/".startswith(prefix)}


def _pinned(part: str) -> dict[str, str]:
    """The checksums of the files at or under a path in the data folder."""
    return _checksums(_CHECKSUMS, f"{part}/")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _find(group: str) -> Path | None:
    if group not in GROUPS:
        raise InputError(f"unknown data {group!r}; choose from {', '.join(GROUPS)}")
    given = os.environ.get("FACETEX_DATA")
    for root in [*([Path(given).expanduser()] if given else []), cache_folder() / "data"]:
        if group == "ict":
            for name in _ICT_ARCHIVES:
                if (root / name).is_file():
                    return root / name
        elif _complete(root, group):
            return root / group
    return None


def _complete(root: Path, part: str) -> bool:
    return all((root / name).is_file() for name in _pinned(part))


def _verify(group: str, path: Path) -> None:
    if group == "ict":
        for _ in _verified(_untar(path), _pinned(group), path):
            pass
        return
    for name, digest in _pinned(group).items():
        if _digest((path.parent / name).read_bytes()) != digest:
            raise DataError(
                f"{path.parent / name}: wrong checksum; delete it and run `facetex fetch`"
            )


def _download_group(group: str) -> Path:
    """Download the parts that are missing. One process does so at a time; the others wait."""
    from filelock import FileLock

    root = cache_folder() / "data"
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"):
        scratch = root / ".download"  # one name, so that a killed download leaves no litter
        for part in (part for part in ADDRESSES if part.split("/")[0] == group):
            if _find(group) is None and not _complete(root, part):
                _download(part, scratch, root)
    return locate(group, download=False)


def _download(part: str, scratch: Path, root: Path) -> None:
    """Install a part from the first of its addresses that gives the right files."""
    from pooch import HTTPDownloader, Pooch
    from requests import RequestException

    failures, name = [], PurePosixPath(part).name
    for address in ADDRESSES[part]:
        shutil.rmtree(scratch, ignore_errors=True)
        source = Pooch(scratch, "", {name: None}, {name: address}, retry_if_failed=RETRIES)
        try:
            source.fetch(name, downloader=HTTPDownloader(progressbar=True, chunk_size=1 << 18))
            return _install(part, scratch / name, root)
        except RequestException as error:
            status = error.response is not None and f"HTTP {error.response.status_code}"
            failures.append(f"{address} ({status or 'no connection'})")
        except DataError as error:
            reason = str(error).removeprefix(f"{scratch / name}: ").partition(";")[0]
            failures.append(f"{address} ({reason})")
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    raise DataError(f"cannot download {' or '.join(failures)}: try again, {_WAYS_OUT}")


def _install(part: str, download: Path, root: Path) -> None:
    """Move a download's verified files to their places under `root`."""
    pinned = _pinned(part)
    if part == "ict":
        _verify(part, download)
        shutil.move(download, root / _ICT_ARCHIVES[0])
        return
    members = iter([(part, download.read_bytes())]) if part in pinned else _unzip(download)
    for name, content in _verified(members, pinned, download):
        write_file(root / name, content)


def _unzip(path: Path) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            yield name, archive.read(name)


def _untar(path: Path) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, file.read()


def _verified(
    members: Iterator[tuple[str, bytes]], pinned: dict[str, str], origin: Path
) -> Iterator[tuple[str, bytes]]:
    """The pinned files among an archive's members, matched by file name and checksum."""
    wanted = {PurePosixPath(name).name: name for name in pinned}
    advice = "delete it and run `facetex fetch`"
    try:
        for member, content in members:
            file_name = PurePosixPath(member).name
            if file_name in wanted and _digest(content) == pinned[wanted[file_name]]:
                yield wanted.pop(file_name), content
    except _ARCHIVE_ERRORS as error:
        raise DataError(f"{origin}: the archive is damaged or truncated; {advice}") from error
    if wanted:
        raise DataError(f"{origin}: {min(wanted)} is missing or has the wrong checksum; {advice}")
