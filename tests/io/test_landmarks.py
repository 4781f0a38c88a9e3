import json

import numpy as np
import pytest

from facetex.errors import InputError
from facetex.head.tables import reference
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
PARTS = ("lefteye", "righteye", "nose", "leftmouth", "rightmouth")
CELEBA, ROW = [f"{part}_{axis}" for part in PARTS for axis in "xy"], [*map(str, np.ravel(POINTS))]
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
    "celeba.txt": "1\n" + " ".join(CELEBA) + "\n000001.jpg " + "  ".join(ROW),
    "celeba.csv": ",".join(["image_id", *CELEBA]) + "\n000001.jpg," + ",".join(ROW),
    "flat.json": json.dumps(np.ravel(POINTS).tolist()),
    "pairs.json": json.dumps(POINTS),
    "one face.json": json.dumps({"landmarks": [POINTS]}),
    "objects.json": json.dumps({"points": [{"y": y, "x": x, "z": 0} for x, y in POINTS]}),
}


@pytest.mark.parametrize("name", FILES)
def test_every_spelling_gives_the_same_points(tmp_path, name):
    assert read(tmp_path, name, FILES[name]).tolist() == POINTS
    assert read(tmp_path, name, FILES[name].replace("\n", "\r\n"), "utf-8-sig").tolist() == POINTS


def face(count):
    """A frontal face in one of the schemes."""
    rows = {5: np.array(reference()["anchors"])[[36, 45, 30, 48, 54]], 68: reference()["anchors"]}
    return np.array(rows.get(count, reference().get(str(count))))[:, :2] * (10, -10) + 200


@pytest.mark.parametrize("suffix", LANDMARK_SUFFIXES)
@pytest.mark.parametrize("count", LANDMARK_COUNTS)
def test_a_written_file_means_what_its_points_did(tmp_path, suffix, count):
    write_landmarks(path := tmp_path / f"a{suffix}", face(count))
    np.testing.assert_allclose(read_landmarks(path), read_landmarks(face(count)), atol=1e-4)


@pytest.mark.parametrize(("count", "whole", "shift"), [(179, 189, 0), (468, 478, 0.5)])
def test_shorter_schemes_and_mediapipes_corner(count, whole, shift):
    points = read_landmarks(face(whole)[:count])
    np.testing.assert_allclose(points[:count], face(whole)[:count] - shift)
    np.testing.assert_allclose(read_landmarks(face(whole)), face(whole) - shift)
    assert len(points) == whole and np.isnan(points[count:]).all()


@pytest.mark.parametrize("turn", [1, 1j, -1, 0.7 + 0.7j])
def test_schemes_are_told_apart_and_mirror_images_refused_at_any_roll(turn):
    def rolled(points):
        return (points @ (1, 1j) * turn)[:, None].view(float)

    dlib = [45, 42, 36, 39, 33]
    points = read_landmarks(rolled(face(68)[dlib]))
    np.testing.assert_allclose(points[dlib], rolled(face(68)[dlib]))
    assert np.isfinite(points).sum() == 10
    for count in LANDMARK_COUNTS:
        assert np.isfinite(read_landmarks(rolled(face(count)))).sum() == 2 * count
        with pytest.raises(InputError, match="left and right are swapped"):
            read_landmarks(rolled(face(count) * (-1, 1)))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "no line with an x and a y"),
        ("a.csv", lines("{x},{y}") + "1,2\n", "found 6 points.*lines 1 to 6"),
        ("a.csv", lines("{x},{y}").replace("40.25", "4O"), "found 4 points.*line 1 is not"),
        ("a.csv", lines("{x},{y}").replace("1080.75", ""), "found 4 points.*line 5 is not"),
        ("a.csv", lines("{x},{y}").replace("40.25", "40,25"), "line 1 is not"),
        ("a.csv", "70,40\n30,40\n50,60\n35,80\n65,80", "left and right are swapped"),
        ("a.csv", "30,70,50,35,65,40,40,60,80,80", "swapped|order"),
        ("a.json", json.dumps([[30, 40], [70, 40], [50, 99], [35, 80], [65, 80]]), "order"),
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


def test_other_programs_sidecars_are_not_landmarks(tmp_path, caplog):
    (tmp_path / "a.jpg.json").write_text('{"title": "a.jpg", "geoData": {"latitude": 0.0}}')
    (tmp_path / "a.csv").write_text("keywords\nholiday\n")
    assert landmarks_beside(tmp_path / "a.jpg") is None and not caplog.text
    (tmp_path / "a.csv").write_text(FILES["bare.csv"].replace("60.0", "6O"))
    assert landmarks_beside(tmp_path / "a.jpg") is None and "a.csv: line 3" in caplog.text
    (tmp_path / "a.json").write_text(FILES["pairs.json"])
    assert landmarks_beside(tmp_path / "a.jpg").samefile(tmp_path / "a.json")


@pytest.mark.parametrize(
    "box", ["-1,2.5,30,40", "(-1, 2.5, 30, 40)", "-1 2.5;30 40", [-1, 2.5, 30, 40]]
)
def test_boxes(box):
    assert parse_box(box) == (-1, 2.5, 30, 40)


@pytest.mark.parametrize("box", ["", "1,2,3", "1,5,2,3,4", "1,2,0,4", "a,b,c,d", "nan,0,1,1", 7])
def test_bad_boxes(box):
    with pytest.raises(InputError, match="box must be"):
        parse_box(box)
