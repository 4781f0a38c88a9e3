import struct

import numpy as np
import pytest

from facetex.errors import InputError
from facetex.io.video import parse_frames, read_frames, write_clip


def clip(path, count=12, codec="mp4v"):
    """Frame i has the grey level 20·i, and a red top left corner."""
    frames = np.ones((count, 32, 48, 3), "f4") * np.arange(count)[:, None, None, None] * 20 / 255
    frames[:, :8, :8] = 1, 0, 0
    write_clip(path, list(frames), codec)
    return path


@pytest.mark.parametrize("frames", ["3:6", " 3 : 6 ", (3, 6), [3, 6], slice(3, 6), range(3, 6)])
def test_the_chosen_frames_come_in_order(tmp_path, frames):
    photos = list(read_frames(clip(tmp_path / "a.mp4").rename(tmp_path / "é %d.mp4"), frames))
    assert [round(photo.samples[20, 20, 1] / 20) for photo in photos] == [3, 4, 5]
    assert photos[0].name.endswith("frame 3")
    assert photos[0].pixels[2, 2] == pytest.approx((1, 0, 0), abs=0.1)


@pytest.mark.parametrize("frames", ["", "5", 5, "6:3", "3:3", "-1:4", "1:9:2", "a:b", (1.5, 3)])
def test_other_ranges_are_refused(frames):
    with pytest.raises(InputError, match="frames must be A:B"):
        parse_frames(frames)


def test_a_phone_clip_comes_out_upright(tmp_path):
    content = bytearray((path := clip(tmp_path / "phone.mov")).read_bytes())
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 20] = struct.pack(">5i", 0, 1 << 16, 0, -1 << 16, 0)
    path.write_bytes(content)
    photo = next(read_frames(path))
    assert photo.shape == (48, 32) and photo.pixels[2, -3, 0] > 0.9


def test_a_bad_clip_gets_one_line(tmp_path, capfd):
    whole = clip(tmp_path / "whole.mp4")
    (tmp_path / "cut.mp4").write_bytes(whole.read_bytes()[:300])
    (tmp_path / "empty.mp4").touch()
    for name, frames, message in [
        ("cut", None, "not a video"),
        ("empty", None, "not a video"),
        ("missing", None, "No such file"),
        ("whole", "12:", "the last is 11"),
    ]:
        with pytest.raises(InputError, match=message):
            list(read_frames(tmp_path / f"{name}.mp4", frames))
    assert not capfd.readouterr().err


def test_a_clip_that_breaks_off_gives_what_it_has(tmp_path, caplog):
    content = (path := clip(tmp_path / "a.avi", codec="MJPG")).read_bytes()
    path.write_bytes(content[: (content.index(b"movi") + len(content)) // 2])
    assert 4 < len(list(read_frames(path))) < 9
    assert "breaks off" in caplog.text
