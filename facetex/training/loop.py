"""The training loop: seeded, resumable, and on a GPU if there is one."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, default_collate
from tqdm.auto import tqdm

from facetex.io.files import atomic
from facetex.networks.canvas import Canvas, decode
from facetex.training.losses import Losses
from facetex.training.muon import Muon
from facetex.training.recipes import RECIPES, Odds, Recipe
from facetex.training.samples import Sample, TrainingFace, draw_sample
from facetex.training.unet import UNet

BATCH = 14
CHECKPOINT_STEPS = 250


@dataclass(frozen=True)
class Batches(Dataset):
    """Each step's samples, which depend only on the seed and the step's number."""

    faces: Sequence[TrainingFace]
    textures: Sequence[np.ndarray]
    seed: int
    steps: int
    recipe: Recipe = RECIPES["restorer"]

    def __getitem__(self, step: int) -> list[tuple[Canvas, Sample]]:
        rng = np.random.default_rng([self.seed, step])
        plan = self.recipe.plan(step, step / self.steps, rng)
        return [(canvas, self._batch(canvas, odds, count, rng)) for canvas, odds, count in plan]

    def _batch(self, canvas: Canvas, odds: Odds, count: int, rng: np.random.Generator) -> Sample:
        faces = (self.faces[i] for i in rng.integers(len(self.faces), size=count))
        return default_collate([draw_sample(f, self.textures, canvas, odds, rng) for f in faces])


def optimise(
    network: UNet,
    batches: Batches,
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
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    named = dict(network.named_parameters())
    hidden = [name for name, p in named.items() if p.ndim > 1 and not network.is_head(name)]
    muon = Muon([named.pop(name) for name in hidden], rate, weight_decay=0.04)
    adam = torch.optim.AdamW(named.values(), betas=(0.9, 0.99), weight_decay=0.01)
    parts: dict[str, UNet | torch.optim.Optimizer] = {
        "network": network,
        "muon": muon,
        "adam": adam,
    }
    first, sums, weights = 0, Counter[str](), batches.recipe.weights
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        first = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    steps = range(first, batches.steps)
    workers = 1 if device.type == "cpu" else torch.get_num_threads()
    loader = DataLoader(batches, None, sampler=steps, num_workers=workers, collate_fn=list)
    progress = tqdm(loader, "Training", batches.steps, initial=first, unit="step", mininterval=5)
    for step, batch in zip(steps, progress, strict=True):
        share = min((step + 1) / 60, 1, (1 - step / batches.steps) / 0.7)
        muon.param_groups[0]["lr"], adam.param_groups[0]["lr"] = rate * share, rate * share / 6
        network.zero_grad()
        for canvas, sample in batch:
            sample = Sample(*(part.to(device) for part in sample))
            cells = torch.permute(sample.cells, (0, 3, 1, 2))
            raw = [part.permute(0, 2, 3, 1) for part in network(cells)]
            losses = Losses(decode(raw, sample.base, sample.contrast, canvas, torch), sample)
            terms = {name: getattr(losses, name)() for name in weights}
            torch.stack([weights[name] * terms[name] / BATCH for name in terms]).sum().backward()
            sums.update({name: term.item() / BATCH for name, term in terms.items()})
        sums["gradient"] += torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5).item()
        sums["steps"] += 1
        muon.step()
        adam.step()
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == batches.steps:
            with atomic(checkpoint) as temporary:
                state = {name: part.state_dict() for name, part in parts.items()}
                torch.save({"step": step + 1, **state}, temporary)
            count = sums.pop("steps")
            report(step + 1, {name: total / count for name, total in sums.items()})
            sums.clear()
