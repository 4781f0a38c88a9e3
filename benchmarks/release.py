"""An earlier release of facetex, to be timed in the same run."""

import io
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import ROOT, WORK, Unavailable

RELEASED = "7137b70"


@dataclass(frozen=True)
class Release:
    """A git revision, or a folder that holds the package."""

    source: str

    @property
    def name(self) -> str:
        """Its short commit, if git knows it."""
        here = Path(self.source)
        if not here.is_dir():
            return self.source
        try:
            known = (here / ".git").exists() and _git(here, "rev-parse", "--short", "HEAD")
        except Unavailable:
            known = False
        return known.decode().strip() if known else here.resolve().name

    def folder(self) -> Path:
        """What to put on Python's path. A revision is exported on first use."""
        if Path(self.source, "facetex", "__init__.py").is_file():
            return Path(self.source).resolve()
        commit = _git(ROOT, "rev-parse", "--verify", "--quiet", f"{self.source}^{{commit}}")
        folder = WORK / "releases" / commit.decode().strip()
        if not folder.is_dir():
            archive = _git(ROOT, "archive", "--format=zip", folder.name, "facetex")
            folder.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=folder.parent) as unfinished:
                zipfile.ZipFile(io.BytesIO(archive)).extractall(Path(unfinished, "all"))
                Path(unfinished, "all").rename(folder)
        return folder


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        return subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, check=True
        ).stdout
    except FileNotFoundError as error:
        raise Unavailable("git is not installed") from error
    except subprocess.CalledProcessError as error:
        raise Unavailable("that revision is not in this checkout") from error
