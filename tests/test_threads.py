"""facetex inside programs that use threads and processes themselves."""

import os
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import facetex as ft
from facetex import threads
from facetex.io.images import encode_png
from facetex.threads import THREAD_VARIABLES

PROGRAM = """
import multiprocessing, sys, numba, numpy, pytest, facetex as ft
from concurrent.futures import ThreadPoolExecutor

database = ft.load_database(sys.argv[1])
portrait = ft.portrait(database, "005")
tiny, fit = ft.degrade(portrait.image, 16), portrait.fit.scaled(1 / 16)

def solve(method):
    return ft.super_resolve(tiny, database, scale=16, fit=fit, method=method).image

methods = ["default", "paper"]
with ThreadPoolExecutor(2) as pool:
    threaded = list(pool.map(solve, methods))
with multiprocessing.get_context("fork").Pool(1) as pool:
    forked = pool.map_async(solve, methods).get(120)
numpy.testing.assert_allclose(threaded, forked, atol=0.2 / 255)
with pytest.raises(ValueError, match="not initialized"):  # so no layer of Numba's can matter
    numba.threading_layer()
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_threads_and_then_a_fork_give_the_same_faces(small_path):
    variables = dict.fromkeys(THREAD_VARIABLES, "2")
    subprocess.run(
        [sys.executable, "-c", PROGRAM, small_path], env=os.environ | variables, check=True
    )


@pytest.mark.parametrize(("count", "rows"), [(1, 5), (3, 0), (3, 2), (3, 10)])
def test_every_row_is_filled_once(monkeypatch, count, rows):
    def add(start, stop, out, value):
        out[start:stop] += value

    monkeypatch.setattr(threads, "THREADS", count)
    assert threads.in_parallel(add, np.zeros(rows), 7).tolist() == [7] * rows


def test_overlapping_calls_give_blas_its_threads_back():
    def blas():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        before, first, second = blas(), threads.serial_blas(), threads.serial_blas()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert blas() <= {1}
        second.__exit__(None, None, None)
        assert blas() == before


def test_reading_in_threads_leaves_warnings_alone():
    png, start = encode_png(np.random.default_rng(0).random((300, 300, 3))), threading.Barrier(4)

    def read(_):
        start.wait()
        return ft.read_image(png).shape

    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(read, range(16))) == {(300, 300, 3)}
    assert warnings.filters == before
