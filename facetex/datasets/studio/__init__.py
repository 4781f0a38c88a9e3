"""The embedded data set: a sculpted head model, and people generated from a seed."""

from facetex.datasets.studio.head import studio_head
from facetex.datasets.studio.subject import LAMPS, LIGHTINGS, StudioSubject, studio_subject

__all__ = [
    "LAMPS",
    "LIGHTINGS",
    "SUBJECTS",
    "VERSION",
    "StudioSubject",
    "studio_head",
    "studio_subject",
]

SUBJECTS = tuple(f"{number:03d}" for number in range(1, 36))

VERSION = 5
"""Part of the key of whatever is cached from the studio: raise it when the output changes."""
