"""Super-resolution from one image, by its size: each experiment's jobs, and then its tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, product
from operator import itemgetter, sub, truediv

from tqdm.auto import tqdm

from facetex.evaluation import everyday as photos
from facetex.evaluation.own import OWN
from facetex.evaluation.protocol import Case, Job, Plan, Scene, split
from facetex.evaluation.tables import (
    Key,
    Line,
    Row,
    Table,
    combined,
    counted,
    grouped,
    means,
    noted,
    where,
)

GAIN, RMS = "Gain over bicubic, dB", "RMS error, %"
SMOOTH, COVERED = "Default, detail 0", "Within the default's 90% interval, %"
LEAST_GAINS = {
    "frontal": {"96 px": 0.8, "48 px": 2.03, "24 px": 3.3, "12 px": 3.3, "6 px": 2.7},
    "three-quarter": {"48 px": 1.5, "24 px": 3.0, "12 px": 3.0},
}
SWEEPS = {"alpha": (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0), "patches": (50, 100, 400)}
SWEEPS |= {"overlap": (0.1, 0.25, 0.75)}
LIGHTINGS = ("ambient", "front", "left", "right", "top")
PUBLISHED_PCA = (6.0, 16.9, 12.9, 13.7, 17.0)
PUBLISHED = {
    ("oracle", 4): ((4.8, 4.0), (12.1, 9.9), (9.8, 8.4), (10.5, 8.6), (12.1, 10.0)),
    ("oracle", 8): ((5.1, 4.3), (12.5, 10.4), (10.2, 8.9), (10.9, 9.1), (12.5, 10.6)),
    ("oracle", 16): ((5.3, 4.7), (13.5, 11.7), (10.8, 10.0), (11.6, 10.1), (13.5, 12.0)),
    ("oracle", 32): ((5.9, 5.5), (15.5, 14.9), (12.6, 12.6), (13.7, 12.6), (16.0, 15.5)),
    ("mean shape", 4): ((5.9, 5.1), (13.1, 10.8), (9.8, 9.4), (11.6, 9.7), (13.2, 11.0)),
    ("mean shape", 8): ((6.2, 5.4), (13.5, 11.4), (11.2, 9.9), (12.0, 10.2), (13.6, 11.7)),
    ("mean shape", 16): ((6.5, 6.0), (14.7, 13.0), (12.1, 11.2), (12.8, 11.4), (14.8, 13.3)),
    ("mean shape", 32): ((7.2, 6.9), (16.9, 16.4), (14.0, 14.1), (14.8, 14.0), (17.3, 16.9)),
}
"""The patch paper's Table 1, measured on CMU PIE: basic and normalised, in each lighting."""
_METHODS = {"pca": "PCA fit to the sharp photo", "paper-basic": "Paper basic"}


def everyday(plan: Plan) -> Iterator[Job]:
    """Blind, on sharp photos from outside the database. Every third is shrunk in other ways too."""
    labels = photos.groups(plan.folder)
    for source, paths in photos.sources(plan.folder).items():
        chosen = tqdm(plan.some(paths), "Finding faces", unit="photo", delay=2)
        heads = [(path, head) for path in chosen if (head := photos.placed(path))]
        for rank, (path, head) in enumerate(heads):
            plain = Scene(path.name, source, factor=6, kernel="bicubic", photo=path, head=head)
            plain = replace(plain, groups=labels(path))
            for factor in photos.FACTORS[plan.quick :]:
                yield from _blind(replace(plain, factor=factor), "network")
            others = [replace(plain, kernel=name) for name in photos.KERNELS]
            others += [replace(plain, jpeg=70), replace(plain, noise=10)]
            for scene in others if rank % 3 == 0 else ():
                yield from (Case(scene, "bicubic"), Case(scene, "default", "blind"))


def everyday_tables(rows: Sequence[Row]) -> Iterator[Table]:
    """Each source by size, with its worst photo; then by the way of shrinking, and by group."""
    plain, small = where(rows, kernel="bicubic", noise=0, jpeg=None), ("24 px", "12 px")
    for source, some in grouped(plain, "view").items():
        sizes = grouped(_default(some), _size).items()
        worst = {size: min(same, key=itemgetter("gain")) for size, same in sizes}
        gains, names = ({size: row[k] for size, row in worst.items()} for k in ("gain", "subject"))
        further = [
            _price_of_detail(some, dict.fromkeys(small, 0.3)),
            Line("The default's worst photo", gains, dict.fromkeys(small, -0.2), notes=names),
            _coverage(some, _size, small),
        ]
        if source == "congress":  # The others' photos are soft themselves.
            further.append(_sharpness(some, {"24 px": 0.4}))
        yield _by_size(f"Everyday photos: {source}", some, dict.fromkeys(small, 2.0), further)

    varied = tuple(row["subject"] for row in where(rows, noise=10))
    lines, further = [], []
    for source, some in grouped(where(rows, subject=varied, width=24), "view").items():
        for name, same in grouped(_default(some) + where(some, fit=OWN), _method).items():
            line = Line(counted(f"{name} on {source}", same), means(same, _damage, "gain"))
            lines.append(replace(line, low=1) if name == "Default" else line)
        further.append(replace(_coverage(some, _damage, ["noise"]), label=f"{COVERED}: {source}"))
    yield Table("Everyday photos at 24 px, by how they were shrunk", GAIN, lines, further)
    if labelled := [row for row in where(_default(plain), width=12) if row["groups"]]:
        yield by_group("Everyday photos at 12 px, by the labels in faces.csv", labelled, 0.5)


def blind(plan: Plan) -> Iterator[Job]:
    """The default method as a user runs it, on frontal and three-quarter views."""
    factors = plan.factors if plan.quick else (2, *plan.factors)
    for scene in plan.scenes(plan.subjects(), factors):
        yield from _blind(scene, "pca")
    for subject, view in zip([] if plan.quick else plan.subjects(12), cycle(("left", "right"))):
        for scene in plan.scenes([subject], plan.factors):
            yield from _blind(replace(scene, view=view), "pca")


def blind_tables(rows: Sequence[Row]) -> Iterator[Table]:
    """The two three-quarter views count as one."""
    poses = grouped(rows, lambda row: "frontal" if row["view"] == "front" else "three-quarter")
    for pose, some in poses.items():
        further = _price_of_detail(some, 1), _sharpness(some, 0.5)
        yield _by_size(f"From the small image alone: {pose}", some, LEAST_GAINS[pose], further)


def noise(plan: Plan) -> Iterator[Job]:
    """Blind at 24 px, under noise and compression."""
    for scene in plan.scenes(plan.subjects(24), [8]):
        yield from _blind(replace(scene, noise=10, jpeg=60), "pca")


def noise_tables(rows: Sequence[Row]) -> Iterator[Table]:
    """The same target holds with and without detail."""
    table = _by_size("Under noise of σ = 10 and JPEG quality 60", rows)
    aimed = ("Default", SMOOTH)
    lines = [replace(x, low=3) if x.label.partition(":")[0] in aimed else x for x in table.lines]
    yield replace(table, lines=lines)


def confidence(plan: Plan) -> Iterator[Job]:
    """The frontal cases of `blind` and `noise` that state an interval."""
    for case in (*blind(plan), *noise(plan)):
        if isinstance(case, Case) and case.scene.view == "front":
            yield from [case] * (case == Case(case.scene, "default", "blind"))


def confidence_tables(rows: Sequence[Row]) -> Iterator[Table]:
    """The interval is the output ± 1.645 times its stated deviation."""
    covered = means(rows, lambda row: _size(row) + ", noisy" * bool(row["noise"]), "coverage")
    yield Table(counted("Confidence", rows), COVERED, [Line("Default", covered, 85, 95)])


def oracle(plan: Plan) -> Iterator[Job]:
    """Every method with the fit to the undegraded photo."""
    for scene in plan.scenes(plan.subjects(12), plan.factors):
        yield from (Case(scene, "bicubic"), Case(scene, "pca"))
        yield Case(scene, "position patches", "oracle")
        yield Case(scene, "paper-basic", "oracle", alpha=plan.alpha)
        yield from (Case(scene, "paper", "oracle", alpha=alpha) for alpha in (1.0, plan.alpha))
        yield from (Case(scene, "default", "oracle", detail) for detail in (None, 0.0))


def oracle_tables(rows: Sequence[Row]) -> Iterator[Table]:
    """The tuned paper method's error at 12 px, and half its squared error for the default."""
    rows = [row | {"square": row["rms"] ** 2} for row in rows]
    basic = where(rows, method="paper-basic", fit="oracle")
    tuned = where(rows, method="paper", alpha=basic[0]["alpha"])
    error = means(tuned, _size, "rms")
    rivals = (
        means(some, _size, "rms") for some in (basic, where(rows, method="bicubic", fit=None))
    )
    lead = combined(truediv, error, combined(min, *rivals))
    squares = (means(some, _size, "square") for some in (where(rows, detail=0), tuned))
    further = [
        Line(f"The tuned paper method's {RMS}", error, high={"12 px": 5}),
        Line("The same over the basic variant's or bicubic's", lead, high={"12 px": 1}),
        Line("Squared error at detail 0 over that method's", combined(truediv, *squares), high=0.5),
    ]
    yield _by_size("With the fit to the sharp photo", rows, further=further)


def table1(plan: Plan) -> Iterator[Job]:
    """Both published variants at α = 1, by fit, degradation factor δ and lighting."""
    for subject in plan.subjects(12):
        lightings = plan.lightings(subject)[: 2 if plan.quick else None]
        for lighting, factor in product(lightings, plan.factors):
            scene = Scene(subject, "front", lighting, factor)
            yield from (Case(scene, "bicubic"), Case(scene, "pca"))
            for fit, method in product(("oracle", "mean shape"), ("paper-basic", "paper")):
                yield Case(scene, method, fit, alpha=1.0)


def table1_tables(rows: Sequence[Row]) -> Iterator[Table]:
    """A table a lighting, with the paper's figures in brackets."""
    for lighting, lit in grouped(rows, "lighting").items():
        kinds = grouped(lit, lambda row: ", ".join(filter(None, [_method(row), row["fit"]])))
        lines = [
            Line(name, means(same, _size, "rms"), notes={_size(r): _published(r) for r in same})
            for name, same in kinds.items()
        ]
        title = counted(f"The patch paper's Table 1, {lighting} light", lit)
        yield Table(title, f"{RMS} (the paper's, on CMU PIE)", lines)


def sweeps(plan: Plan) -> Iterator[Job]:
    """The normalised variant with the oracle fit, on the subjects kept for tuning."""
    scenes = plan.scenes(plan.some(split(plan.database)[0], 6), (16,) if plan.quick else (8, 16))
    for parameter, values in SWEEPS.items():
        for value, scene in product(values[:: 3 if plan.quick else 1], scenes):
            yield Case(scene, "paper", "oracle", **{"alpha": plan.alpha, parameter: value})  # type: ignore[arg-type]


def sweeps_tables(rows: Sequence[Row]) -> Iterator[Table]:
    """One parameter differs at a time."""

    def setting(row: Row) -> str:
        return next(f"{name} {row[name]:g}" for name in reversed(SWEEPS) if row[name])

    errors, sharpness = (means(rows, setting, measure) for measure in ("rms", "sharpness"))
    title = counted("The patch paper's parameters, on the tuning subjects", rows)
    yield Table(title, RMS, [Line("Paper", errors)], [Line("Sharpness", sharpness)])


def by_group(title: str, rows: Sequence[Row], most: float, *further: Line) -> Table:
    """The default's error for each label in ``groups``; a gain may be ``most`` from everyone's."""
    names = sorted({name for row in rows for name in row["groups"].split("; ") if name})
    members = {name: [row for row in rows if name in row["groups"].split("; ")] for name in names}
    groups = {"Everyone": rows} | members
    rows = [row | {"group": name} for name, some in groups.items() for row in some]
    gains, people = means(rows, "group", "gain"), {k: str(len(v)) for k, v in groups.items()}
    gaps = {name: gains[name] - gains["Everyone"] for name in gains}
    fair = Line("Gain in dB less everyone's (the gain)", gaps, -most, most, noted(gains))
    errors = Line("Default", means(rows, "group", "rms"), notes=people)
    return Table(title, f"{RMS} (faces)", [errors], [fair, *further])


def _blind(scene: Scene, rival: str) -> Iterator[Case]:
    yield from (Case(scene, "bicubic"), Case(scene, rival, None if rival == "pca" else "blind"))
    yield from (Case(scene, "default", "blind", detail) for detail in (None, 0.0))


def _by_size(
    title: str,
    rows: Sequence[Row],
    least: Mapping[str, float] | None = None,
    further: Sequence[Line] = (),
) -> Table:
    """Each method's gain, with the other metrics in brackets. ``least`` is wanted at detail 0."""
    lines = []
    for name, some in grouped(rows, _method).items():
        notes = noted(*(means(some, _size, key) for key in ("rms", "psnr", "ssim", "sharpness")))
        failed = sum(row["failed"] for row in some)
        label, low = name + f": {failed} failed" * bool(failed), least if name == SMOOTH else None
        lines.append(Line(label, means(some, _size, "gain"), low or {}, notes=notes))
    return Table(counted(title, rows), GAIN, lines, further)


def _default(rows: Sequence[Row]) -> list[Row]:
    return where(rows, method="default", fit="blind", detail=None)


def _price_of_detail(rows: Sequence[Row], most: float | Mapping[str, float]) -> Line:
    gains = (means(some, _size, "gain") for some in (where(rows, detail=0), _default(rows)))
    return Line("What detail costs", combined(sub, *gains), high=most)


def _sharpness(rows: Sequence[Row], least: float | Mapping[str, float]) -> Line:
    return Line("The default's sharpness", means(_default(rows), _size, "sharpness"), least)


def _coverage(rows: Sequence[Row], key: Key, judged: Sequence[str]) -> Line:
    low, high = (dict.fromkeys(judged, bound) for bound in (85, 95))
    return Line(COVERED, means(rows, key, "coverage"), low, high)


def _published(row: Row) -> str:
    if row["method"] == "bicubic" or row["lighting"] not in LIGHTINGS:
        return ""
    lighting = LIGHTINGS.index(row["lighting"])
    if row["method"] == "pca":
        return str(PUBLISHED_PCA[lighting])
    return str(PUBLISHED[row["fit"], row["factor"]][lighting][row["method"] == "paper"])


def _method(row: Row) -> str:
    if row["fit"] == OWN:
        return f"{row['method']} (own)"
    parts = [_METHODS.get(row["method"], row["method"].capitalize())]
    parts += [] if row["alpha"] is None else [f"α = {row['alpha']:g}"]
    return ", ".join(parts + ([] if row["detail"] is None else [f"detail {row['detail']:g}"]))


def _size(row: Row) -> str:
    return f"{row['width']} px"


def _damage(row: Row) -> str:
    return "noise" if row["noise"] else f"JPEG {row['jpeg']}" if row["jpeg"] else row["kernel"]
