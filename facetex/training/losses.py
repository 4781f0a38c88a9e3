"""What the network is asked to minimise."""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import cast

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import smooth_l1_loss, softplus

from facetex.networks.canvas import Outputs
from facetex.training.labels import GLASSES
from facetex.training.samples import Sample

CLASS_WEIGHTS = (0.3, 2.0, 1.5, 1.0, 3.0, 0.7)
"""In the order of `CLASSES`: a thin kind has few pixels, and each counts for more."""
FLOOR = 0.018
"""An RMS error below this is not worth the network's capacity."""


class Losses:
    """The terms of the objective on a batch of tensors, each summed over the samples."""

    def __init__(self, out: Outputs, sample: Sample) -> None:
        self.out, self.batch = out, cast(dict[str, Tensor], sample._asdict())

    def means(self, names: Iterable[str]) -> dict[str, Tensor]:
        """These terms, each for the average sample."""
        return {name: getattr(self, name)() / len(self.out.picture) for name in names}

    @cached_property
    def _weight(self) -> Tensor:
        weight = self.batch["picture_weight"]
        return weight / (weight.sum((1, 2), keepdim=True) + 1)

    @cached_property
    def _squares(self) -> Tensor:
        return (self.out.picture - self.batch["picture"]).square().mean(3)

    def picture(self) -> Tensor:
        """The logarithm of each sample's RMS error, that is its PSNR."""
        errors = torch.log((self._weight * self._squares).sum((1, 2)) + FLOOR**2)
        return self.batch["importance"] @ errors / 2

    def sigma(self) -> Tensor:
        """The pixels' Gaussian negative log likelihood."""
        log_sigma = self.out.log_sigma
        surprisal = (self._squares.detach() + 1e-5) * torch.exp(-2 * log_sigma) / 2 + log_sigma
        return (self._weight * surprisal).sum()

    def landmarks(self) -> Tensor:
        """The landmarks' Laplace negative log likelihood."""
        misses = torch.linalg.vector_norm(self.out.points - self.batch["points"], dim=2) + 1e-3
        surprisal = misses * torch.exp(-self.out.log_point_sigma) + self.out.log_point_sigma
        return (self.batch["point_weights"] * surprisal).mean(1).sum()

    def classes(self) -> Tensor:
        """The root of each sample's cross-entropy, lest a few hopeless covers drown the rest."""
        logits, labels = self.out.logits, self.batch["labels"]
        weights = self.batch["label_weights"] * _class_weights(logits.device)
        entropy = cross_entropy(logits, labels, weights, reduction="none").sum(3).mean((1, 2))
        return (entropy + 0.01).sqrt().sum()

    def dice(self) -> Tensor:
        """The soft Dice loss of each class that a sample has, so that thin ones count in full."""
        labels = self.batch["labels"]
        found = self.out.logits.sigmoid() * self.batch["label_weights"]
        wanted = (labels * self.batch["label_weights"]).sum((1, 2))
        overlap = 2 * (found * labels).sum((1, 2)) / (found.sum((1, 2)) + wanted + 1)
        return ((1 - overlap) * (wanted > 10))[:, GLASSES:].sum()

    def rims(self) -> Tensor:
        """Multiple-instance learning on real glasses: the likeliest pixel of each ray is frame."""
        rays, logits = self.batch["rays"], self.out.logits[..., GLASSES].flatten(1)
        likeliest = logits.gather(1, rays.flatten(1)).view(rays.shape).amax(2)
        return (self.batch["ray_weights"] * softplus(-likeliest)).mean(1).sum()

    def face(self) -> Tensor:
        """The cross-entropy of whether this is a face; the few that are not count for more."""
        is_face = self.batch["is_face"]
        return cross_entropy(self.out.face_logit, is_face, 5 - 4 * is_face, reduction="sum")

    def quality(self) -> Tensor:
        """The errors in the logarithms of resolution and noise."""
        guesses = torch.stack([self.out.log_resolution, self.out.log_noise])
        truths = torch.stack([self.batch["resolution"], self.batch["noise"]]).log()
        return smooth_l1_loss(guesses, truths, reduction="sum", beta=0.1)


@cache
def _class_weights(device: torch.device) -> Tensor:
    return torch.tensor(CLASS_WEIGHTS, device=device)
