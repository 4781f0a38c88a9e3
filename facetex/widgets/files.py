"""Photos in and results out, between the browser and the kernel alone; and the source data."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import traitlets
from anywidget import AnyWidget

from facetex.errors import FacetexError
from facetex.io import sources
from facetex.io.images import PHOTO_SUFFIXES, Photo, read_photo
from facetex.widgets.panel import Panel, described

MEGABYTES = {"models": 4, "ict": 130, "london": 134}


@dataclass(frozen=True, eq=False)
class File:
    """A photo that a user chose: its ``name``, and its ``content`` unless that name is its path."""

    name: str
    content: bytearray | None = field(default=None, repr=False)

    def read(self) -> Photo:
        """The photo."""
        if self.content is None:
            return read_photo(Path(self.name).expanduser())
        return read_photo(self.content, name=self.name)


class _Button(AnyWidget):
    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    label = traitlets.Unicode().tag(sync=True)


class Upload(_Button):
    """A control whose ``value`` is the tuple of each `File` last chosen, of any size."""

    mode = traitlets.Unicode("upload").tag(sync=True)
    accept = traitlets.Unicode(",".join(sorted(PHOTO_SUFFIXES))).tag(sync=True)
    multiple = traitlets.Bool(False).tag(sync=True)
    value = traitlets.Tuple()

    def __init__(self, label: str = "Upload a photo", **traits: Any) -> None:
        super().__init__(label=label, **traits)
        self._arriving: list[tuple[str, bytearray]] = []
        self.on_msg(self._receive)

    def _receive(self, _: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
        if "names" in message:
            self._arriving = [(name, bytearray()) for name in message["names"]]
        elif "index" in message:
            self._arriving[message["index"]][1].extend(buffers[0])
        else:
            self.value = tuple(File(*parts) for parts in self._arriving)


class Download(_Button):
    """A button on a panel that sends the browser the file that ``write(path)`` makes."""

    mode = traitlets.Unicode("download").tag(sync=True)

    def __init__(self, panel: Panel, label: str, name: str, write: Callable[[Path], Any]) -> None:
        super().__init__(label=label)
        self._panel, self._name, self._write = panel, name, write
        self.on_msg(self._send_file)
        panel.actions.append(self)

    def _send_file(self, *_: Any) -> None:
        try:
            with tempfile.TemporaryDirectory() as folder:
                self._write(path := Path(folder, self._name))
                self.send({"name": self._name}, [path.read_bytes()])
        except Exception as error:
            self._panel.report(error)


class Fetch(widgets.VBox):
    """A button that downloads those ``groups`` of source data that are missing, with progress.

    It calls ``then`` afterwards, and shows the text that this returns.
    """

    def __init__(self, what: str, groups: list[str], then: Callable[[], str]) -> None:
        missing = [group for group in groups if not sources.at_hand(group)]
        label = f"Download {what} (about {sum(MEGABYTES[group] for group in missing)} MB)"
        self.button = widgets.Button(description=label, layout={"width": "max-content"})
        self.progress, self.outcome = widgets.Output(), widgets.HTML()
        super().__init__([self.button, self.progress, self.outcome] if missing else [])
        self.button.on_click(lambda _: self._fetch(missing, then))

    def _fetch(self, groups: list[str], then: Callable[[], str]) -> None:
        self.button.disabled, self.outcome.value = True, "Downloading…"
        with self.progress:
            try:
                for group in groups:
                    sources.locate(group)
                self.outcome.value, self.children = escape(then()), [self.outcome]
            except (FacetexError, OSError) as error:
                self.outcome.value, self.button.disabled = escape(described(error)), False
        self.progress.clear_output()
