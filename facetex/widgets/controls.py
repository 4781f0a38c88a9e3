"""Controls that start at a notebook's parameters, and refuse a bad one instead of bending it."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import ipywidgets as widgets
import traitlets

from facetex.database.database import Database
from facetex.errors import InputError

ALPHAS = (0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 100)
FACTORS = (2, 4, 6, 8, 12, 16, 24, 32)
STYLE = {"description_width": "initial"}


def slider(label: str, value: Any, low: float, high: float, step: float = 1) -> widgets.Widget:
    """A slider from ``low`` to ``high``, over whole numbers if ``step`` is an int."""
    whole = isinstance(step, int)
    _check(label, value, low, high)
    if whole and value != int(value):
        raise InputError(f"{label} must be a whole number, not {value!r}")
    kind = widgets.IntSlider if whole else widgets.FloatSlider
    return kind(value, min=low, max=high, step=step, description=label, style=STYLE)


def steps(
    label: str, value: Any, stops: Sequence[float], *, low: Any = None, high: Any = None
) -> Any:
    """A slider over uneven ``stops``. A ``value`` from ``low`` to ``high`` becomes one more."""
    _check(label, value, stops[0] if low is None else low, stops[-1] if high is None else high)
    options = [(f"{stop:g}", stop) for stop in sorted({*stops, value})]
    return widgets.SelectionSlider(options=options, value=value, description=label, style=STYLE)


def choice(
    label: str, value: Any, options: Sequence[Any] | Mapping[str, Any], *, menu: bool = False
) -> widgets.Widget:
    """Buttons for a few options, or a ``menu`` for many. A mapping gives each its label."""
    named = options if isinstance(options, Mapping) else {str(one): one for one in options}
    if value not in named.values():
        known = ", ".join(map(str, named.values()))
        raise InputError(f"{label} must be one of {known}, not {value!r}")
    kind = widgets.ToggleButtons if len(named) <= 3 and not menu else widgets.Dropdown
    return kind(options=list(named.items()), value=value, description=label, style=STYLE)


def switch(label: str, value: Any) -> widgets.Checkbox:
    """A check box."""
    if value not in (True, False):
        raise InputError(f"{label} must be True or False, not {value!r}")
    return widgets.Checkbox(bool(value), description=label, indent=False)


def subject_menu(database: Database, subject: str | int | None = None) -> widgets.Widget:
    """A menu of the database's subjects."""
    return choice("Subject", subject_name(database, subject), database.subjects)


def subject_name(database: Database, subject: str | int | None = None) -> str:
    """A subject's name as stored. The default is the second: the odd ones are for tuning."""
    if subject is None:
        return database.subjects[:2][-1]
    return database.entry(database.label(subject)).subject


def factor_slider(factor: Any) -> widgets.Widget:
    """The degradation factor δ."""
    return steps("Factor δ", factor, FACTORS, low=1, high=48)


def alpha_slider(alpha: Any) -> widgets.Widget:
    """The weight α of agreement between patches."""
    return steps("α", alpha, ALPHAS, high=1e6)


def setting(control: Any) -> str:
    """How a control is set, in words; nothing for one without a label."""
    control = getattr(control, "slider", control)
    if not (label := getattr(control, "description", "")):
        return ""
    value = control.options[control.index][0] if hasattr(control, "options") else control.value
    if isinstance(value, bool):
        value = "yes" if value else "no"
    return f"{label}: {value:g}" if isinstance(value, float) else f"{label}: {value}"


class Player(widgets.HBox):
    """A slider over whole numbers with a play button; a step takes ``interval`` milliseconds."""

    value = traitlets.Int()

    def __init__(self, label: str, value: int, low: int, high: int, interval: int = 400) -> None:
        self.slider = slider(label, value, low, high)
        play = widgets.Play(value=value, min=low, max=high, interval=interval, show_repeat=False)
        super().__init__([play, self.slider], value=self.slider.value)
        widgets.jslink((self.slider, "value"), (play, "value"))
        traitlets.link((self.slider, "value"), (self, "value"))


def _check(label: str, value: Any, low: float, high: float) -> None:
    if not (isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high):
        raise InputError(f"{label} must be a number from {low:g} to {high:g}, not {value!r}")
