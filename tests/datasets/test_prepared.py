import numpy as np

import facetex as ft
from facetex.database import database as module
from facetex.database.store import open_database
from facetex.datasets.prepared import prepare


def prepared(path):
    database = open_database(path)
    prepare(database.layout)
    return database


def test_cached_tables_give_the_picture_that_fresh_ones_do(small_path, small, monkeypatch):
    tiny = ft.degrade(ft.portrait(small, "005").image, 16)
    fresh = ft.super_resolve(tiny, open_database(small_path)).image
    monkeypatch.delattr(module, "segment")
    np.testing.assert_array_equal(ft.super_resolve(tiny, prepared(small_path)).image, fresh)


def test_a_database_opens_where_no_cache_can_be_written(small_path, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FACETEX_CACHE", str(tmp_path / "file" / "cache"))
    assert len(prepared(small_path).patches.centres) == 200
