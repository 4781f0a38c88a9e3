"""The network: a residual U-Net on stacked pixels, and its ONNX file."""

import warnings
from itertools import pairwise

import onnx
import torch
from torch import Tensor, nn

from facetex.errors import DataError
from facetex.io.files import PathLike, atomic
from facetex.networks.canvas import CLASSES, INPUT_CHANNELS, OUTPUTS, POINTS, STRIDE

WIDTHS = (64, 96, 128, 192)
"""Channels at strides of 4, 8, 16 and 32 pixels."""
HALF = ".half"


class Block(nn.Module):
    """Two convolutions beside an identity path. The wide ones could learn faces by heart."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.dropout = nn.Dropout(0.15) if width > WIDTHS[1] else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.dropout(self.first(x).relu_())).add_(x)


class Decoder(nn.Module):
    """Refines a pyramid of features from coarse to fine, with so many blocks at each level."""

    def __init__(self, *counts: int) -> None:
        super().__init__()
        widths = WIDTHS[: len(counts)]
        self.up = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, 2) for a, b in pairwise(widths))
        self.blocks = nn.ModuleList(
            nn.Sequential(*(Block(width) for _ in range(count)))
            for width, count in zip(widths, counts, strict=True)
        )
        self.head = nn.Conv2d(WIDTHS[0], 3 * STRIDE**2, 3, padding=1)

    def forward(self, levels: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        refined = [self.blocks[-1](levels[len(self.up)])]
        for i in reversed(range(len(self.up))):
            refined.insert(0, self.blocks[i](self.up[i](refined[0]).add_(levels[i])))
        return self.head(refined[0]), refined


class UNet(nn.Module):
    """From `encode`'s cells to the `OUTPUTS` that `decode` takes.

    The ``painter`` adds what a mean picture lacks. Its losses never reach the rest.
    """

    def __init__(self) -> None:
        super().__init__()
        fine = WIDTHS[0]
        self.stem = nn.Sequential(nn.Conv2d(INPUT_CHANNELS, fine, 1), Block(fine))
        self.down = nn.ModuleList(
            nn.Sequential(nn.Conv2d(a, b, 2, 2), Block(b)) for a, b in pairwise(WIDTHS)
        )
        self.decoder, self.painter = Decoder(1, 2, 3, 0), Decoder(1, 2, 1)
        self.hidden = nn.Conv2d(fine, 64, 1)
        self.maps = nn.Conv2d(64, (1 + len(CLASSES)) * STRIDE**2, 1)
        self.votes = nn.Conv2d(WIDTHS[1], 4 * (len(POINTS) + 1), 1)
        for name, parameter in self.named_parameters():
            if parameter.ndim == 1 or self.is_head(name):
                nn.init.zeros_(parameter)
            else:
                nn.init.orthogonal_(parameter, 0.5 if "second" in name else 1)

    @staticmethod
    def is_head(name: str) -> bool:
        """Whether a parameter belongs to an output layer."""
        return name.split(".")[-2] in ("head", "maps", "votes")

    def forward(self, cells: Tensor) -> tuple[Tensor, ...]:
        levels = [self.stem(cells)]
        for down in self.down:
            levels.append(down(levels[-1]))
        picture, levels = self.decoder(levels)
        maps, votes = self.maps(self.hidden(levels[0]).relu_()), self.votes(levels[1])
        return picture, maps, votes, self.painter([level.detach() for level in levels])[0]


def save_onnx(network: UNet, path: PathLike) -> None:
    """Write the network for any canvas size, with named weights of 16 bits."""
    names = ["cells", *OUTPUTS]
    cells = torch.zeros(1, INPUT_CHANNELS, 16, 16, device=network.maps.weight.device)
    with atomic(path) as temporary, warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (cells,),
            temporary,
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes={name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in names},
            opset_version=13,
            do_constant_folding=False,
            dynamo=False,
        )
        onnx.save(_halved(onnx.load(temporary)), temporary, "protobuf")


def _halved(model: onnx.ModelProto) -> onnx.ModelProto:
    """With each weight stored as float16, and cast back on loading."""
    for tensor in model.graph.initializer:
        name, values = tensor.name, onnx.numpy_helper.to_array(tensor).astype("f2")
        tensor.CopyFrom(onnx.numpy_helper.from_array(values, name + HALF))
        cast = onnx.helper.make_node("Cast", [name + HALF], [name], to=onnx.TensorProto.FLOAT)
        model.graph.node.insert(0, cast)
    return model


def load_onnx(network: UNet, path: PathLike) -> None:
    """Take the weights from a file that `save_onnx` wrote."""
    try:
        tensors = onnx.load(path).graph.initializer
        network.load_state_dict(
            {
                t.name.removesuffix(HALF): torch.tensor(onnx.numpy_helper.to_array(t))
                for t in tensors
            }
        )
    except Exception as error:
        raise DataError(f"{path}: not a network from `facetex train`") from error
