"""Muon: momentum whose singular values are all set to one (Jordan et al., 2024).

torch's own takes only matrices, and iterates in bfloat16, which most processors emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    """For the hidden convolutions, each taken as a matrix with a row for each output channel."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.95})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in (each for each in group["params"] if each.grad is not None):
                mean = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                mean.lerp_(weight.grad, 1 - group["momentum"])
                nesterov = weight.grad.lerp(mean, group["momentum"]).permute(0, 2, 3, 1)
                update = polar_factor(nesterov.flatten(1)).view(nesterov.shape)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.permute(0, 3, 1, 2), alpha=group["lr"])


def polar_factor(matrix: Tensor) -> Tensor:
    """U·Vᵀ of the matrix U·S·Vᵀ, with its weakest directions damped."""
    matrix = matrix / (matrix.norm() + 1e-20)
    values, vectors = torch.linalg.eigh(matrix @ matrix.T)
    return (vectors * (values.clamp(min=0) + 1e-5).rsqrt()) @ vectors.T @ matrix
