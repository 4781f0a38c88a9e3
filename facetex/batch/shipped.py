"""The notebooks that come with facetex, and JupyterLab opened on them."""

import json
import logging
import os
from pathlib import Path

from facetex.io.files import PathLike, write_file

logger = logging.getLogger(__name__)

EDITION = 2
"""In each notebook's metadata. Raise both when older copies no longer run."""
_PACKAGE = Path(__file__).parents[1]
_INSTALLED = _PACKAGE / "notebooks"
_FOLDER = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.parent / "notebooks"


def shipped_notebooks() -> list[Path]:
    """The notebooks, in order: inside an installed package, or beside a checked-out one."""
    return sorted(_FOLDER.glob("*.ipynb"))


def working_folder(folder: PathLike | None = None) -> Path:
    """A folder with every notebook in it. Missing ones are copied; none is ever overwritten.

    The default is a checkout's own ``notebooks``, or else ``facetex-notebooks`` here.
    """
    if folder is None:
        folder = "facetex-notebooks" if _FOLDER == _INSTALLED else _FOLDER
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in shipped_notebooks():
        if not os.path.lexists(folder / notebook.name):
            write_file(folder / notebook.name, notebook.read_bytes())
        elif _outdated(folder / notebook.name):
            advice = "rename or delete it, and start again for the new one"
            logger.warning("%s is from an older facetex: %s", folder / notebook.name, advice)
    return folder


def _outdated(path: Path) -> bool:
    try:
        return (
            json.loads(path.read_bytes())["metadata"].get("facetex", {}).get("edition", 1) < EDITION
        )
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return False  # JupyterLab says what is wrong with it.


def lab(folder: PathLike | None = None, *, port: int | None = None, browser: bool = True) -> None:
    """Serve JupyterLab on the `working_folder`, on loopback with its token, until it is stopped."""
    from jupyterlab.labapp import LabApp

    options = [f"--ServerApp.root_dir={working_folder(folder)}", "--ServerApp.ip=127.0.0.1"]
    if port is not None:
        options.append(f"--ServerApp.port={port}")
    if not browser:
        options.append("--no-browser")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        options.append("--allow-root")
    LabApp.launch_instance(options)
