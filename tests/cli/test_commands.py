"""The skin alone: what each command passes to the package, and what it refuses first."""

import logging
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from facetex.cli import main
from facetex.errors import DataError, NoFaceError
from facetex.io.images import write_image
from facetex.io.landmarks import write_landmarks

POINTS = [[3, 4], [9, 4], [6, 7], [4, 9], [8, 9]]


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Record the calls of the package's functions, in a folder that has a few inputs."""
    monkeypatch.chdir(tmp_path)
    for name in ("a.png", "b.jpg", "a_texture.png", "in/x.jpg", "in/x.png", "in/é 脸.JPG"):
        write_image(name, np.zeros((12, 16, 3)))
    write_image("small.png", np.zeros((4, 5)))
    write_landmarks("a.pts", POINTS)
    calls = []

    def record(name, *arguments, **options):
        calls.append((name, *[str(a) if type(a) is Database else a for a in arguments], options))
        if arguments[0] == "absent":
            raise DataError("absent: cannot read the database")
        if "landscape" in str(arguments[0]):
            raise NoFaceError("no face found")
        logging.getLogger("facetex.tasks").info("working")
        if name == "load_database":
            return Database("-".join([arguments[0], *arguments[1]]))
        if "huge" in str(arguments[0]):
            raise MemoryError
        return SimpleNamespace(
            save=lambda path: write_image(f"{path}.png", np.zeros((1, 1))), people=[]
        )

    names = "load_database super_resolve complete reconstruct restore build_database evaluate"
    package = SimpleNamespace(**{name: partial(record, name) for name in names.split()})
    monkeypatch.setattr("facetex.cli.commands.ft", package)
    monkeypatch.setattr("facetex.cli.photos.ft", package)
    return calls


class Database(str):
    """Stands for a database: its name, then the subjects left out."""


def status(line):
    try:
        return main(line.split())
    except SystemExit as exit:
        return exit.code


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "facetex", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "super-resolve" in done.stdout and "argparse" in imported
    assert not imported & {"numpy", "scipy", "numba", "cv2", "PIL"}


@pytest.mark.parametrize(
    ("line", "call"),
    [
        (
            "super-resolve a.png --scale 2.5 -o o.png",
            ("super_resolve", "a.png", "london", {"scale": 2.5}),
        ),
        (
            "reconstruct a.png b.jpg --box -1,2,8,9 --box 0,0,5,5 -o o.GLB",
            ("reconstruct", ["a.png", "b.jpg"], "london", {"box": ["-1,2,8,9", "0,0,5,5"]}),
        ),
        (
            "complete a.png --mask b.jpg --frontal --face all --alpha 0 -o o.png",
            (
                "complete",
                "a.png",
                "london",
                {"mask": "b.jpg", "frontal": True, "face": "all", "alpha": 0},
            ),
        ),
        (
            "restore a.png --database studio --exclude 025 --exclude 7 --landmarks a.pts -o o.jpg",
            ("restore", "a.png", "studio-025-7", {"landmarks": "a.pts"}),
        ),
        ("build in -o my.db --add", ("build_database", "in", "my.db", {"add": True})),
        ("evaluate --quick", ("evaluate", None, "london", {"output": "evaluation", "quick": True})),
    ],
)
def test_only_the_given_options_are_passed(calls, capsys, line, call):
    assert status(line) == 0
    np.testing.assert_equal(calls[-1], call)
    assert "working" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("restore absent.png -o o.png", "absent.png: No such file"),
        ("restore a.pts -o o.png", "a.pts: not an image"),
        ("restore a.png -o in/../a.png", "overwrite an input"),
        ("complete a.png --mask b.jpg -o b.jpg", "overwrite an input"),
        ("reconstruct a_texture.png -o a.obj", "overwrite an input"),
        ("restore in -o in", "overwrite an input"),
        ("restore in -o o.png", "must be a folder"),
        ("restore in -o a.pts", "not a folder"),
        ("restore in -o out --format pdf", "must end in"),
        ("restore a.png -o o.pdf", "must end in"),
        ("restore a.png -o a.pts/o.png", "not a folder"),
        ("restore a.png --method paper-basic -o o.png", "--method"),
        ("complete a.png --method absent.py:solve -o o.png", "--method"),
        ("restore a.png --face 0 -o o.png", "--face"),
        ("restore a.png --box 1,2,3 -o o.png", "box must be"),
        ("restore a.png --landmarks absent.pts -o o.png", "absent.pts"),
        ("complete a.png --mask small.png -o o.png", "5×4 pixels, but the photo is 16×12"),
        ("complete a.png --detail 2 -o o.png", "--detail"),
        ("complete a.png --detail 1 --method paper -o o.png", "--detail"),
        ("reconstruct a.png b.jpg --landmarks a.pts -o o.glb", "once per image"),
        ("super-resolve a.png --scale 2000 -o o.png", "200 megapixels"),
        ("super-resolve a.png --scale nan -o o.png", "--scale"),
        ("build absent -o my.db", "absent: no such folder"),
        ("", "COMMAND"),
    ],
)
def test_a_refusal_is_one_line_and_comes_before_any_work(calls, capsys, line, message):
    before = sorted(Path().rglob("*"))
    assert status(line) != 0
    (error,) = capsys.readouterr().err.splitlines()
    assert message in error
    assert not calls and sorted(Path().rglob("*")) == before


def test_a_folder_is_processed_with_one_database_and_skips_are_named(calls, capsys):
    for name in (".DS_Store", "._x.jpg", "notes.txt", "corrupt.jpg"):
        Path("in", name).write_text("junk")
    write_image("in/landscape.png", np.zeros((9, 9)))
    write_landmarks("in/é 脸.csv", POINTS)
    write_image("in/huge.png", np.zeros((9, 9)))
    assert status("super-resolve in --scale 2 -o out") == 1
    out, err = capsys.readouterr()
    assert [Path(line).name for line in out.splitlines()] == ["x.jpg.png", "x.png.png", "é 脸.png"]
    assert [line.split("in", 1)[1][1:] for line in err.splitlines() if "Skipped" in line] == [
        "notes.txt: not a photo",
        "corrupt.jpg: not an image, or a damaged one",
        "huge.png: out of memory",
        "landscape.png: no face found",
    ]
    assert [call[0] for call in calls].count("load_database") == 1
    assert calls[-1][-1]["landmarks"] == Path("in/é 脸.csv")


def test_a_bad_database_ends_a_folder_at_once(calls, capsys):
    assert status("restore in --database absent -o out") == 1
    assert capsys.readouterr().err == "facetex: absent: cannot read the database\n"


def test_a_folder_of_views_makes_one_head(calls):
    assert status("reconstruct in -o head.glb") == 0
    assert len(calls[-1][1]) == 3 and "landmarks" not in calls[-1][-1]
    write_landmarks("in/x.png.csv", POINTS)
    Path("in/x.jpg.json").write_text('{"title": "x.jpg"}')
    assert status("reconstruct in -o head.glb") == 0
    assert calls[-1][-1]["landmarks"] == [None, Path("in/x.png.csv"), None]
