import contextlib
import mmap

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from facetex.errors import DataError
from facetex.io.archive import read_archive, write_archive

ARRAYS = {"a": np.arange(12.0).reshape(3, 4), "b": np.array([True, False])}


@pytest.fixture
def path(tmp_path):
    write_archive(tmp_path / "x.ftx", "database", 2, {"name": "é"}, ARRAYS)
    return tmp_path / "x.ftx"


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.dictionaries(
        st.text("abé/脸_", min_size=1, max_size=70),
        hnp.arrays(hnp.scalar_dtypes(), hnp.array_shapes(min_dims=0, min_side=0, max_side=3)),
        max_size=3,
    )
)
def test_any_arrays_come_back_mapped_aligned_and_read_only(tmp_path_factory, arrays):
    path = tmp_path_factory.mktemp("archive") / "x.ftx"
    arrays = {**arrays, "large": np.ones((1024, 1024), np.uint8).T}
    write_archive(path, "fit", 1, {}, arrays)
    loaded = read_archive(path, "fit", 1)[1]
    assert loaded.keys() == arrays.keys()
    for name, array in loaded.items():
        assert (array.shape, array.dtype) == (arrays[name].shape, arrays[name].dtype)
        assert array.tobytes() == arrays[name].tobytes()
        assert type(array) is np.ndarray and array.flags.c_contiguous
        assert not array.flags.writeable
        assert array.size == 0 or array.ctypes.data % 64 == 0
    assert isinstance(loaded["large"].base.base.obj, mmap.mmap)


def test_numpy_opens_it_and_equal_content_gives_equal_bytes(path):
    with np.load(path) as stored:
        np.testing.assert_array_equal(stored["a"], ARRAYS["a"])
    write_archive(path.with_name("y"), "database", 2, {"name": "é"}, ARRAYS)
    assert path.with_name("y").read_bytes() == path.read_bytes()


def test_no_damaged_byte_or_truncation_is_misread(path):
    whole = path.read_bytes()
    for index in range(len(whole)):
        path.write_bytes(whole[:index] + bytes([whole[index] ^ 0x55]) + whole[index + 1 :])
        with contextlib.suppress(DataError):  # padding and dates may change freely
            metadata, arrays = read_archive(path, "database", 2)
            np.testing.assert_equal((metadata, arrays), ({"name": "é"}, ARRAYS))
    for length in range(0, len(whole), 37):
        path.write_bytes(whole[:length])
        with pytest.raises(DataError, match=r"x\.ftx: damaged, truncated"):
            read_archive(path, "database", 2)


def test_each_refusal_names_its_cause(path):
    with pytest.raises(DataError, match="holds a facetex database, not a fit"):
        read_archive(path, "fit", 2)
    with pytest.raises(DataError, match="newer format 2"):
        read_archive(path, "database", 1)
    with pytest.raises(DataError, match=r"absent: cannot read the database"):
        read_archive(path.with_name("absent"), "database", 2)


def test_objects_are_never_pickled_and_the_old_file_survives(path):
    with pytest.raises(ValueError, match="pickle"):
        write_archive(path, "database", 2, {}, {"a": np.array([{}])})
    assert read_archive(path, "database", 2)[0] == {"name": "é"}


def test_on_windows_an_open_archive_does_not_hold_its_file(tmp_path, monkeypatch):
    write_archive(tmp_path / "x", "fit", 1, {}, {"large": np.ones(1 << 21, np.uint8)})
    monkeypatch.setattr("sys.platform", "win32")
    monkeypatch.delattr(mmap, "mmap")
    assert read_archive(tmp_path / "x", "fit", 1)[1]["large"].all()
