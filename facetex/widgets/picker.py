"""The photo picker: add and remove photos, and in each choose, place or correct the face."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import numpy as np
import traitlets
from anywidget import AnyWidget

from facetex.database.database import Database
from facetex.datasets.load import load_database
from facetex.errors import FacetexError, NoFaceError
from facetex.io.files import PathLike
from facetex.io.images import Photo
from facetex.widgets.canvas import Canvas
from facetex.widgets.choice import Choice, box_around, landmarks_of
from facetex.widgets.files import Fetch, File, Upload
from facetex.widgets.paint import GOLD, close_up, dotted
from facetex.widgets.panel import Panel, alert
from facetex.widgets.pictures import Picture, data_url, encoded, resized, rgb
from facetex.widgets.saved import watched

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
LARGEST = 8192


class _Thumbnails(AnyWidget):
    _esm = _SCRIPT
    mode = traitlets.Unicode("thumbnails").tag(sync=True)
    photos = traitlets.List().tag(sync=True)  # type: ignore[var-annotated]
    current = traitlets.Int().tag(sync=True)


class _Stage(Canvas):
    """One photo to zoom into, with its faces and points. ``value`` is which photo that is."""

    _esm = _SCRIPT
    mode = traitlets.Unicode("stage").tag(sync=True)
    value = traitlets.Int()  # type: ignore[assignment]
    faces = traitlets.List().tag(sync=True)  # type: ignore[var-annotated]
    points = traitlets.List().tag(sync=True)  # type: ignore[var-annotated]
    focus = traitlets.List([0.0, 0.0, 1.0]).tag(sync=True)
    placing = traitlets.Bool().tag(sync=True)
    _photo: Photo | None = None

    def show(self, picture: Picture) -> None:
        """Nothing: the picture is only what is saved, and `present` has sent the photo."""

    def present(self, choice: Choice) -> None:
        fit, (height, width) = choice.fit, choice.photo.shape
        boxes = [box_around(one.points) for one in choice.found]
        others = [[n, *box] for n, box in enumerate(boxes, 1) if choice.where.get("face") != n]
        with self.hold_sync():
            fresh, self._photo = choice.photo is not self._photo, choice.photo
            if fresh:
                self.png, self.extent = encoded(rgb(choice.photo.samples), LARGEST), (width, height)
                self.focus = [0, 0, width + height]
            if fit and (not others if fresh else choice.points is None):
                left, top, side, _ = box_around(landmarks_of(fit))
                self.focus = [left + side / 2, top + side / 2, 1.8 * fit.width]
            self.faces, self.placing = others, choice.placing
            self.points = choice.points or (landmarks_of(fit).tolist() if fit else [])


class PhotoPicker(widgets.HBox):
    """Uploads, a box for a path, and thumbnails. ``value`` has a `Choice` for each photo.

    The ``samples`` stand in while the user has added none. Photos that belong ``together`` show
    one person, so the largest of several faces is not taken for granted. ``where`` says which
    face is meant in the first of the ``paths``.
    """

    value = traitlets.Tuple()

    def __init__(
        self,
        paths: PathLike | Sequence[PathLike] | None = None,
        database: Database | PathLike = "auto",
        *,
        samples: Sequence[Choice] = (),
        together: bool = False,
        **where: Any,
    ) -> None:
        self.database, self.together = load_database(database), together
        self.upload, self.stage = Upload("Add photos", multiple=True), _Stage()
        self.path = widgets.Text(placeholder="or type a path", continuous_update=False)
        self.problems, self._thumbnails = widgets.HTML(), _Thumbnails()
        self._samples = tuple(samples)
        self._holding: Any = nullcontext
        finder = Fetch("the face finder", ["models"], self._survey_again)
        parts = [self.upload, self.path, self._thumbnails, finder, self.problems]
        super().__init__(parts, value=self._samples, _dom_classes=["facetex-picker"])
        self.upload.observe(lambda change: self.add(*change.new), "value")
        self.path.observe(self._typed, "value")
        self.stage.on_msg(lambda _, message, __: self.act(**message))
        self._thumbnails.on_msg(lambda _, message, __: self.act(**message))
        listed = paths if isinstance(paths, list | tuple) else [paths] if paths else []
        self.add(*(File(str(path)) for path in listed), strict=not watched(), **where)

    def add(self, *files: File, strict: bool = False, **where: Any) -> None:
        """Add photos. One that cannot be read is named and left out, unless ``strict``."""
        added: list[Choice] = []
        problems = []
        self.problems.value = "Looking for faces…"
        for file in files:
            try:
                choice = Choice(file.read(), self.database, {} if added else where)
                added.append(choice.surveyed(guess=not self.together))
            except FacetexError as error:
                if strict:
                    raise
                problems.append(alert(error))
        self.problems.value = "".join(problems)
        own = self._own()
        self._set([*own, *added], len(own) if added else self.stage.value)

    def act(
        self, show: int | None = None, remove: int | None = None, points: Any = None, **where: Any
    ) -> None:
        """Show or remove a photo; or give the one shown its ``points``, ``box`` or ``face``."""
        choices, shown = list(self.value), self.stage.value if show is None else show
        if remove is not None and self._own():
            del choices[remove]
            shown -= remove < shown
        elif points is not None:
            choices[shown] = choices[shown].corrected(points)
        elif where:
            choices[shown] = choices[shown].at(**where)
        self._set(choices, shown)

    def panel(self, **more: Any) -> Panel:
        """A panel whose first tile is the photo, and whose stage ``chosen`` is its `Choice`.

        For photos that belong together, ``chosen`` is all of them. Each has a fit.
        """
        panel = Panel(photos=self, **more, shown=self.stage)
        self._holding = panel.holding

        @panel.tile_on("shown")
        def photo(photos: tuple[Choice, ...], shown: int) -> Picture:
            """Fitting the head."""
            self.stage.present(photos[shown])
            return _picture(photos[shown])

        def chosen(photos: tuple[Choice, ...], shown: int | None = None) -> Any:
            """Fitting the head."""
            return tuple(map(_placed, photos)) if shown is None else _placed(photos[shown])

        panel.stage(chosen, needs=["photos"] * self.together)
        return panel

    def _own(self) -> list[Choice]:
        samples = {id(choice.photo) for choice in self._samples}
        return [choice for choice in self.value if id(choice.photo) not in samples]

    def _set(self, choices: list[Choice], shown: int) -> None:
        listed = tuple(choices) or (self._samples if self._own() else self.value)
        shown = max(0, min(shown, len(listed) - 1))
        photos = [{"name": one.photo.name, "src": _thumbnail(one.photo)} for one in listed]
        self._thumbnails.photos, self._thumbnails.current = photos, shown
        with self._holding():
            self.value, self.stage.value = listed, shown

    def _typed(self, change: Any) -> None:
        if path := change.new.strip().strip('"'):  # "Copy as path" adds the quotes on Windows.
            self.add(File(path))
            self.path.value = path if self.problems.value else ""

    def _survey_again(self) -> str:
        self._set([one.surveyed(guess=not self.together) for one in self.value], self.stage.value)
        return ""


def _thumbnail(photo: Photo) -> str:
    step = max(1, min(photo.shape) // 160)
    return data_url(rgb(photo.samples[::step, ::step]), 80)


def _placed(choice: Choice) -> Choice:
    if choice.fit is None:
        name = Path(choice.photo.name).name
        raise NoFaceError(f"{name}: {choice.advice.removeprefix(f'{choice.photo.name}: ')}")
    return choice


def _picture(choice: Choice) -> Picture:
    """The face with its points, as it is saved."""
    samples, fit = choice.photo.samples, choice.fit
    picture = Picture(samples, Path(choice.photo.name).name, "click to zoom; drag a box")
    if fit is None:
        return picture
    rows, columns = frame = close_up(fit, samples.shape)
    zoom = 360 / samples[frame].shape[1]
    points = (landmarks_of(fit) + np.subtract(0.5, (columns.start, rows.start))) * zoom
    image = dotted(resized(rgb(samples[frame]), 360), points, GOLD, 5)
    count = len(choice.found)
    note = f"one of {count} faces; click another" if count > 1 else "drag a point or a box"
    return replace(picture, content=image, note=note)
