import csv
import errno
import os

import pytest

from facetex.errors import InputError
from facetex.io.files import atomic, check_output, write_csv


def test_atomic_makes_folders_and_keeps_the_suffix(tmp_path):
    path = tmp_path / "new" / "é 脸.PNG"
    with atomic(path) as temporary:
        assert temporary.suffix == ".PNG"
        temporary.write_text("new")
        assert not path.exists()
    assert path.read_text() == "new"
    assert list(path.parent.iterdir()) == [path]


def test_a_full_disk_leaves_the_old_file_and_is_reported_by_its_name(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(OSError, match=r"No space.*a\.txt"), atomic(path) as temporary:
        temporary.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "a.txt"
    path.touch(0o600)
    with atomic(path) as temporary:
        temporary.write_text("new")
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["in.png", "sub/../in.png", "absent/../in.png", "link.png"])
def test_an_input_is_refused_as_output_under_any_name(tmp_path, name):
    (tmp_path / "in.png").touch()
    (tmp_path / "sub").mkdir()
    os.link(tmp_path / "in.png", tmp_path / "link.png")
    with pytest.raises(InputError, match="overwrite an input"):
        check_output(tmp_path / name, [None, tmp_path / "in.png"])
    check_output(tmp_path / "other.png", [tmp_path / "in.png"])


def test_an_output_under_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="not a folder"):
        check_output(tmp_path / "file" / "out.png")


def test_csv_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    write_csv(tmp_path / "t.csv", [{"name": "=1+1", "=x": -2.5}, {"name": '<b>"é",\n', "z": "@a"}])
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["name", "'=x", "z"],
            ["'=1+1", "-2.5", ""],
            ['<b>"é",\n', "", "'@a"],
        ]


def test_a_read_only_file_is_never_replaced(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        check_output(path)
    with pytest.raises(InputError, match="read-only"):
        write_csv(path, [{"a": 1}])
    assert path.read_text() == "old"
