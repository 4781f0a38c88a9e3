"""The one container for stored things: databases, fits and caches.

An archive is an uncompressed zip of ``header.json`` (kind, format version, metadata) and one
``.npy`` file an array, so `numpy.load` opens it too. It holds no pickle. Array data starts on a
64-byte boundary, which lets the reader map it into memory without a copy.
"""

import io
import json
import math
import mmap
import os
import struct
import sys
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from facetex.errors import DamagedError, DataError
from facetex.io.files import PathLike, atomic

_HEADER = "header.json"
_ALIGNMENT = 64
_MAPPED_FROM_BYTES = 1 << 20
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field
_ZIP64_FIELD_BYTES = 20
_PADDING_FIELD = struct.Struct("<HH")
_PADDING_ID = 0xD935
_DAMAGE = (zipfile.BadZipFile, struct.error, KeyError, TypeError, ValueError, NotImplementedError)


def write_archive(
    path: PathLike,
    kind: str,
    version: int,
    metadata: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
) -> None:
    """Store JSON-serialisable `metadata` and `arrays` atomically. Equal content, equal bytes."""
    header = {"kind": kind, "version": version, "arrays": sorted(arrays), "metadata": {**metadata}}
    with atomic(path) as temporary, temporary.open("wb") as file:  # noqa: SIM117
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, indent=1))
            for name, array in arrays.items():
                entry = _aligned_entry(f"{name}.npy", file.tell())
                with archive.open(entry, "w", force_zip64=True) as member:
                    npy.write_array(member, np.asarray(array, order="C"), (1, 0), False)


def read_archive(
    path: PathLike, kind: str, newest_version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The metadata and the read-only arrays of an archive, after checking every checksum.

    An archive of a megabyte or more is memory-mapped, except on Windows, where a mapped file
    cannot be replaced.
    """
    try:
        with open(path, "rb") as file:
            return _read(file, path, kind, newest_version)
    except OSError as error:
        raise DataError(f"{path}: cannot read the {kind}: {error.strerror}") from error
    except _DAMAGE as error:
        raise DamagedError(f"{path}: damaged, truncated or not a facetex {kind}") from error


def _aligned_entry(name: str, offset: int) -> zipfile.ZipInfo:
    """A zip entry at `offset`, padded so that its content (and so an array's data) is aligned."""
    fixed = _LOCAL_HEADER.size + len(name.encode()) + _PADDING_FIELD.size + _ZIP64_FIELD_BYTES
    padding = -(offset + fixed) % _ALIGNMENT
    entry = zipfile.ZipInfo(name)
    entry.extra = _PADDING_FIELD.pack(_PADDING_ID, padding) + bytes(padding)
    return entry


def _read(
    file: BinaryIO, path: PathLike, kind: str, newest_version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if os.fstat(file.fileno()).st_size >= _MAPPED_FROM_BYTES and sys.platform != "win32":
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    else:
        content = memoryview(file.read())
    with zipfile.ZipFile(file) as archive:
        entries = {entry.filename: entry for entry in archive.infolist()}
    header = json.loads(bytes(_member(content, entries.pop(_HEADER))))
    if header["kind"] != kind:
        raise DataError(f"{path}: holds a facetex {header['kind']}, not a {kind}")
    if header["version"] > newest_version:
        raise DataError(
            f"{path}: this {kind} has the newer format {header['version']}, and this facetex "
            f"reads up to {newest_version}; upgrade facetex"
        )
    arrays = {
        name.removesuffix(".npy"): _array(_member(content, entry))
        for name, entry in entries.items()
    }
    if sorted(arrays) != header["arrays"]:
        raise zipfile.BadZipFile("the directory does not list the arrays")
    return header["metadata"], arrays


def _member(content: memoryview, entry: zipfile.ZipInfo) -> memoryview:
    lengths = _LOCAL_HEADER.unpack_from(content, entry.header_offset)
    start = entry.header_offset + _LOCAL_HEADER.size + sum(lengths)
    member = content[start : start + entry.file_size]
    if zlib.crc32(member) != entry.CRC:
        raise zipfile.BadZipFile(f"wrong checksum for {entry.filename}")
    return member


def _array(member: memoryview) -> np.ndarray:
    stream = io.BytesIO(member[: 1 << 12])
    npy.read_magic(stream)
    shape, fortran, dtype = npy.read_array_header_1_0(stream)
    flat = np.frombuffer(member, dtype, math.prod(shape), stream.tell())
    return flat.reshape(shape, order="F" if fortran else "C")
