"""Every experiment, the most important first. Those that name the same case share its result."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from facetex.evaluation import (
    completion,
    frames,
    groups,
    keypoints,
    occlusion,
    profiles,
    sizes,
    views,
)
from facetex.evaluation.protocol import Job, Plan
from facetex.evaluation.tables import Row, Table


class Experiment(NamedTuple):
    """What to measure, and what to make of the rows."""

    jobs: Callable[[Plan], Iterable[Job]]
    tables: Callable[[Sequence[Row]], Iterable[Table]]


EXPERIMENTS = {
    "everyday": Experiment(sizes.everyday, sizes.everyday_tables),
    "occlusion": Experiment(occlusion.jobs, occlusion.tables),
    "blind": Experiment(sizes.blind, sizes.blind_tables),
    "noise": Experiment(sizes.noise, sizes.noise_tables),
    "confidence": Experiment(sizes.confidence, sizes.confidence_tables),
    "groups": Experiment(groups.jobs, groups.tables),
    "holes": Experiment(occlusion.hole_jobs, occlusion.hole_tables),
    "frames": Experiment(frames.jobs, frames.tables),
    "oracle": Experiment(sizes.oracle, sizes.oracle_tables),
    "table1": Experiment(sizes.table1, sizes.table1_tables),
    "keypoints": Experiment(keypoints.jobs, keypoints.tables),
    "completion": Experiment(completion.jobs, completion.tables),
    "views": Experiment(views.jobs, views.tables),
    "profiles": Experiment(profiles.jobs, profiles.tables),
    "sweeps": Experiment(sizes.sweeps, sizes.sweeps_tables),
}
OPEN = ("everyday", "blind", "noise", "oracle")
"""The experiments whose inputs are exported, and in which a user's own method is scored."""
ON_PHOTOS = ("everyday", "occlusion", "frames")
