import shutil

import numpy as np
import pytest
from matplotlib import cbook
from skimage import data

import facetex as ft
from facetex.cli import main
from facetex.errors import InputError
from facetex.io.images import write_image
from facetex.training.faces import hands_of, read_tags

TINY = ft.degrade(data.astronaut()[20:220, 124:324] / np.float32(255), 4)


@pytest.fixture
def train(real_data, tmp_path):
    pytest.importorskip("torch", reason="needs the extra `train`")
    write_image(tmp_path / "photos" / "inner" / "a.png", data.astronaut())
    shutil.copy(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False), tmp_path / "photos")

    def run(name, steps, *options):
        path = tmp_path / f"{name}.onnx"
        sizes = "--steps", steps, "--studio", 0, "--batch", 6
        assert main([*map(str, ["train", tmp_path / "photos", "-o", path, *sizes, *options])]) == 0
        return ft.super_resolve(TINY, method="network", box=(13, 11, 24, 29), network=path).image

    return run


@pytest.mark.slow
def test_an_interrupted_run_goes_on_to_the_same_weights(train, monkeypatch):
    from facetex.training import loop

    whole, losses, calls = train("whole", 4, "--start", "shipped"), loop.Losses, []

    def counted(*arguments):
        calls.append(None)
        if len(calls) == 3:  # In the third step.
            raise KeyboardInterrupt
        return losses(*arguments)

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "Losses", counted)
    with pytest.raises(AssertionError):
        train("broken", 4, "--start", "shipped")
    np.testing.assert_allclose(train("broken", 4, "--start", "shipped"), whole, atol=1e-5)
    assert len(calls) == 3 + 2
    shipped = ft.super_resolve(TINY, method="network", box=(13, 11, 24, 29)).image
    assert 1e-6 < np.abs(whole - shipped).mean() < 0.01


@pytest.mark.slow
def test_from_scratch_the_loss_on_one_batch_falls(train, caplog, monkeypatch):
    from facetex.training import batches, loop

    on = batches.Batches.on
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(
        batches.Batches,
        "on",
        lambda self, device, steps: [*on(self, device, range(1))] * len(steps),
    )
    train("new", 6, "--task", "segmenter")
    losses = [float(m.split("classes ")[1].split(",")[0]) for m in caplog.messages if "Step" in m]
    assert len(losses) == 6 and (np.diff(losses) <= 0).all() and losses[-1] < losses[0]


def test_hands_are_cut_along_their_outlines(tmp_path):
    write_image(tmp_path / "a.png", data.coffee())
    (outlines := tmp_path / "hands.json").write_text(
        '{"a.png": [[9, 9], [60, 9], [9, 60]], "b": []}'
    )
    (hand,) = hands_of([tmp_path], outlines)
    assert hand.shape[2] == 4 and 0.3 < hand[..., 3].mean() / 255 < 0.7
    for text in ("[1]", '{"a.png": []}', '{"a.png": [1, 2]}', "a.png,1,2"):
        outlines.write_text(text)
        with pytest.raises(InputError, match="corners"):
            hands_of([tmp_path], outlines)


def test_tags_are_read_as_spreadsheets_save_them(tmp_path):
    path = tmp_path / "tags.csv"
    path.write_bytes('\ufefffile,tags\r\n\r\na b.jpg,"Glasses, beard"\r\nc.jpg,\r\n'.encode())
    tags = read_tags(path)
    assert tags["a b.jpg"] == {"glasses", "beard"} and not tags["c.jpg"]
    path.write_text("What they wear\nFile;Tags\na.jpg;glasses\n")
    assert read_tags(path) == {"a.jpg": {"glasses"}}
    for text in ("file,tags\na.jpg,hat", "name,tags\na.jpg,glasses"):
        path.write_text(text)
        with pytest.raises(InputError, match="only the tags"):
            read_tags(path)
