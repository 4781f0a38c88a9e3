"""What teaches the painter that a picture should look real: an adversary, and VGG's features."""

from itertools import pairwise

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus
from torch.nn.utils.parametrizations import spectral_norm

from facetex.errors import DataError
from facetex.io.files import PathLike

SHARES = {"pixels": 0.4, "perceptual": 1.0, "adversarial": 0.5}
"""The norm of each loss's gradient at the picture, which spares tuning their scales."""
VGG_STAGES = ((3, 64, 64), (64, 128, 128), (128, 256, 256, 256), (256, 512, 512, 512))


class Perceptual(nn.Module):
    """The distance between unit vectors of VGG-16's features (Zhang et al., 2018)."""

    def __init__(self, weights: PathLike) -> None:
        super().__init__()
        self.features = nn.Sequential()
        for stage in VGG_STAGES:
            for before, after in pairwise(stage):
                self.features.extend([nn.Conv2d(before, after, 3, padding=1), nn.ReLU(True)])
            self.features.append(nn.MaxPool2d(2))
        try:
            stored = load_file(weights)
            self.load_state_dict({name: stored[name] for name in self.state_dict()})
        except (OSError, KeyError, RuntimeError, SafetensorError) as error:
            raise DataError(f"{weights}: not VGG-16's weights in a safetensors file") from error
        self.requires_grad_(False)

    def forward(self, painted: Tensor, real: Tensor) -> Tensor:
        pairs = zip(self._stages(painted), self._stages(real), strict=True)
        return torch.stack([(a - b).square().sum(1).mean() for a, b in pairs]).sum()

    def _stages(self, x: Tensor) -> list[Tensor]:
        x, stages = (x - 0.45) / 0.226, []
        for layer in self.features:
            if isinstance(layer, nn.MaxPool2d):
                stages.append(normalize(x, eps=1e-3))
            x = layer(x)
        return stages


class Discriminator(nn.Sequential):
    """A PatchGAN, which is shown the mean picture and the detail that was added to it."""

    def __init__(self) -> None:
        super().__init__()
        for before, after in pairwise((6, 48, 96, 192, 256)):
            self.extend([spectral_norm(nn.Conv2d(before, after, 4, 2, 1)), nn.LeakyReLU(0.2)])
        self.append(nn.Conv2d(256, 1, 3, padding=1))


def criticise(
    mean: Tensor,
    detail: Tensor,
    real: Tensor,
    discriminator: Discriminator,
    perceptual: Perceptual | None,
) -> dict[str, Tensor]:
    """Backpropagate into the painter's ``detail`` and the discriminator; return the losses.

    The pictures are ``(N, 3, H, W)``.
    """
    added = detail.detach().requires_grad_()
    pairs = [torch.cat([2 * mean - 1, 12 * one], 1) for one in (added, real - mean)]
    of_painted, of_real = discriminator(torch.cat(pairs)).chunk(2)
    losses = {
        "pixels": (mean + added - real).abs().mean(),
        "adversarial": softplus(-of_painted).mean(),
    }
    if perceptual:
        with torch.autocast("cuda", torch.bfloat16, enabled=mean.is_cuda):
            losses["perceptual"] = perceptual(mean + added, real)
    gradient = torch.zeros_like(added)
    for name, loss in losses.items():
        (own,) = torch.autograd.grad(loss, added, retain_graph=True)
        gradient += own * (SHARES[name] / (own.norm() + 1e-12))
    detail.backward(gradient)
    losses["discriminator"] = (softplus(of_painted) + softplus(-of_real)).mean()
    losses["discriminator"].backward(inputs=list(discriminator.parameters()))
    return losses
