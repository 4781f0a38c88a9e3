import numpy as np

from facetex.io.archive import read_archive, write_archive
from facetex.io.cache import built


def test_a_cached_file_is_built_once_and_again_if_damaged(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("FACETEX_CACHE", str(tmp_path))
    builds = []

    def build(path):
        builds.append(path)
        write_archive(path, "thing", 1, {}, {"a": np.arange(3)})

    def load():
        return built("thing", build, lambda path: read_archive(path, "thing", 1)[1]["a"].tolist())

    assert load() == load() == [0, 1, 2] and len(builds) == 1
    (tmp_path / "thing").write_bytes((tmp_path / "thing").read_bytes()[:200])
    assert load() == [0, 1, 2] and "thing is damaged" in caplog.text
