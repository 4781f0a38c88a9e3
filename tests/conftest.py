"""Fixtures for all tests: a small studio that is always there, and London where its files are."""

import os
from pathlib import Path

import pytest

os.environ.setdefault("FACETEX_CACHE", str(Path(__file__).parents[1] / "data" / "work" / "cache"))

import facetex as ft
from facetex.database.store import save_database
from facetex.datasets import london as london_set
from facetex.datasets import studio
from facetex.datasets.load import studio_database
from facetex.io import sources
from facetex.io.cache import built
from facetex.threads import THREAD_VARIABLES


def pytest_configure(config):
    if getattr(config.option, "numprocesses", None):  # The workers inherit one thread each.
        for name in THREAD_VARIABLES:
            os.environ.setdefault(name, "1")


def pytest_collection_modifyitems(items):
    # Files that are slow throughout start first, so that no worker is left alone with one.
    items.sort(key=lambda item: not item.parent.get_closest_marker("slow"))
    for item in items:
        if "london" in item.fixturenames:  # Building it takes over a minute.
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def small_path():
    """A database file: 12 studio subjects in 5 lightings, on a head of 12,000 vertices."""

    def build(path):
        save_database(path, studio_database(studio.studio_head(12_000), studio.SUBJECTS[:12]))

    return built(f"small-studio-{studio.VERSION}.facetex", build, Path)


@pytest.fixture(scope="session")
def small(small_path):
    return ft.load_database(small_path)


@pytest.fixture(scope="session")
def real_data():
    """The folder of source files."""
    if not london_set.at_hand():
        pytest.skip("needs the real data: run `facetex fetch` or set FACETEX_DATA")
    return sources.locate("london", download=False).parent


@pytest.fixture(scope="session")
def samples(real_data):
    if not (real_data / "samples").is_dir():
        pytest.skip("needs the sample photos in FACETEX_DATA/samples")
    return real_data / "samples"


@pytest.fixture(scope="session")
def london(real_data):
    return ft.load_database("london")
