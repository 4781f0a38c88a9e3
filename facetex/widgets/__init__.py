"""The notebooks' toolkit: pictures, panels, the 3D viewer, and a report of what a run made."""

from facetex.widgets import controls, paint
from facetex.widgets.canvas import Brush, Click, Points, painted
from facetex.widgets.charts import Chart, Table
from facetex.widgets.files import Download, Upload
from facetex.widgets.panel import Panel
from facetex.widgets.picker import PhotoPicker
from facetex.widgets.pictures import Figure, Head, Picture
from facetex.widgets.report import Report, begin
from facetex.widgets.viewer import Viewer

__all__ = [
    "Brush",
    "Chart",
    "Click",
    "Download",
    "Figure",
    "Head",
    "Panel",
    "PhotoPicker",
    "Picture",
    "Points",
    "Report",
    "Table",
    "Upload",
    "Viewer",
    "begin",
    "controls",
    "paint",
    "painted",
]
