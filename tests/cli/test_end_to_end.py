"""The commands with the real package behind them, and under a cap on memory, time and disk."""

import os
import shutil
import struct
import subprocess
import sys
import time
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
import trimesh

import facetex as ft
from facetex.cli import main
from facetex.head.tables import landmark_table
from facetex.io.archive import write_archive
from facetex.io.images import read_photo, to_bytes, write_image
from facetex.io.landmarks import write_landmarks

posix_only = pytest.mark.skipif(sys.platform != "linux", reason="resource limits as on Linux")


def photograph(database, subject, path, width):
    portrait = ft.portrait(database, subject, width=width)
    write_image(path, portrait.image)
    points = landmark_table(database.model, 68).points @ portrait.fit.points
    write_landmarks(Path(path).with_suffix(".pts"), points[:, :2])


@pytest.fixture
def here(small, small_path, tmp_path, monkeypatch):
    """A folder with a small and a large photo of subject 002, a mask and a database."""
    monkeypatch.chdir(tmp_path)
    photograph(small, "002", "é 脸.png", 24)
    photograph(small, "002", "large.png", 144)
    write_image("mask.png", np.pad(np.ones((36, 36)), ((150, 150), (126, 126))))
    return ["--database", str(small_path), "--exclude", "002"]


def capped(*arguments, **limits):
    """Run a command in its own process under resource limits, such as ``AS=1 << 30``."""
    code = (
        "import resource, sys\n"
        f"for name, most in {limits}.items():\n"
        "    resource.setrlimit(getattr(resource, 'RLIMIT_' + name), (most, most))\n"
        "from facetex.cli import main\n"
        "sys.exit(main(sys.argv[1:]))"
    )
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Each thread reserves memory.
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=variables)


@pytest.mark.parametrize(
    ("task", "photo", "options"),
    [
        ("super_resolve", "é 脸", {"scale": 3, "detail": 0.3}),
        ("super_resolve", "é 脸", {"scale": 2.5, "method": "paper-basic", "alpha": 0.1}),
        ("complete", "large", {"mask": "mask.png"}),
        ("reconstruct", "é 脸", {"method": "paper", "iterations": 3, "symmetry": 0.5}),
        pytest.param("restore", "large", {"method": "paper"}, marks=pytest.mark.slow),
    ],
)
def test_a_command_writes_what_its_function_returns(small, here, capsys, task, photo, options):
    options = options | {"landmarks": f"{photo}.pts"}
    flags = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    assert main([task.replace("_", "-"), f"{photo}.png", *flags, *here, "-o", "a/ö.png"]) == 0
    assert capsys.readouterr().out == "a/ö.png\n"
    face = getattr(ft, task)(f"{photo}.png", small.without("002"), **options)
    np.testing.assert_array_equal(read_photo("a/ö.png").samples, to_bytes(face.image))


def test_a_folder_with_rubbish_gives_a_head_for_each_good_photo(here, capsys):
    Path("in").mkdir()
    for suffix in (".png", ".pts"):
        shutil.copy(f"é 脸{suffix}", f"in/='a'{suffix}")
    for name in (".DS_Store", "._b.jpg", "notes.txt", "corrupt.jpg"):
        Path("in", name).write_text("junk")
    assert main(["reconstruct", "in", *here, "--format", "ply", "-o", "out"]) == 1
    assert "corrupt.jpg: not an image" in capsys.readouterr().err
    head, report = sorted(Path("out").iterdir())
    assert "made a head" in report.read_text("utf-8")
    assert head.name == "='a'.ply" and 0.15 < trimesh.load(head).extents[1] < 0.35


def _png_claiming(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = (header, b"IDAT" + zlib.compress(bytes(1 << 20)), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


@pytest.fixture
def broken(here, small_path):
    Path("huge.png").write_bytes(_png_claiming(15_000, 15_000))
    Path("cut.png").write_bytes(Path("large.png").read_bytes()[:20_000])
    with small_path.open("rb") as file:
        Path("cut.db").write_bytes(file.read(1 << 21))
    write_archive("new.db", "database", 99, {}, {})
    with zipfile.ZipFile("other.db", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", bytes(1 << 24))


@posix_only
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("huge.png --scale 1", "huge.png: 15000×15000 pixels is over the limit of 200 megapixels"),
        ("large.png --scale 50", "at scale 50: 14400×16800 pixels is over the limit of 200"),
        ("cut.png --scale 1", "cut.png: the image is truncated"),
        ("large.png --scale 1 --database cut.db", "cut.db: damaged"),
        ("large.png --scale 1 --database new.db", "new.db: this database has the newer format 99"),
        ("large.png --scale 1 --database other.db", "other.db: damaged"),
    ],
)
def test_a_refusal_is_one_line_and_needs_little_memory_or_time(here, broken, line, message):
    before = sorted(Path().iterdir())
    done = capped("super-resolve", *here, *line.split(), "-o", "o.png", AS=1200 << 20, CPU=15)
    (said,) = done.stderr.splitlines()
    assert done.returncode == 1 and message in said and sorted(Path().iterdir()) == before


@posix_only
def test_a_full_disk_leaves_the_earlier_result(here):
    line = ["super-resolve", "é 脸.png", "--landmarks", "é 脸.pts", *here, "-o", "o.png"]
    assert main([*line, "--scale", "2"]) == 0
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = capped(*line, "--scale", "8", FSIZE=20_000)
    assert (done.returncode, done.stderr) == (1, "facetex: o.png: File too large\n")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.slow
def test_a_killed_build_resumes_and_its_database_serves_every_command(small, here, capsys):
    for subject in ("001", "003", "004", "005", "006", "007"):
        photograph(small, subject, f"{'more' if subject == '001' else 'photos'}/{subject}.png", 140)
    build = ["build", "photos", "--model", "studio", "-o", "my.db"]
    with subprocess.Popen([sys.executable, "-m", "facetex", *build]) as process:
        while process.poll() is None and not (parts := list(Path().glob(".my.db.parts/[!.]*"))):
            time.sleep(0.02)
        process.kill()
    assert parts and not Path("my.db").exists()
    assert main(build) == 0 and main(["build", "more", "-o", "my.db", "--add"]) == 0
    assert len(ft.load_database("my.db").subjects) == 6

    use = ["--landmarks", "é 脸.pts", "--database", "my.db", "--scale", "6", "-o", "o.png"]
    assert main(["super-resolve", "é 脸.png", *use]) == 0
    error = np.abs(read_photo("o.png").pixels - read_photo("large.png").pixels)
    assert error[120:240, 90:200].mean() < 0.03
    assert main(["evaluate", "table1", "--quick", "--jobs", "1", "--database", "my.db"]) == 0
    assert "Table 1, ambient light (2)" in Path("evaluation/summary.md").read_text("utf-8")
