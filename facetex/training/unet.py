"""The network: a residual U-Net on stacked pixels, and its ONNX file."""

import warnings
from itertools import pairwise

import onnx
import torch
from torch import Tensor, nn

from facetex.errors import DataError
from facetex.io.files import PathLike, atomic
from facetex.networks.canvas import CLASSES, INPUT_CHANNELS, OUTPUTS, POINTS, STRIDE

WIDTHS = (40, 80, 128, 192)
"""Channels at strides of 4, 8, 16 and 32 pixels."""
DECODER_BLOCKS = (1, 2, 2)
HALF = ".half"


class Block(nn.Module):
    """Two convolutions beside an identity path."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(x)


class UNet(nn.Module):
    """From `encode`'s cells to the `OUTPUTS` that `decode` takes."""

    def __init__(self) -> None:
        super().__init__()
        steps, fine = list(pairwise(WIDTHS)), WIDTHS[0]
        self.stem = nn.Sequential(nn.Conv2d(INPUT_CHANNELS, fine, 1), Block(fine))
        self.down = nn.ModuleList(nn.Sequential(nn.Conv2d(a, b, 2, 2), Block(b)) for a, b in steps)
        self.up = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, 2) for a, b in steps)
        self.decoder = nn.ModuleList(
            nn.Sequential(*(Block(width) for _ in range(count)))
            for width, count in zip(WIDTHS, DECODER_BLOCKS, strict=False)
        )
        self.hidden = nn.Conv2d(fine, 64, 1)
        self.picture = nn.Conv2d(fine, 3 * STRIDE**2, 3, padding=1)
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
        return name.startswith(OUTPUTS)

    def forward(self, cells: Tensor) -> tuple[Tensor, ...]:
        levels = [self.stem(cells)]
        for down in self.down:
            levels.append(down(levels[-1]))
        for i in reversed(range(len(self.up))):
            levels[i] = self.decoder[i](self.up[i](levels[i + 1]).add_(levels[i]))
        fine, coarse = levels[:2]
        return self.picture(fine), self.maps(self.hidden(fine).relu_()), self.votes(coarse)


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
