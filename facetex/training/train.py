"""`facetex train`: from folders of sharp photos to an ONNX file."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

from facetex.errors import DataError, InputError, check_whole
from facetex.io.files import PathLike, check_output, check_suffix
from facetex.networks.restorer import WEIGHTS
from facetex.training.faces import held_out, photo_faces, read_tags, studio_faces, textures_of

logger = logging.getLogger(__name__)

STEPS, RATE, ADAPTING_RATE = 15_000, 0.006, 0.002


def train(
    folders: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    steps: int = STEPS,
    start: PathLike | None = None,
    tags: PathLike | None = None,
    studio: int = 60,
    work: PathLike | None = None,
    seed: int = 0,
) -> None:
    """Train the network, or go on with an interrupted run that had the same photos and seed.

    Parameters
    ----------
    folders : sharp photos at any depth, each with its face near the centre.
    output : the ``.onnx`` file, which is written at the end.
    steps : of 14 samples each.
    start : weights to adapt: "shipped" or an ONNX file. By default training is from scratch.
    tags : a CSV file of what the faces wear. A face that it does not list is taken to be bare.
    studio : how many generated people to add.
    work : the folder for landmarks and checkpoints; by default ``output`` with the suffix .work.
    """
    try:
        import torch

        from facetex.training.loop import Batches, optimise
        from facetex.training.unet import UNet, load_onnx, save_onnx
    except ModuleNotFoundError as error:
        raise DataError(f'training needs {error.name}: pip install ".[train]"') from error
    for name, value, least in (("steps", steps, 1), ("studio", studio, 0), ("seed", seed, 0)):
        check_whole(name, value, least)
    initial = WEIGHTS if start == "shipped" else start
    check_suffix(output, [".onnx"])
    check_output(output, [initial])
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    network, work = UNet(), Path(work or Path(output).with_suffix(".work"))
    if initial:
        load_onnx(network, initial)

    folders = folders if isinstance(folders, list | tuple) else [folders]
    photos = photo_faces(folders, read_tags(tags) if tags else {}, work)
    if not (faces := [face for face in photos if not held_out(face.name)]):
        raise InputError(f"no face to train on in {', '.join(map(str, folders))}")
    batches = Batches([*faces, *studio_faces(studio)], textures_of(faces), seed, steps)
    run = repr(([face.name for face in batches.faces], seed, start and str(start)))
    checkpoint = work / f"{hashlib.sha256(run.encode()).hexdigest()[:12]}.pt"

    def report(step: int, losses: dict[str, float]) -> None:
        save_onnx(network, work / "latest.onnx")
        logger.info("Step %d: %s", step, ", ".join(f"{k} {v:.4f}" for k, v in losses.items()))

    optimise(network, batches, checkpoint, rate=ADAPTING_RATE if start else RATE, report=report)
    save_onnx(network, output)
