"""Each experiment as a list of jobs. Experiments that name the same case share its result."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, product
from pathlib import Path
from typing import TypeVar

from tqdm.auto import tqdm

from facetex.database.database import Database
from facetex.datasets import london
from facetex.errors import InputError
from facetex.evaluation import everyday as photos
from facetex.evaluation.measure import Job
from facetex.evaluation.protocol import HOLES, TUNED_ALPHA, Case, Scene, Study, split

FACTORS = (4, 8, 16, 32)
MOST_SUBJECTS = {"table1": 12, "oracle": 16, "turned": 12, "noise": 24, "holes": 16, "sweeps": 8}
MOST_SUBJECTS |= {"views": 8, "frames": 6, "profiles": 24, "completion": 12, "keypoints": 24}
"""The costly experiments take this many subjects, evenly spread, unless told a number."""
SMALLEST_GROUP = 9
SWEEPS = {"alpha": (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0), "patches": (50, 100, 400)}
SWEEPS |= {"overlap": (0.1, 0.25, 0.75)}
Item = TypeVar("Item")


class Unavailable(Exception):
    """An experiment cannot run on this database or without some file; the message says why."""


@dataclass(frozen=True)
class Plan:
    """The database, the subjects to report on and to tune on, and how much to measure."""

    database: Database
    test: Sequence[str]
    tuning: Sequence[str]
    quick: bool = False
    limit: int | None = None
    alpha: float = TUNED_ALPHA
    photos: Path | None = None

    @classmethod
    def of(
        cls,
        database: Database,
        quick: bool,
        limit: int | None,
        alpha: float,
        folder: Path | None = None,
    ) -> "Plan":
        """Split the subjects, and keep at most ``limit`` of each kind: two if ``quick``."""
        if len(database.subjects) < 2:
            raise InputError("an evaluation leaves each subject out, so it needs at least two")
        (tuning, test), limit = split(database), limit or (2 if quick else None)
        folder = folder or photos.default_folder()
        return cls(database, _some(test, limit), _some(tuning, limit), quick, limit, alpha, folder)

    @property
    def factors(self) -> Sequence[int]:
        """The degradation factors."""
        return (8, 16) if self.quick else FACTORS

    def few(self, experiment: str) -> list[str]:
        """The subjects of a costly experiment."""
        subjects = self.tuning if experiment == "sweeps" else self.test
        return _some(subjects, self.limit or MOST_SUBJECTS[experiment])

    def study(self, name: str) -> Iterator[Job]:
        """The jobs of an experiment that has its own module."""
        return (Study(name, subject) for subject in self.few(name))

    def lightings(self, subject: str) -> list[str]:
        """The lightings that a subject is stored in; the first serves where only one is needed."""
        entries = (self.database.entries[column] for column in self.database.active)
        return [entry.lighting for entry in entries if entry.subject == subject]

    def scenes(self, subjects: Sequence[str], factors: Sequence[int]) -> list[Scene]:
        """Frontal inputs."""
        pairs = product(subjects, factors)
        return [Scene(name, "front", self.lightings(name)[0], factor) for name, factor in pairs]


def table1(plan: Plan) -> Iterator[Job]:
    """Both published variants at α = 1, by fit, degradation factor δ and lighting."""
    for front in plan.scenes(plan.few("table1"), [1]):
        for lighting in plan.lightings(front.subject)[: 2 if plan.quick else None]:
            yield Case(replace(front, lighting=lighting), "pca")
            for factor in plan.factors:
                yield Case(scene := replace(front, lighting=lighting, factor=factor), "bicubic")
                for method, fit in product(("paper-basic", "paper"), ("oracle", "mean shape")):
                    yield Case(scene, method, fit, alpha=1.0)


def oracle(plan: Plan) -> Iterator[Job]:
    """Every method with the fit to the undegraded photo."""
    for scene in plan.scenes(plan.few("oracle"), plan.factors):
        yield from _baselines(scene)
        yield Case(scene, "position patches", "oracle")
        yield Case(scene, "paper-basic", "oracle", alpha=plan.alpha)
        yield from (Case(scene, "paper", "oracle", alpha=alpha) for alpha in (1.0, plan.alpha))
        yield from (Case(scene, "default", "oracle", detail=detail) for detail in (None, 0.0))


def blind(plan: Plan) -> Iterator[Job]:
    """The default method as a user runs it, on frontal and three-quarter views."""
    factors = plan.factors if plan.quick else (2, *FACTORS)
    for scene in plan.scenes(plan.test, factors):
        yield from _blind(scene)
    turned = [] if plan.quick else plan.few("turned")
    for subject, view in zip(turned, cycle(("left", "right"))):
        for scene in plan.scenes([subject], factors):
            yield from _blind(replace(scene, view=view))


def noise(plan: Plan) -> Iterator[Job]:
    """Blind at 24 px, under noise of σ = 10 and JPEG quality 60."""
    for scene in plan.scenes(plan.few("noise"), [8]):
        yield from _blind(replace(scene, noise=10, jpeg=60))


def everyday(plan: Plan) -> Iterator[Job]:
    """Blind, on sharp photos from outside the database, each source apart."""
    if plan.photos is None:
        raise Unavailable("needs --photos FOLDER")
    labels = photos.groups(plan.photos)
    for source, paths in photos.sources(plan.photos).items():
        chosen = tqdm(_some(paths, plan.limit), "Finding faces", unit="photo", delay=2)
        heads = [(path, head) for path in chosen if (head := photos.placed(path))]
        for rank, (path, head) in enumerate(heads):
            plain = Scene(path.name, source, kernel="bicubic", photo=path, head=head)
            plain = replace(plain, factor=6, groups=labels.get(path.resolve()))
            for factor in photos.FACTORS[plan.quick :]:
                scene = replace(plain, factor=factor)
                yield from (Case(scene, "bicubic"), Case(scene, "network", "blind"))
                yield from (Case(scene, "default", "blind", detail) for detail in (None, 0.0))
            others = [replace(plain, kernel=name) for name in photos.KERNELS if name != "bicubic"]
            others += [replace(plain, jpeg=70), replace(plain, noise=10)]
            for scene in others if rank % 3 == 0 else ():
                yield from (Case(scene, "bicubic"), Case(scene, "default", "blind"))


def holes(plan: Plan) -> Iterator[Job]:
    """A 60 × 60 hole over an eye, the nose or the mouth, blind, against Telea's inpainting."""
    for front, hole in product(plan.scenes(plan.few("holes"), [1]), HOLES):
        scene = replace(front, hole=hole)
        yield from (Case(scene, "telea"), Case(scene, "default", "blind"))


def groups(plan: Plan) -> Iterator[Job]:
    """Blind at the hardest size, on odd and even subjects: half of a small group is too few."""
    if plan.database.name != "london":
        raise Unavailable("only london has self-reported groups")
    for scene in plan.scenes([*plan.test, *plan.tuning], [32]):
        yield from (Case(scene, "bicubic"), Case(scene, "default", "blind"))


def confidence(plan: Plan) -> Iterator[Job]:
    """The interval is the output ± 1.645 times its stated deviation."""
    for scene in plan.scenes(plan.test, plan.factors):
        yield Case(scene, "default", "blind")
    for scene in plan.scenes(plan.few("noise"), [8]):
        yield Case(replace(scene, noise=10, jpeg=60), "default", "blind")


def sweeps(plan: Plan) -> Iterator[Job]:
    """The normalised variant with the oracle fit, on the subjects kept for tuning."""
    step = 3 if plan.quick else 1
    for scene in plan.scenes(plan.few("sweeps"), (16,) if plan.quick else (8, 16)):
        yield (tuned := Case(scene, "paper", "oracle", alpha=plan.alpha))
        for parameter, values in SWEEPS.items():
            yield from (replace(tuned, **{parameter: value}) for value in values[::step])  # type: ignore[arg-type]


def views(plan: Plan) -> Iterator[Job]:
    """One head from several views of a person (the patch paper's section 6.2)."""
    return plan.study("views")


def frames(plan: Plan) -> Iterator[Job]:
    """Several frames or views, blind at detail 0, beside one and beside plain back-projection."""
    subjects, count = list(plan.few("frames")), plan.limit or MOST_SUBJECTS["frames"]
    for paths in photos.sources(plan.photos).values() if plan.photos else ():
        subjects += map(str, _some(paths, count))
    if (data := photos.default_folder()) and plan.database.name == "london":
        samples = data.parents[1] / "samples"
        smiling = [
            path for path in sorted(samples.glob("smiling/*")) if int(path.name[:3]) % 2 == 0
        ]
        subjects += map(str, [*samples.glob("scan"), *_some(smiling, count)])
    return (Study("frames", subject) for subject in subjects)


def profiles(plan: Plan) -> Iterator[Job]:
    """Profiles, on which the landmark network fails, against the real silhouette."""
    return plan.study("profiles")


def completion(plan: Plan) -> Iterator[Job]:
    """A frontal view from a turned one (the patch paper's section 6.4)."""
    return plan.study("completion")


def occlusion(plan: Plan) -> Iterator[Job]:
    """What `complete` and `restore` find, fill and leave alone on everyday photos."""
    if plan.photos is None:
        raise Unavailable("needs --photos FOLDER")
    for paths in photos.sources(plan.photos).values():
        yield from (Study("occlusion", str(path)) for path in _some(paths, plan.limit))


def proportions(plan: Plan) -> Iterator[Job]:
    """Lips and noses after the lower face is filled, on up to 13 odd and even subjects a group."""
    if plan.database.name != "london":
        raise Unavailable("only london has self-reported groups")
    for group, names in group_members([*plan.test, *plan.tuning]).items():
        if london.people()[names[0]]["gender"] != group:
            yield from (Study("proportions", name) for name in _some(names, 13))


def keypoints(plan: Plan) -> Iterator[Job]:
    """Clean, noisy and covered faces in grey frames, as in that paper's Fig. 4."""
    return plan.study("keypoints")


EXPERIMENTS: dict[str, Callable[[Plan], Iterator[Job]]] = {
    experiment.__name__: experiment
    for experiment in (
        *(everyday, table1, oracle, blind, noise, holes, groups, confidence, sweeps),
        *(views, frames, profiles, completion, occlusion, proportions, keypoints),
    )
}
STUDIES = ("views", "frames", "profiles", "completion", "occlusion", "proportions", "keypoints")
OPEN = ("oracle", "blind", "noise", "everyday")
"""The experiments whose inputs are exported, and in which a user's own method is scored."""


def group_members(subjects: Sequence[str]) -> dict[str, list[str]]:
    """Of these London subjects, those in each self-reported group that has at least 9 people."""
    members: dict[str, list[str]] = {}
    for trait in ("ethnicity", "gender"):
        for subject, person in london.people().items():
            members.setdefault(person[trait].replace("_", " "), []).append(subject)
    large = {group: names for group, names in members.items() if len(names) >= SMALLEST_GROUP}
    kept = {group: [name for name in names if name in subjects] for group, names in large.items()}
    return {group: names for group, names in kept.items() if names}


def _baselines(scene: Scene) -> list[Case]:
    return [Case(scene, "bicubic"), Case(replace(scene, factor=1, noise=0, jpeg=None), "pca")]


def _blind(scene: Scene) -> list[Case]:
    defaults = [Case(scene, "default", "blind", detail=detail) for detail in (None, 0.0)]
    return [*_baselines(scene), *defaults]


def _some(subjects: Sequence[Item], limit: int | None) -> list[Item]:
    """At most ``limit`` of them, evenly spread."""
    count = min(limit or len(subjects), len(subjects))
    return [subjects[index * len(subjects) // count] for index in range(count)]
