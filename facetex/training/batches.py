"""Batches of samples, drawn by worker processes and used more than once."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.utils.data import DataLoader, Dataset, default_collate

from facetex.training.easel import Stock
from facetex.training.morphs import TrainingFace, partners_of
from facetex.training.recipes import Recipe
from facetex.training.samples import Sample, draw_sample

ECHOES = (0, 37, 90, 160)
"""Data echoing: a batch is seen again after so many newer ones, since drawing it costs more than
learning from it. A CPU takes the first two."""
MIXED = 0.55
"""The chance that a face takes features from a partner."""


@dataclass(frozen=True)
class Batches(Dataset):
    """Each step's samples, which depend only on the seed and the step's number."""

    faces: Sequence[tuple[TrainingFace, Sequence[TrainingFace]]]
    stock: Stock
    recipe: Recipe
    size: int
    steps: int
    seed: int

    def __getitem__(self, step: int) -> Sample:
        rng, samples = np.random.default_rng([self.seed, step]), []
        canvas, odds, share = self.recipe.plan(step / self.steps, rng)
        for i in rng.integers(len(self.faces), size=int(np.ceil(share * self.size))):
            face, partners = self.faces[i]
            mixed = partners and rng.random() < MIXED
            partner = partners[rng.integers(len(partners))] if mixed else None
            sample = draw_sample(face, partner, self.stock, canvas, odds, rng)
            tensors = map(torch.as_tensor, sample)
            samples.append(Sample(*(part.half() if part.ndim == 3 else part for part in tensors)))
        return default_collate(samples)

    def on(self, device: torch.device, steps: range, echo: bool = True) -> Iterator[Sample]:
        """The batches of these steps."""
        on_gpu = device.type == "cuda"
        echoes = ECHOES[: (None if on_gpu else 2) if echo else 1]
        first = max(0, steps.start // len(echoes) - max(echoes)) * len(echoes)
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=range(first, steps.stop, len(echoes)),
            num_workers=min(max(1, on_gpu * ((os.cpu_count() or 1) - 1)), 16),
            worker_init_fn=_one_thread,
            pin_memory=on_gpu,
        )
        kept: deque[list[torch.Tensor]] = deque(maxlen=max(echoes) + 1)
        for number, batch in enumerate(loader):
            kept.appendleft([part.to(device, non_blocking=True) for part in batch])
            for step, age in enumerate(echoes, first + number * len(echoes)):
                if step in steps:
                    parts = kept[age % len(kept)]
                    yield Sample(*(p.float() if p.is_floating_point() else p for p in parts))


def _one_thread(_worker: int) -> None:
    cv2.setNumThreads(0)
    threadpool_limits(1)


def population(
    faces: Sequence[TrainingFace], repeats: dict[str, int]
) -> list[tuple[TrainingFace, Sequence[TrainingFace]]]:
    """Each face with its partners, as many times as its tags ask."""
    return [
        (face, partners)
        for face, partners in zip(faces, partners_of(faces), strict=True)
        for _ in range(max([1, *(repeats.get(tag, 1) for tag in face.tags)]))
    ]
