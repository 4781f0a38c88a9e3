"""Installing as users do, outside the checkout. These need the package index."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import facetex as ft
from facetex.io.sources import cache_folder

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
BIN = "Scripts" if os.name == "nt" else "bin"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def home(tmp_path):
    """A folder to work in, with the studio already built. What is made there does not stay."""
    ft.load_database("studio")
    (tmp_path / "cache").mkdir()
    for path in cache_folder().glob("studio-*"):
        shutil.copy(path, tmp_path / "cache")
    yield tmp_path
    shutil.rmtree(tmp_path, ignore_errors=True)


def install(home, requirement):
    run(sys.executable, "-m", "venv", home / "env")
    pip = [home / "env" / BIN / "python", "-m", "pip", "install", "--no-compile"]
    run(*pip, "-c", ROOT / "constraints.txt", requirement, cwd=home)
    return home / "env"


def lend_kernels(package):
    """Copy this checkout's compiled kernels. Numba takes them if the source's time is the same."""
    for source in (ROOT / "facetex").rglob("*.py"):
        twin = package / source.relative_to(ROOT / "facetex")
        if twin.exists() and twin.read_bytes() == source.read_bytes():
            shutil.copystat(source, twin)
            for kernel in source.parent.glob(f"__pycache__/{source.stem}.*.nb?"):
                (twin.parent / "__pycache__").mkdir(exist_ok=True)
                shutil.copy(kernel, twin.parent / "__pycache__")


def use(environment, home, *prefix):
    """Run the demo, then the same notebook at another factor, with no source data."""
    variables = {k: v for k, v in os.environ.items() if k not in ("FACETEX_DATA", "PYTHONPATH")}
    variables |= {"FACETEX_CACHE": str(home / "cache"), "XDG_CACHE_HOME": str(home / "cache")}
    facetex = [*prefix, environment / BIN / "facetex"]
    said = run(*facetex, "demo", "-o", "runs", cwd=home, env=variables)
    with Image.open(said.removeprefix("The picture is ").strip()) as picture:
        assert picture.convert("L").entropy() > 2
    run(*facetex, "run", "06", "-p", "factor", "4", cwd=home, env=variables)
    with (home / "runs/metrics.csv").open(encoding="utf-8", newline="") as file:
        folders = [home / "runs" / row["run"] for row in csv.DictReader(file)]
    first, second = (json.loads((folder / "metrics.json").read_bytes()) for folder in folders)
    assert first != second


@pytest.mark.skipif(os.name == "nt" or not shutil.which("make"), reason="needs make and sh")
@pytest.mark.parametrize("pins_fit", [True, False])
def test_make_demo_installs_no_extra_and_does_without_the_pins(tmp_path, pins_fit):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    for name in ("python", "pip", "facetex"):
        refusal = f'case "$*" in *constraints*) exit {int(not pins_fit)};; esac'
        (tmp_path / ".venv/bin" / name).write_text(f'#!/bin/sh\n{refusal}\necho "$*" >> calls')
        (tmp_path / ".venv/bin" / name).chmod(0o755)
    run("make", "demo", cwd=tmp_path)
    calls = (tmp_path / "calls").read_text().splitlines()
    assert calls[-1].startswith("demo") and calls[0].endswith("--prefer-binary -e .") != pins_fit


def test_a_wheel_runs_its_notebooks_from_a_read_only_install(home):
    run(sys.executable, "-m", "build", "--outdir", home / "dist", ROOT)
    environment = install(home, *(home / "dist").glob("*.whl"))
    (package,) = environment.glob("**/site-packages/facetex")
    shipped = sorted(path.name for path in (package / "notebooks").iterdir())
    assert shipped == sorted(path.name for path in (ROOT / "notebooks").glob("*.ipynb"))

    before, prefix = contents(package), []
    folders = [package, *(path for path in package.rglob("*") if path.is_dir())]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # make permissions bind root too
        prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    try:
        for folder in folders:
            folder.chmod(0o555)
        use(environment, home, *prefix)
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert os.name == "nt" or contents(package) == before


def test_pip_installs_from_the_repository(home):
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    environment = install(home, f"git+{ROOT.as_uri()}")
    lend_kernels(*environment.glob("**/site-packages/facetex"))
    use(environment, home)


def test_the_conda_environment_runs_the_demo(home):
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not on PATH")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "work")
    checkout = shutil.copytree(ROOT, home / "checkout", ignore=ignored)
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", home / "env"]
    run(*create, "--file", "environment.yml", cwd=checkout)
    lend_kernels(checkout / "facetex")
    use(home / "env", home)
