"""The ``facetex`` command: a thin skin over the package's functions."""

import gc
import io
import logging
import sys
import warnings
from collections.abc import Sequence

from facetex.cli.parser import build_parser
from facetex.errors import FacetexError


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A failure is one line on standard error."""
    options = vars(build_parser().parse_args(argv))
    from facetex.cli.commands import COMMANDS  # after parsing, so that --help is immediate

    if isinstance(sys.stdout, io.TextIOWrapper):  # any file name prints, in any locale
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", "Image size")  # Pillow's, just before our own refusal.
    logger, handler = logging.getLogger("facetex"), logging.StreamHandler()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        COMMANDS[options.pop("command")](**options)
    except FacetexError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail("out of memory")
    except KeyboardInterrupt:
        return _fail("interrupted", status=130)
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
    return 0


def start() -> int:
    """`main` as a whole process, whose many imported objects are not worth collecting."""
    gc.set_threshold(200_000)
    warnings.filterwarnings("ignore", module="PIL")  # The decoders' remarks on a file's metadata
    logging.getLogger("tifffile").disabled = True
    status = main()
    gc.freeze()
    return status


def _fail(message: str, status: int = 1) -> int:
    print("facetex:", *message.splitlines(), file=sys.stderr)
    return status
