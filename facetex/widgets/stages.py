"""A computation in named stages, of which only those that a change reaches run again."""

from collections.abc import Callable, Iterator
from inspect import signature
from typing import Any


class Stages:
    """Inputs, and functions whose parameters are named after inputs or earlier functions.

    >>> stages = Stages()
    >>> stages.put("side", 3)
    >>> @stages.add
    ... def area(side):
    ...     return side * side
    >>> stages["area"]
    9
    """

    def __init__(self, starting: Callable[[Callable], None] = lambda function: None) -> None:
        self._functions: dict[str, Callable] = {}
        self._needs: dict[str, tuple[str, ...]] = {}
        self._values: dict[str, Any] = {}
        self._failures: dict[str, Exception] = {}
        self._starting = starting

    def __contains__(self, name: str) -> bool:
        return name in self._needs

    def __getitem__(self, name: str) -> Any:
        """An input, or a stage's result. A stage that failed fails again without running."""
        if name in self._failures:
            raise self._failures[name]
        if name not in self._values:
            function = self._functions[name]
            try:
                arguments = [self[need] for need in self._needs[name]]
                self._starting(function)
                self._values[name] = function(*arguments)
            except Exception as error:
                self._failures[name] = error
                raise
        return self._values[name]

    def add(self, function: Callable, name: str = "", needs: tuple[str, ...] = ()) -> Callable:
        """Add a stage. Its ``name`` and ``needs`` are the function's own unless they are given."""
        name, needs = name or function.__name__, needs or tuple(signature(function).parameters)
        if name in self:
            raise ValueError(f"there is already an input or a stage called {name}")
        if unknown := [need for need in needs if need not in self]:
            raise ValueError(f"stage {name} needs {unknown[0]}, which is not defined before it")
        self._functions[name], self._needs[name] = function, needs
        return function

    def put(self, name: str, value: Any) -> None:
        """Set an input, and forget what depended on it."""
        self._needs[name], self._values[name] = (), value
        changed = {name}
        for stage in self._functions:
            if changed.intersection(self._needs[stage]):
                changed.add(stage)
                self._values.pop(stage, None)
                self._failures.pop(stage, None)

    def pending(self) -> Iterator[str]:
        """The stages that have not run since their inputs changed."""
        return (n for n in self._functions if n not in self._values and n not in self._failures)
