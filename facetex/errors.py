"""The errors that facetex raises on purpose. Each message is one line that a user can act on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from numbers import Integral


class FacetexError(Exception):
    """Base class: the command line prints these without a traceback."""


class InputError(FacetexError, ValueError):
    """A file, array or parameter that cannot be used."""


class NoFaceError(FacetexError):
    """No face was found, or too little of one to fit."""


class DataError(FacetexError):
    """Source data or a stored file is missing, damaged or of the wrong kind."""


class DamagedError(DataError):
    """A stored file is truncated, fails its checksums, or was not written by facetex."""


def check_whole(name: str, value: object, least: int, most: int | None = None) -> None:
    """Refuse an option that is not a whole number within these bounds."""
    if not isinstance(value, Integral) or value < least or (most is not None and int(value) > most):
        bounds = f"from {least}" if most is None else f"from {least} to {most}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}")


def quiet_opencv() -> None:
    """Let OpenCV print its errors only."""
    import cv2

    getattr(cv2.utils, "logging", cv2).setLogLevel(2)  # OpenCV 4.12 has it at the top


@contextmanager
def logged_warnings() -> Iterator[list[logging.LogRecord]]:
    """The warnings that facetex logs meanwhile."""
    logger, handler = logging.getLogger("facetex"), BufferingHandler(1 << 30)
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)


@contextmanager
def opencv_memory_errors() -> Iterator[None]:
    """Raise OpenCV's failures to allocate as `MemoryError`, like everybody else's."""
    import cv2

    try:
        yield
    except cv2.error as error:
        if error.code == cv2.Error.StsNoMem or "bad_alloc" in str(error):
            raise MemoryError from error
        raise
