"""`facetex train`: from folders of sharp photos to an ONNX file."""

import hashlib
import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from facetex.errors import DataError, InputError, check_whole
from facetex.io.files import PathLike, check_output, check_suffix
from facetex.networks.restorer import WEIGHTS
from facetex.training.easel import Stock
from facetex.training.faces import (
    hands_of,
    held_out,
    photo_faces,
    read_tags,
    studio_faces,
    textures_of,
)
from facetex.training.recipes import RECIPES

logger = logging.getLogger(__name__)

RATE, ADAPTING_RATE = 0.006, 0.0025
CHECKED_BATCHES = 12


def train(
    folders: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    task: str = "restorer",
    steps: int | None = None,
    batch: int = 24,
    start: PathLike | None = None,
    tags: PathLike | None = None,
    hands: PathLike | None = None,
    studio: int = 60,
    work: PathLike | None = None,
    seed: int = 0,
) -> None:
    """Train the network, or go on with an interrupted run that had the same photos and seed.

    Parameters
    ----------
    folders : sharp photos at any depth, each with its face near the centre.
    output : the ``.onnx`` file, which is written at the end.
    task : "restorer", or "segmenter", which finds covers.
    steps, batch : how many steps of how many samples; by default, what made the shipped weights.
    start : weights to adapt: "shipped" or an ONNX file. By default training is from scratch.
    tags : a CSV file of what the faces wear. A face that it does not list is taken to be bare.
    hands : a JSON file of the outlines of hands in those photos, which are pasted over faces.
    studio : how many generated people to add.
    work : the folder for landmarks and checkpoints; by default ``output`` with the suffix .work.
    """
    try:
        import torch

        from facetex.training.batches import Batches, population
        from facetex.training.loop import optimise
        from facetex.training.unet import UNet, load_onnx, save_onnx
    except ModuleNotFoundError as error:
        raise DataError(f'training needs {error.name}: pip install ".[train]"') from error
    if task not in RECIPES:
        raise InputError(f"task must be one of {', '.join(RECIPES)}, not {task!r}")
    recipe = RECIPES[task]
    steps = recipe.steps if steps is None else steps
    for name, value in {"steps": steps, "batch": batch, "studio": studio, "seed": seed}.items():
        check_whole(name, value, int(name in ("steps", "batch")))
    initial = WEIGHTS.with_stem(task) if start == "shipped" else start
    check_suffix(output, [".onnx"])
    check_output(output, [initial])
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    network, work = UNet(), Path(work or Path(output).with_suffix(".work"))
    if initial:
        load_onnx(network, initial)

    folders = [folders] if isinstance(folders, str | os.PathLike) else folders
    photos = list(photo_faces(folders, read_tags(tags) if tags else {}, work))
    if not (faces := [face for face in photos if not held_out(face.name)]):
        raise InputError(f"no face to train on in {', '.join(map(str, folders))}")
    people = population([*faces, *studio_faces(studio)], recipe.repeats)
    stock = Stock(textures_of(faces), hands_of(folders, hands) if hands else ())
    batches = Batches(people, stock, recipe, batch, steps, seed)
    spare = [(face, ()) for face in photos if held_out(face.name)]
    checks = replace(batches, faces=spare, steps=CHECKED_BATCHES) if spare else None
    run = repr(([face.name for face, _ in people], seed, task, start and str(start)))
    checkpoint = work / f"{hashlib.sha256(run.encode()).hexdigest()[:12]}.pt"

    def report(step: int, losses: dict[str, float]) -> None:
        save_onnx(network, work / "latest.onnx")
        logger.info("Step %d: %s", step, ", ".join(f"{k} {v:.4f}" for k, v in losses.items()))

    rate = ADAPTING_RATE if start else RATE
    optimise(network, batches, checks, checkpoint, rate=rate, report=report)
    save_onnx(network, output)
