"""Muon: momentum whose singular values are all set to about one (Jordan et al., 2024).

torch's own takes only matrices, and iterates in bfloat16, which most processors emulate slowly.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95


class Muon(torch.optim.Optimizer):
    """For the hidden convolutions, each taken as a matrix with a row for each output channel."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        alike = defaultdict(list)
        for weight in parameters:
            alike[weight.shape].append(weight)
        groups = [{"params": weights} for weights in alike.values()]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            weights = group["params"]
            gradients = torch.stack([weight.grad for weight in weights]).contiguous()
            state = self.state[weights[0]]
            mean = state["mean"] = state.get("mean", gradients).lerp(gradients, 1 - MOMENTUM)
            updates = polar_factors(gradients.lerp(mean, MOMENTUM).flatten(2)).view(mean.shape)
            decayed = torch.stack(weights) * (1 - group["lr"] * group["weight_decay"])
            for weight, new in zip(weights, decayed.sub_(updates, alpha=group["lr"]), strict=True):
                weight.copy_(new)


def polar_factors(matrices: Tensor) -> Tensor:
    """Roughly U·Vᵀ of each matrix U·S·Vᵀ, by a quintic Newton-Schulz iteration."""
    x = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-20)
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
