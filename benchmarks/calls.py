"""A script that times calls of whichever facetex is on Python's path, old or new.

Its argument is a JSON file with a list of calls: a task, a photo, options and an output. It puts in
their place each call's seconds and whether it replaced any pixel; or null, if it found no face.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import facetex as ft
from facetex.errors import NoFaceError


def timed(task: str, photo: str, options: dict[str, Any], output: str) -> tuple[float, bool] | None:
    start = time.perf_counter()
    try:
        face = getattr(ft, task)(photo, database, **options)
    except NoFaceError:
        return None
    face.save(output)
    return time.perf_counter() - start, face.mask is not None and bool(face.mask.any())


if __name__ == "__main__":
    database, listing = ft.load_database("london"), Path(sys.argv[1])
    listing.write_text(json.dumps([timed(*call) for call in json.loads(listing.read_text())]))
