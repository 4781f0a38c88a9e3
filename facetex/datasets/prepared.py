"""What every solve derives from a head model, kept in the cache so that a command starts sooner."""

import hashlib
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from facetex.database.database import Layout
from facetex.errors import FacetexError
from facetex.head.fit import residual_basis
from facetex.head.tables import LandmarkTable, landmark_table
from facetex.inference.prior import Lattice, lattice
from facetex.io.archive import read_archive, write_archive
from facetex.io.cache import built
from facetex.mesh.segmentation import Patches

KIND, VERSION = "head's tables", 1
"""The version is part of the file's name: raise it when the code gives other tables."""
_MAKERS: dict[str, Any] = {kind.__name__: kind for kind in (LandmarkTable, Lattice, Patches)} | {
    "list": lambda *items: list(items),
    "csr_array": lambda data, indices, indptr, *shape: sparse.csr_array(
        (data, indices, indptr), shape
    ),
}


def prepare(layout: Layout) -> None:
    """Fill the cached properties of a layout that was just opened, and those of its model.

    Without a cache to write to, or with a head that cannot be segmented, they stay lazy.
    """
    model, owners = layout.model, (layout, layout.model)
    digest = hashlib.sha256(model.fingerprint.encode())
    for array in model.rest, model.face, model.mirror, model.anchors:
        digest.update(array.tobytes())

    def build(path: Path) -> None:
        known, arrays = [set(vars(owner)) for owner in owners], dict[str, np.ndarray]()
        _ = layout.feathering, lattice(model), residual_basis(model)
        _ = [landmark_table(model, count) for count in (5, 68, 478)]
        tables = [
            {name: _packed(value, arrays) for name, value in vars(owner).items() if name not in old}
            for owner, old in zip(owners, known, strict=True)
        ]
        write_archive(path, KIND, 1, {"tables": tables}, arrays)

    def read(path: Path) -> None:
        metadata, arrays = read_archive(path, KIND, 1)
        for owner, tables in zip(owners, metadata["tables"], strict=True):
            vars(owner).update({name: _unpacked(each, arrays) for name, each in tables.items()})

    with suppress(OSError, FacetexError):
        built(f"head-{VERSION}-{digest.hexdigest()[:16]}.tables", build, read)


def _packed(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """As JSON: a number; the name under which an array is added; or a type's name and its parts."""
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = value
        return name
    if isinstance(value, sparse.csr_array):
        parts = [value.data, value.indices, value.indptr, *value.shape]
    elif is_dataclass(value):
        parts = [getattr(value, field.name) for field in fields(value)]
    elif not isinstance(parts := value, list):
        return value
    return [type(value).__name__, *(_packed(part, arrays) for part in parts)]


def _unpacked(packed: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(packed, list):
        return _MAKERS[packed[0]](*(_unpacked(part, arrays) for part in packed[1:]))
    # Numba would compile its kernels again for read-only arrays.
    return arrays[packed].copy() if isinstance(packed, str) else packed
