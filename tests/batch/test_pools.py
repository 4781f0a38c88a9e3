"""Sweeps that are interrupted, and sweeps on a real Dask cluster on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from facetex.batch import run_notebooks
from facetex.errors import FacetexError

# Says which process started it, then waits until the test lets it go on.
WAIT = """
import os, pathlib, time
pathlib.Path(label, f"started-{os.getppid()}-{os.getpid()}").touch()
while not pathlib.Path(label, "go").exists():
    time.sleep(0.05)
"""


def wait_until(condition):
    for _ in range(2400):
        if result := condition():
            return result
        time.sleep(0.05)
    pytest.fail("waited for two minutes")


def started(folder):
    return [tuple(map(int, path.name.split("-")[1:])) for path in folder.glob("started-*")]


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start(*arguments, **options):
            command = [sys.executable, "-m", *map(str, arguments)]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, **options))
            stack.callback(process.kill)
            return process

        yield start


@pytest.mark.slow
def test_a_cluster_finishes_the_sweep_when_a_worker_is_killed(make_notebook, tmp_path, start):
    pytest.importorskip("distributed")
    contact, grid = tmp_path / "scheduler.json", tmp_path / "grid.yaml"
    grid.write_text("factor: [-1, 1, 2, 3]")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", contact]
    start("distributed.cli.dask_scheduler", "--port", 0, *local)
    address = json.loads(wait_until(lambda: contact.exists() and contact.read_text()))["address"]
    wide = os.environ | {"NUMBA_NUM_THREADS": "64"}
    worker = ["distributed.cli.dask_worker", "--nthreads", 1, "--no-nanny", *local]
    victim, survivor = start(*worker, env=wide), start(*worker, env=wide)

    arguments = [make_notebook("tiny", WAIT)], {"label": tmp_path}
    with ThreadPoolExecutor() as pool:
        options = {"grid": grid, "output": tmp_path / "out", "scheduler": address}
        sweep = pool.submit(run_notebooks, *arguments, **options)
        try:
            wait_until(lambda: sweep.done() or len(started(tmp_path)) == 2)
            assert dict(started(tmp_path)).keys() == {victim.pid, survivor.pid}
            victim.kill()
        finally:
            (tmp_path / "go").touch()
        failed, *finished = sweep.result()

    assert failed.error == "ValueError: factor is negative"
    assert [outcome.metrics["square"] for outcome in finished] == [1, 4, 9]
    assert {outcome.metrics["threads"] for outcome in finished} == {"1"}
    assert sum(parent == survivor.pid for parent, _ in started(tmp_path)) == 4
    assert (tmp_path / "out" / finished[-1].run / "comparison.png").read_text() == "3"


def test_a_scheduler_address_that_makes_no_sense_is_one_line(make_notebook, tmp_path):
    pytest.importorskip("distributed")
    with pytest.raises(FacetexError, match="no Dask scheduler answers at nonsense://"):
        run_notebooks([make_notebook()], output=tmp_path, scheduler="nonsense://127.0.0.1")


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_an_interrupt_ends_the_kernels(make_notebook, tmp_path, start):
    (tmp_path / "grid.yaml").write_text("factor: [1, 2, 3]")
    command = ["run", make_notebook("tiny", WAIT), "--grid", "grid.yaml", "--jobs", 2]
    sweep = start(
        *["facetex", *command, "-p", "label", tmp_path],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(lambda: len(started(tmp_path)) == 2)
    sweep.send_signal(signal.SIGINT)
    assert sweep.communicate(timeout=120)[1].splitlines()[1:] == ["facetex: interrupted"]
    assert sweep.returncode == 130
    assert [psutil.pid_exists(kernel) for _, kernel in started(tmp_path)] == [False, False]
