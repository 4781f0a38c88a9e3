import json

import numpy as np
import pytest

from facetex.errors import InputError
from facetex.io.landmarks import (
    LANDMARK_COUNTS,
    LANDMARK_SUFFIXES,
    landmarks_beside,
    parse_box,
    read_landmarks,
    write_landmarks,
)

POINTS = [[30.5, 40.25], [70.0, 41.0], [50.5, 60.0], [-3.5, 80.0], [65.0, 1080.75]]


def lines(template, shift=0):
    rows = (template.format(i=i, x=x + shift, y=y + shift) for i, (x, y) in enumerate(POINTS))
    return "\n".join(rows) + "\n"


def read(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return read_landmarks(tmp_path / name)


WIDE = ",".join(f"{axis}_{i}" for axis in "xyXY" for i in range(5))
FILES = {
    "ibug.pts": "version: 1\nn_points:  5\n{\n" + lines("{x} {y}", shift=1) + "}\n",
    "indented.PTS": "version: 1\nn_points: 5\n{\n" + lines("\t{x}  {y} ", shift=1) + "}",
    "curves.tem": "5\n" + lines("{x}\t{y}") + "1\n0\n2\n0 1\n0\n",
    "bare.csv": lines("{x},{y}"),
    "titled.csv": "Points of Zoë, 2 May\n\nX,Y\n" + lines("{x}, {y}\n,"),
    "other header.csv": "column,row\n" + lines('"{x}","{y}",'),
    "swapped.csv": "y,score,x\n" + lines("{y},0.9,{x}"),
    "pandas.csv": ",x,y\n" + lines("{i},{x},{y}"),
    "pandas.tsv": "\tx\ty\n" + lines("{i}\t{x}\t{y}"),
    "indexed.csv": lines("{i},{x},{y}"),
    "named.csv": lines("point {i},{x},{y}"),
    "european.csv": "x;y\n" + lines("{x};{y}").replace(".", ","),
    "numpy.txt": "# x y\n" + lines("{x:e} {y:e}"),
    "openface.csv": f"frame,{WIDE}\n1," + ",".join(map(str, [*np.ravel(POINTS, "F"), *range(10)])),
    "pairs.json": json.dumps(POINTS),
    "one face.json": json.dumps({"landmarks": [POINTS]}),
    "objects.json": json.dumps({"points": [{"y": y, "x": x, "z": 0} for x, y in POINTS]}),
}


@pytest.mark.parametrize("name", FILES)
def test_every_spelling_gives_the_same_points(tmp_path, name):
    assert read(tmp_path, name, FILES[name]).tolist() == POINTS
    assert read(tmp_path, name, FILES[name].replace("\n", "\r\n"), "utf-8-sig").tolist() == POINTS


@pytest.mark.parametrize("suffix", LANDMARK_SUFFIXES)
@pytest.mark.parametrize("count", LANDMARK_COUNTS)
def test_written_points_come_back(tmp_path, suffix, count):
    points = np.random.default_rng(count).uniform(-20, 900, (count, 2))
    write_landmarks(tmp_path / f"a{suffix}", points)
    np.testing.assert_allclose(read_landmarks(tmp_path / f"a{suffix}"), points, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "no line with an x and a y"),
        ("a.csv", lines("{x},{y}") + "1,2\n", "found 6 points"),
        ("a.csv", lines("{x},{y}").replace("60.0", "6O"), "line 3"),
        ("a.csv", "x,y\n" + lines("{x},{y}").replace("60.0", ""), "line 4"),
        ("a.csv", "x,y\n" + lines("{x},{y}").replace(".", ","), "line 2"),
        ("a.csv", lines("{x},{y}").replace("60.0", "nan"), "not finite"),
        ("a.csv", lines("{x},{y}").replace(".", ","), "4 numbers a line"),
        ("a.csv", lines("0.{i},0.{i}"), "fractions"),
        ("a.csv", "x,y\n#DIV/0!,3\n" + lines("{x},{y}"), "line 2"),
        ("a.csv", 'x,y\n"1,265.0","1,080.5"\n' + lines("{x},{y}"), "line 2"),
        ("a.tem", lines("{x}\t{y}"), "number of points"),
        ("a.json", "[[1, 2],\n[", "line 2"),
        ("a.json", json.dumps([POINTS, POINTS]), "one face"),
        ("a.json", '{"eye": 1}', "landmarks"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read(tmp_path, name, text)


def test_utf16_is_named_as_the_cause(tmp_path):
    with pytest.raises(InputError, match="UTF-16"):
        read(tmp_path, "a.csv", FILES["bare.csv"], "utf-16")


def test_the_file_beside_a_photo(tmp_path):
    (tmp_path / "a.b.TEM").touch()
    assert landmarks_beside(tmp_path / "a.b.jpg").samefile(tmp_path / "a.b.TEM")
    assert landmarks_beside(tmp_path / "a.jpg") is None


@pytest.mark.parametrize(
    "box", ["-1,2.5,30,40", "(-1, 2.5, 30, 40)", "-1 2.5;30 40", [-1, 2.5, 30, 40]]
)
def test_boxes(box):
    assert parse_box(box) == (-1, 2.5, 30, 40)


@pytest.mark.parametrize("box", ["", "1,2,3", "1,5,2,3,4", "1,2,0,4", "a,b,c,d", "nan,0,1,1", 7])
def test_bad_boxes(box):
    with pytest.raises(InputError, match="box must be"):
        parse_box(box)
