"""Parameter grids in YAML or JSON."""

import itertools
import math
from typing import Any

import yaml

from facetex.batch.notebooks import Typed
from facetex.errors import InputError
from facetex.io.files import PathLike, read_text

MAX_RUNS = 100_000


def read_grid(path: PathLike) -> list[dict[str, Any]]:
    """Every combination of the values listed under each name. A list of grids is their union.

    YAML's own guesses at types are not used: they would read the subject 010 as the number 8.
    """
    try:
        root = yaml.compose(read_text(path).expandtabs(4), yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1}" if mark else "the file"
        raise InputError(f"{path}: {where} is not valid YAML or JSON") from error
    nodes = root.value if isinstance(root, yaml.SequenceNode) else [root]
    if not nodes or not all(isinstance(node, yaml.MappingNode) for node in nodes):
        raise InputError(f"{path}: a grid is YAML or JSON, with lines such as `factor: [4, 8]`")
    grids = [_axes(node, path) for node in nodes]
    count = sum(math.prod(map(len, axes.values())) for axes in grids)
    if count > MAX_RUNS:
        raise InputError(f"{path}: {count:,} runs is over the limit of {MAX_RUNS:,}")
    return [
        dict(zip(axes, values, strict=True))
        for axes in grids
        for values in itertools.product(*axes.values())
    ]


def _axes(grid: yaml.MappingNode, path: PathLike) -> dict[str, list[Any]]:
    axes: dict[str, list[Any]] = {}
    for key, node in grid.value:
        name, values = str(key.value), _value(node, path)
        if name in axes or values == []:
            problem = "is given twice" if name in axes else "has no values"
            raise InputError(f"{path}: line {key.start_mark.line + 1}: {name} {problem}")
        axes[name] = values if isinstance(values, list) else [values]
    return axes


def _value(node: yaml.Node, path: PathLike) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, path) for item in node.value]
    if not isinstance(node, yaml.ScalarNode) or not (node.style or node.value):
        raise InputError(f"{path}: line {node.start_mark.line + 1} needs a value or a list")
    return node.value if node.style else Typed(node.value)
