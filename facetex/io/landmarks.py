"""Landmark files and face boxes. Inside, points are ``(x, y)`` with pixel centres at integers."""

import csv
import json
import logging
import math
import os
import re
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facetex.errors import InputError
from facetex.io.files import PathLike, check_suffix, read_text, write_file

logger = logging.getLogger(__name__)

LANDMARK_COUNTS = (5, 68, 189, 478)
"""Five points (eyes, nose tip, mouth corners; image-left first), iBUG, WebMorph and MediaPipe."""

LANDMARK_SUFFIXES = (".pts", ".tem", ".csv", ".json")

LandmarkSource = PathLike | np.ndarray | Sequence[Sequence[float]]

_MAX_FILE_BYTES = 1 << 20
_EXTENDED = {179: 189, 468: 478}  # schemes that are the start of a longer one
_DLIB_IN_IBUG = [45, 42, 36, 39, 33]
_FIVE = {
    5: range(5),
    68: (36, 45, 30, 48, 54),
    189: (18, 27, 55, 87, 93),
    478: (33, 263, 1, 61, 291),
}


class _Row(NamedTuple):
    line: int
    cells: list[str]
    values: list[float | None]

    @property
    def numbers(self) -> list[float]:
        return [value for value in self.values if value is not None]


_Found = tuple[list[_Row], list[list[float]]]
"""The rows that hold points, and the points."""


def read_landmarks(source: LandmarkSource) -> np.ndarray:
    """A user's points as one of `LANDMARK_COUNTS`, ``(L, 2)``, with NaN for those that they lack.

    ``.pts`` counts pixels from 1; ``.tem``, ``.json``, tables (any other suffix) and arrays
    count from 0. MediaPipe's points count from the image's corner, so reading moves them by half
    a pixel: read them once only.
    """
    points = _given(source)
    scheme = np.full((_EXTENDED.get(len(points), len(points)), 2), np.nan)
    if _is_dlib(points):
        scheme = np.full((68, 2), np.nan)
        scheme[_DLIB_IN_IBUG] = points
    else:
        scheme[: len(points)] = points
    return scheme - 0.5 * (len(scheme) == 478)


def landmarks_beside(photo: PathLike) -> Path | None:
    """The landmark file of ``face.jpg``, such as ``face.pts`` or ``face.jpg.csv``, if any.

    Other programs leave ``.json`` and ``.csv`` files too, so those count only if they hold a face.
    """
    photo = Path(photo)
    candidates = (
        photo.with_name(stem + spelling)
        for suffix in LANDMARK_SUFFIXES
        for stem in (photo.name, photo.stem)
        for spelling in (suffix, suffix.upper())
    )
    for path in filter(os.path.isfile, candidates):
        try:
            if path.suffix.lower() in (".pts", ".tem") or _given(path).size:
                return path
        except InputError as error:
            if not isinstance(error.__cause__, _NoPoints):
                logger.warning("Ignored %s", error)
    return None


def write_landmarks(path: PathLike, points: LandmarkSource) -> None:
    """Write points in the format that the suffix names. The file then means what they did."""
    suffix = check_suffix(path, LANDMARK_SUFFIXES)
    pairs = (_given(points) + (suffix == ".pts")).round(4).tolist()
    separator = {".pts": " ", ".tem": "\t"}.get(suffix, ",")
    body = "".join(f"{x}{separator}{y}\n" for x, y in pairs)
    text = {
        ".pts": f"version: 1\nn_points: {len(pairs)}\n{{\n{body}}}\n",
        ".tem": f"{len(pairs)}\n{body}0\n",
        ".csv": f"x,y\n{body}",
        ".json": f"{json.dumps(pairs)}\n",
    }[suffix]
    write_file(path, text.encode())


def parse_box(box: str | Sequence[float] | np.ndarray) -> tuple[float, float, float, float]:
    """Left, top, width and height from ``"X,Y,W,H"`` or four numbers.

    >>> parse_box("(10, 20, 64, 80)")
    (10.0, 20.0, 64.0, 80.0)
    """
    parts = re.split(r"[,;\s]+", box.strip("()[] \t\r\n")) if isinstance(box, str) else box
    try:
        x, y, width, height = map(float, parts)
    except TypeError, ValueError:
        raise InputError(f"box must be four numbers X,Y,W,H, not {_one_line(box)}") from None
    if not (math.isfinite(x + y + width + height) and width > 0 and height > 0):
        raise InputError(f"box must be finite, with a positive W and H, not {_one_line(box)}")
    return x, y, width, height


class _Unreadable(Exception):
    """Why points cannot be used; `_given` adds the file's name."""


class _NoPoints(_Unreadable):
    """The file is about something else."""


def _one_line(value: object) -> str:
    return " ".join(repr(value).split())[:80]


def _given(source: LandmarkSource) -> np.ndarray:
    """The points in the user's own scheme, counted from 0."""
    name = source if isinstance(source, str | os.PathLike) else "landmarks"
    try:
        return _checked(_read(Path(name)) if name is source else source)
    except _Unreadable as error:
        raise InputError(f"{name}: {error}") from error


def _checked(source: Any) -> np.ndarray:
    try:
        points = np.array(source, dtype=float).squeeze()
    except TypeError, ValueError:
        raise _NoPoints("expected a list of [x, y] points") from None
    if points.size == 0:
        raise _NoPoints("found no points")
    if points.ndim == 1 and len(points) % 2 == 0:  # x, y, x, y, ..., as CelebA has them
        points = points.reshape(-1, 2)
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise _Unreadable(f"expected one face's [x, y] points, but the shape is {points.shape}")
    _check_count(len(points))
    points = points[:, :2]
    if not np.isfinite(points).all():
        raise _Unreadable(f"point {np.isfinite(points).all(axis=1).argmin() + 1} is not finite")
    if np.ptp(points, axis=0).max() < 1.5:
        raise _Unreadable("the points span about one pixel; give pixels, not fractions of the size")
    if not _is_dlib(points):
        _check_order(points[list(_FIVE[_EXTENDED.get(len(points), len(points))])] @ (1, 1j))
    return points


def _check_count(count: int, where: str = "") -> None:
    if count not in (*LANDMARK_COUNTS, *_EXTENDED):
        raise _Unreadable(f"found {count} points, not 5, 68, 179, 189, 468 or 478{where}")


def _is_dlib(points: np.ndarray) -> bool:
    """Whether these are four eye corners in a row, outer and inner twice, then the nose."""
    places = points @ (1, 1j)
    if len(places) != 5 or places[0] == places[2]:
        return False
    _, near, _, far, nose = (places - places[2]) / (places[0] - places[2])
    in_a_row = 0 < far.real < near.real < 1 and max(abs(near.imag), abs(far.imag)) < 0.15
    return in_a_row and nose.imag > 0.15


def _check_order(five: np.ndarray) -> None:
    """Eyes, nose and mouth corners, as complex numbers, must lie as they do on a face."""
    down = five[3:].mean() - five[:2].mean()
    left, right, nose, *mouth = (five - five[:2].mean()) * down.conj() * 1j
    slack = 0.25 * abs(down) ** 2  # in profile, left and right coincide
    if min((right - left).real, (mouth[1] - mouth[0]).real) < -slack:
        raise _Unreadable(
            "left and right are swapped (the image's left comes first), or x and y, or y points up"
        )
    skew = ((right - left) * np.conj(mouth[1] - mouth[0])).imag
    if not -slack < nose.imag < 5 * slack or abs(skew) > 8 * slack**2:
        raise _Unreadable("the points do not lie like eyes, nose and mouth; check their order")


def _read(path: Path) -> Any:
    if path.is_file() and path.stat().st_size > _MAX_FILE_BYTES:
        raise _Unreadable("over 1 MB, which is too large for the landmarks of one face")
    text, suffix = read_text(path), path.suffix.lower()
    if suffix == ".json":
        try:
            return _json_points(json.loads(text))
        except json.JSONDecodeError as error:
            raise _Unreadable(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    rows = _rows(text)
    used, points = _template_points(rows) if suffix == ".tem" else _table_points(rows)
    lines = [row.line for row in used]
    where = f"; they are on lines {lines[0]} to {lines[-1]}" if lines else ""
    for row in rows:
        if (
            lines
            and row.line not in lines
            and lines[0] - 1 <= row.line <= lines[-1] + 1
            and re.search(r"\d", "".join(row.cells))
        ):
            where += f", and line {row.line} is not a point: {_one_line(row.cells)}"
    _check_count(len(points), where)
    return np.array(points) - (suffix == ".pts")


def _json_points(value: Any) -> Any:
    """Lists of pairs or of ``{"x": ..., "y": ...}``, bare or under "landmarks" or "points"."""
    if isinstance(value, list):
        return [_json_points(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key.lower(): item for key, item in value.items()}
    if "x" in fields and "y" in fields:
        x, y = fields["x"], fields["y"]
        return list(zip(x, y, strict=False)) if type(x) is type(y) is list else [x, y]
    for key in ("landmarks", "points"):
        if key in fields:
            return _json_points(fields[key])
    raise _NoPoints('expected a list of points, bare or under "landmarks" or "points"')


def _rows(text: str) -> list[_Row]:
    """Split each line at semicolons or tabs (then a comma is a decimal mark), commas or spaces."""
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        line = re.sub("^# +", "#", line)  # NumPy's header is a comment, not one more column
        delimiter = next((mark for mark in ";\t," if mark in line.strip()), " ")
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        cells = [cell.strip() for cell in cells]
        if any(cells):
            rows.append(_Row(number, cells, [_number(cell) for cell in cells]))
    return rows


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def _template_points(rows: list[_Row]) -> _Found:
    """WebMorph: a count, that many points, then curves."""
    for index, row in enumerate(rows):
        if len(row.numbers) == 1 == sum(map(bool, row.cells)) and row.numbers[0].is_integer():
            return _plain_points(rows[index + 1 :][: int(row.numbers[0])])
    raise _Unreadable("a .tem file starts with the number of points")


def _table_points(rows: list[_Row]) -> _Found:
    """Points from the columns that a header names, or else from the rows of numbers."""
    for index, row in enumerate(rows):
        if columns := _named_columns(row.cells):
            body = [point for point in rows[index + 1 :] if _is_data(point, row)]
            return body, [_pair(point, row, x, y) for point in body for x, y in columns]
    rows = [row for row in rows if row.cells[0][:1] != "#"]
    numeric = [index for index, row in enumerate(rows) if len(row.numbers) >= 2]
    if not numeric:
        raise _NoPoints("found no line with an x and a y")
    return _plain_points(rows[numeric[0] : numeric[-1] + 1])


def _is_data(row: _Row, header: _Row) -> bool:
    """Whether a row under a header is meant as a point, not as a note or the header again."""
    if row.cells == header.cells or re.match(r"#(?![A-Z/0]+[!?A]$)", row.cells[0]):  # not #REF!
        return False
    return bool(row.numbers) or (len(row.cells) == len(header.cells) and all(row.cells))


def _named_columns(header: list[str]) -> list[tuple[int, int]]:
    """Where x and y are: one pair for ``x, y``, or many for ``x_0, x_1, ..., y_0, ...``."""
    found: dict[str, dict[int, int]] = {"x": {}, "y": {}}
    for column, cell in enumerate(header):
        if match := re.fullmatch(r"#?([xy])[ _]?(\d*)(?:[ _]?\(?px\)?)?", cell.lower()):
            found[match[1]].setdefault(int(match[2] or 0), column)
    return [(found["x"][key], found["y"][key]) for key in sorted(found["x"]) if key in found["y"]]


def _pair(row: _Row, header: _Row, x: int, y: int) -> list[float]:
    if any(value is not None for value in row.values[len(header.cells) :]):
        raise _Unreadable(f"line {row.line} has more columns than the header; decimal commas?")
    pair = [row.values[column] if column < len(row.values) else None for column in (x, y)]
    if None in pair:
        raise _Unreadable(f"line {row.line} has no number for x or y: {_one_line(row.cells)}")
    return [value for value in pair if value is not None]


def _plain_points(rows: list[_Row]) -> _Found:
    """Rows of x and y, perhaps after a name or a running index, or before MediaPipe's z."""
    usual = statistics.mode([len(row.numbers) for row in rows] or [2])
    for row in rows:
        filled = [value for cell, value in zip(row.cells, row.values, strict=True) if cell]
        if len(row.numbers) != usual or None in filled[1:]:
            raise _Unreadable(f"line {row.line} is not a point: {_one_line(row.cells)}")
    table = np.array([row.numbers for row in rows], ndmin=2)
    if len(table) == 1:  # one face a line, as in CelebA; an odd number is the photo's
        table = table[0, table.size % 2 :].reshape(-1, 2)
    if table.shape[1] > 2 and table[0, 0] in (0, 1) and (np.diff(table[:, 0]) == 1).all():
        table = table[:, 1:]
    if table.shape[1] != 2 and table.shape not in ((468, 3), (478, 3)):
        raise _Unreadable(
            f"found {table.shape[1]} numbers a line; give one face, with two numbers a line or "
            "a header that names x and y"
        )
    return rows, table.tolist()
