"""Finding a notebook, and the parameters that it declares."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

from facetex.batch.shipped import shipped_notebooks
from facetex.errors import InputError
from facetex.io.files import PathLike, read_text

_CONSTANTS = {"true": True, "false": False, "none": None, "null": None}
_SWITCHES = {"true": True, "yes": True, "on": True, "1": True}
_SWITCHES |= {"false": False, "no": False, "off": False, "0": False}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_KINDS = {"str": str, "bool": bool, "int": float, "float": float, "list": list, "tuple": list}


class Typed(str):
    """Text as someone typed it. The parameter that it is given to decides what it means."""


@dataclass(frozen=True)
class Notebook:
    """A notebook's file, its code, and each parameter's kind (None for any) and default."""

    name: str
    text: str
    code: tuple[str, ...]
    kinds: Mapping[str, type | None]
    defaults: Mapping[str, Any]

    def values(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Check the names of `parameters`, and convert typed text to each one's kind."""
        for name in parameters:
            if name == "output":
                raise InputError("the parameter output is set for each run; give a folder with -o")
            if name not in self.kinds:
                known = ", ".join(key for key in self.kinds if key != "output") or "none"
                raise InputError(f"{self.name} has no parameter {name!r}; it has {known}")
        return {name: _convert(name, value, self.kinds[name]) for name, value in parameters.items()}


def find_notebook(reference: PathLike) -> Path:
    """A path, or a shipped notebook by number ("6"), name ("super_resolution") or both."""
    if Path(reference).is_file():
        return Path(reference)
    wanted = str(reference).removesuffix(".ipynb").replace("-", "_").lower().zfill(2)
    shipped = shipped_notebooks()
    for path in shipped:
        if wanted in (path.stem, f"notebooks/{path.stem}", *path.stem.split("_", 1)):
            return path
    names = ", ".join(path.stem for path in shipped)
    raise InputError(f"{reference}: no such notebook; give a path or one of {names}")


def read_notebook(reference: PathLike) -> Notebook:
    """Find and read a notebook. Its parameters are the names set in the cell so tagged."""
    path = find_notebook(reference)
    text = read_text(path)
    try:
        cells = [cell for cell in nbformat.reads(text, 4).cells if cell.cell_type == "code"]
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path}: not a Jupyter notebook, or a damaged one") from error
    tagged = (cell.source for cell in cells if "parameters" in cell.metadata.get("tags", ()))
    try:
        kinds, defaults = _declared(next(tagged, ""))
    except SyntaxError as error:
        raise InputError(f"{path}: the parameters cell is not plain Python: {error}") from error
    return Notebook(path.stem, text, tuple(cell.source for cell in cells), kinds, defaults)


def _declared(source: str) -> tuple[dict[str, type | None], dict[str, Any]]:
    """Each parameter's kind, from its annotation or else from its default; and the defaults."""
    kinds: dict[str, type | None] = {}
    defaults = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            options = {part.split("[")[0] for part in ast.unparse(node.annotation).split(" | ")}
            named = {_KINDS.get(option) for option in options - {"None"}}
            kinds[node.target.id] = named.pop() if len(named) == 1 else None
            defaults[node.target.id] = node.value and _literal(node.value)
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            defaults[name := node.targets[0].id] = _literal(node.value)
            kinds[name] = _KINDS.get(type(defaults[name]).__name__)
    return kinds, defaults


def _literal(source: ast.expr | str) -> Any:
    try:
        return ast.literal_eval(source)
    except ValueError, SyntaxError, TypeError:
        return None


def _convert(name: str, value: Any, kind: type | None) -> Any:
    if isinstance(value, list | tuple):
        return [_convert(name, item, None) for item in value]
    if not isinstance(value, str) or not (isinstance(value, Typed) or kind in (float, bool)):
        return value
    text = value.strip()
    if text in ("None", "null"):
        return None
    if kind is str:
        return str(value)
    if kind is bool:
        if text.lower() not in _SWITCHES:
            raise InputError(f"the parameter {name} must be true or false, not {text!r}")
        return _SWITCHES[text.lower()]
    if isinstance(items := _literal(text), list) and kind is not float:
        return items
    if kind is list:
        raise InputError(f"the parameter {name} must be a list such as [4, 8], not {text!r}")
    if _NUMBER.fullmatch(text) and (kind is float or not re.match(r"0\d", text)):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    if kind is float:
        raise InputError(f"the parameter {name} must be a number such as 0.5, not {text!r}")
    return _CONSTANTS.get(text.lower(), str(value))
