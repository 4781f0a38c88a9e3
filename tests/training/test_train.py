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
        command = [
            tmp_path / "photos",
            "-o",
            path,
            "--steps",
            steps,
            "--studio",
            0,
            "--batch",
            6,
            *options,
        ]
        assert main(["train", *map(str, command)]) == 0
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
def test_from_scratch_the_loss_falls(train, caplog, monkeypatch):
    from facetex.training import loop

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    train("new", 24, "--task", "inpainter")
    losses = [float(m.split("classes ")[1].split(",")[0]) for m in caplog.messages if "Step" in m]
    assert np.mean(losses[-8:]) < np.mean(losses[:8])


@pytest.mark.slow
def test_the_critics_teach_the_painter_and_nothing_else(tmp_path):
    torch = pytest.importorskip("torch", reason="needs the extra `train`")
    from facetex.training.critic import Discriminator, Perceptual, criticise
    from safetensors.torch import save_file

    from facetex.training.unet import UNet

    torch.manual_seed(0)
    widths, weights = (3, 64, 64, 128, 128, 256, 256, 256, 512, 512, 512), {}
    for i, layer in enumerate((0, 2, 5, 7, 10, 12, 14, 17, 19, 21)):
        weights[f"features.{layer}.weight"] = torch.randn(widths[i + 1], widths[i], 3, 3) / 30
        weights[f"features.{layer}.bias"] = torch.zeros(widths[i + 1])
    save_file(weights, tmp_path / "vgg")
    network, real = UNet(), torch.rand(1, 3, 32, 32)
    detail = torch.pixel_shuffle(network(torch.randn(1, 104, 8, 8))[3], 4)
    losses = criticise(real / 2, detail, real, Discriminator(), Perceptual(tmp_path / "vgg"))
    assert losses["perceptual"] > 0 and network.painter.head.weight.grad.any()
    assert all(
        (p.grad is not None) == ("painter" in name) for name, p in network.named_parameters()
    )
    save_file({"other": real}, tmp_path / "other")
    with pytest.raises(ft.FacetexError, match="not VGG-16"):
        Perceptual(tmp_path / "other")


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
    for line in ("a.jpg;glasses", "a.jpg,hat"):
        path.write_text(f"file,tags\n{line}\n")
        with pytest.raises(InputError, match="line 2"):
            read_tags(path)
