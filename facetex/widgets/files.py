"""Photos in and results out: between the browser and the kernel, and nowhere else."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import traitlets
from anywidget import AnyWidget

from facetex.io.files import PathLike
from facetex.io.images import PHOTO_SUFFIXES, Photo, read_photo
from facetex.widgets.panel import Panel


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


class PhotoPicker(widgets.HBox):
    """An upload button and a box for a path. ``value`` is the `File` last chosen, or None."""

    value = traitlets.Instance(File, allow_none=True)

    def __init__(self, path: PathLike | None = None) -> None:
        self.upload = Upload()
        self.path = widgets.Text(placeholder="or type its path", continuous_update=False)
        super().__init__([self.upload, self.path])
        self.upload.observe(self._uploaded, "value")
        self.path.observe(self._typed, "value")
        if path is not None:
            self.path.value = str(path)

    def _uploaded(self, change: Any) -> None:
        self.path.unobserve(self._typed, "value")
        self.path.value = ""
        self.path.observe(self._typed, "value")
        self.value = change.new[0]

    def _typed(self, change: Any) -> None:
        path = change.new.strip().strip('"')  # "Copy as path" adds the quotes on Windows.
        self.value = File(path) if path else None


class Download(_Button):
    """A button on a panel that sends the browser the file that ``write(path)`` makes."""

    mode = traitlets.Unicode("download").tag(sync=True)

    def __init__(self, panel: Panel, label: str, name: str, write: Callable[[Path], Any]) -> None:
        super().__init__(label=label)
        self._panel, self._name, self._write = panel, name, write
        self.on_msg(self._send_file)
        panel.actions.append(self)

    def _send_file(self, *_: Any) -> None:
        with self._panel.holding(), tempfile.TemporaryDirectory() as folder:
            self._write(path := Path(folder, self._name))
            self.send({"name": self._name}, [path.read_bytes()])
