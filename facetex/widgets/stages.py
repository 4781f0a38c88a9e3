"""A computation in named stages, of which only those that a change reaches run again."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from inspect import isfunction, signature
from threading import Lock, get_ident
from typing import Any

from facetex.errors import logged_warnings


class Stage(Future):
    """A function of other stages. It runs when it is first called, on whichever thread that is.

    A function with a docstring is slow, and the first line says what it is ``doing``.
    """

    def __init__(self, function: Callable, needs: Sequence[Stage] = ()) -> None:
        super().__init__()
        self.function, self.needs, self._lock = function, needs, Lock()
        plain = getattr(function, "func", function)  # What a partial wraps.
        self.doing = (isfunction(plain) and plain.__doc__) or ""
        self.warnings: list[str] = []

    def __call__(self) -> Any:
        self.run()
        return self.result()

    def run(self) -> None:
        """Keep the result or the exception, and what the package logged meanwhile."""
        with self._lock, logged_warnings() as log:
            if not self.done():
                try:
                    result = self.function(*(need() for need in self.needs))
                except Exception as error:
                    self.set_exception(error)
                else:
                    self.warnings = [one.getMessage() for one in log if one.thread == get_ident()]
                    self.set_result(result)

    def pending(self) -> list[Stage]:
        """What has yet to run for this result, in order."""
        return [] if self.done() else [*(s for need in self.needs for s in need.pending()), self]


class Stages(dict[str, Stage]):
    """Inputs, and functions whose parameters are named after inputs or earlier functions.

    >>> stages = Stages()
    >>> stages.put("side", 3)
    >>> stages.add("area", lambda side: side * side)
    >>> stages["area"]()
    9
    """

    def add(self, name: str, function: Callable, needs: Sequence[str] = ()) -> None:
        """Add a stage. It ``needs`` its parameters, unless other names are given."""
        needs = needs or list(signature(function).parameters)
        if name in self:
            raise ValueError(f"there is already an input or a stage called {name}")
        if unknown := [need for need in needs if need not in self]:
            raise ValueError(f"stage {name} needs {unknown[0]}, which is not defined before it")
        self[name] = Stage(function, [self[need] for need in needs])

    def put(self, name: str, value: Any) -> None:
        """Set an input. What depended on it is replaced, so work under way reaches nobody."""
        old, self[name] = self.get(name), Stage(lambda: value)
        fresh = {old: self[name]}
        for key, stage in self.items():
            if fresh.keys() & stage.needs:
                needs = [fresh.get(need, need) for need in stage.needs]
                fresh[stage] = self[key] = Stage(stage.function, needs)
