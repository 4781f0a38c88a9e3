"""The training loop: seeded, resumable, and on a GPU if there is one."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils import clip_grad_norm_
from tqdm.auto import tqdm

from facetex.io.files import atomic
from facetex.networks.canvas import Encoded, Outputs, decode
from facetex.training.batches import Batches
from facetex.training.losses import Losses
from facetex.training.muon import Muon
from facetex.training.samples import Sample
from facetex.training.unet import UNet

CHECKPOINT_SECONDS = 300


def optimise(
    network: UNet,
    batches: Batches,
    held_out: Batches | None,
    checkpoint: Path,
    *,
    rate: float,
    report: Callable[[int, dict[str, float]], None],
) -> None:
    """Train in place, going on from the checkpoint if it exists.

    The learning rate warms up, stays at ``rate`` and falls to zero over the last 70% of the steps.
    At each checkpoint, ``report`` gets the step and the mean losses since the one before.
    """
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    torch.backends.cuda.matmul.allow_tf32 = True
    network.to(device, memory_format=torch.channels_last)
    named = dict(network.named_parameters())
    hidden = [name for name, p in named.items() if p.ndim > 1 and not network.is_head(name)]
    optimisers = {
        Muon([named.pop(name) for name in hidden], weight_decay=0.05): rate,
        torch.optim.AdamW(named.values(), betas=(0.9, 0.99), weight_decay=0.01): rate / 8,
    }
    parts: list[Any] = [network, *optimisers]
    first, states = torch.load(checkpoint, device) if checkpoint.exists() else (0, [])
    for part, state in zip(parts, states, strict=False):
        part.load_state_dict(state)
    checks = list(held_out.on(device, range(held_out.steps), echo=False)) if held_out else []
    steps, weights = range(first, batches.steps), batches.recipe.weights
    logs: dict[str, list[Tensor]] = defaultdict(list)
    saved = time.monotonic()
    progress = tqdm(steps, "Training", batches.steps, initial=first, unit="step", mininterval=5)
    for step, sample in zip(progress, batches.on(device, steps), strict=True):
        losses = Losses(_answer(network, sample), sample).means(weights)
        torch.stack([weights[name] * losses[name] for name in weights]).sum().backward()
        losses["gradient"] = clip_grad_norm_(network.parameters(), 0.5)
        share = min((step + 1) / 100, 1, (1 - step / batches.steps) / 0.7)
        for optimiser, peak in optimisers.items():
            for group in optimiser.param_groups:
                group["lr"] = peak * share
            optimiser.step()
            optimiser.zero_grad()
        for name, loss in losses.items():
            logs[name].append(loss.detach())
        if time.monotonic() > saved + CHECKPOINT_SECONDS or step + 1 == batches.steps:
            with atomic(checkpoint) as temporary:
                torch.save((step + 1, [part.state_dict() for part in parts]), temporary)
            logs |= _validated(network, checks, weights)
            report(step + 1, {name: torch.stack(log).mean().item() for name, log in logs.items()})
            logs.clear()
            saved = time.monotonic()


def _answer(network: UNet, sample: Sample) -> Outputs:
    given = Encoded(*sample[: len(Encoded._fields)])
    quick = given.cells.is_cuda or torch.cpu.get_capabilities().get("avx512_bf16", False)
    with torch.autocast(given.cells.device.type, torch.bfloat16, enabled=quick):
        raw = network(given.cells.permute(0, 3, 1, 2))
    return decode([part.permute(0, 2, 3, 1).float() for part in raw], given, torch)


@torch.no_grad()
def _validated(network: UNet, checks: list[Sample], names: Iterable[str]) -> dict[str, list]:
    losses = [Losses(_answer(network, sample), sample).means(names) for sample in checks]
    return {f"held-out {name}": [each[name] for each in losses] for name in names if losses}
