"""The rows of a folder run's ``report.csv``: one for each face, or for a photo that failed."""

from collections.abc import Iterator
from typing import Any

from facetex.tasks.result import Face

COLUMNS = (
    *("photo", "output", "face", "box_x", "box_y", "box_width", "box_height", "width_px"),
    *("yaw_degrees", "pitch_degrees", "roll_degrees", "method", "done", "warning", "error"),
)


def row(**values: Any) -> dict[str, Any]:
    """A row with every column, in order."""
    return dict.fromkeys(COLUMNS) | values


def face_rows(result: Face, **shared: Any) -> Iterator[dict[str, Any]]:
    """Where each face is in its photo, and what was done to it."""
    for rank, face in enumerate(result.people, 1):
        values = dict(zip(COLUMNS[3:7], map(round, face.box), strict=True))
        if face.textured:
            measures = map(round, (face.fit.width, *face.fit.pose))
            values |= zip(COLUMNS[7:11], measures, strict=True)
        yield row(**shared, **values, face=rank, method=face.method, done=_done(face))


def _done(face: Face) -> str:
    if face.frontal:
        return "made a head"
    if face.mask is None:
        return "enlarged to {1}×{0}".format(*face.picture.shape)
    x, y, width, height = map(round, face.box)
    share = face.mask[max(y, 0) : y + height, max(x, 0) : x + width].sum() / (width * height)
    replaced = f"replaced {share:.1%} of the box" if share else "replaced nothing"
    return replaced + "; removed noise" * bool(getattr(face, "noise", 0))
