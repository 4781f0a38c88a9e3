"""A widget dies with its kernel, so each is followed by a still output that is saved in its place.

While the widget lives it hides the still; once it is gone, the still hides JupyterLab's complaint.
"""

import os
from html import escape
from uuid import uuid4

import ipywidgets as widgets
from IPython import get_ipython
from IPython.display import display

from facetex.widgets.pictures import Figure, data_url

_HIDE_THE_DEAD = (
    "<style>.jp-OutputArea:has(.facetex-still) .jp-OutputArea-output.lm-Panel:not(:has(*))"
    " { display: none; }</style>"
)


class Still:
    """Displays a ``widget``, if there is one. `show` then gives or replaces what is saved."""

    def __init__(self, widget: widgets.Widget | None = None) -> None:
        self._name, self._shown = f"facetex-{uuid4().hex}", False
        if widget is not None:
            hiding = widgets.HTML(f"<style>.{self._name} {{ display: none; }}</style>")
            box = widgets.VBox([widget, hiding], _dom_classes=["facetex-live"])
            display({**box._repr_mimebundle_(), "text/plain": ""}, raw=True)

    def show(self, saved: Figure | str) -> None:
        """Put a figure, or plain text, in the notebook."""
        html, output = escape(str(saved)), dict[str, object]({"text/plain": str(saved)})
        if isinstance(saved, Figure):
            html = f'<img src="{data_url(saved.image)}" alt="{html}">'
            output["image/png"] = saved._repr_png_()
        html = f'<div class="facetex-still {self._name}">{_HIDE_THE_DEAD}{html}</div>'
        display(output | {"text/html": html}, raw=True, display_id=self._name, update=self._shown)
        self._shown = True


def watched() -> bool:
    """Whether a person is at the other end. papermill takes no input; nor does Voilà."""
    kernel = getattr(get_ipython(), "kernel", None)
    request = kernel.get_parent().get("content", {}) if kernel else {}
    return bool(kernel) and (request.get("allow_stdin", True) or "VOILA_KERNEL_ID" in os.environ)
