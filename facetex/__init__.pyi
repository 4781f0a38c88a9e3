from .database.database import Database
from .datasets.build import build_database
from .datasets.load import load_database
from .datasets.portraits import portrait
from .errors import DataError, FacetexError, InputError, NoFaceError
from .evaluation.run import evaluate
from .head.fit import Fit
from .head.ibug import Landmark
from .imaging.resample import degrade
from .inference.belief import min_sum
from .inference.estimate import Estimate
from .inference.estimators import ESTIMATORS
from .io.images import read_image
from .tasks.complete import complete
from .tasks.reconstruct import reconstruct
from .tasks.restore import restore
from .tasks.result import Face
from .tasks.super_resolve import super_resolve

__all__ = [
    "ESTIMATORS",
    "DataError",
    "Database",
    "Estimate",
    "Face",
    "FacetexError",
    "Fit",
    "InputError",
    "Landmark",
    "NoFaceError",
    "build_database",
    "complete",
    "degrade",
    "evaluate",
    "load_database",
    "min_sum",
    "portrait",
    "read_image",
    "reconstruct",
    "restore",
    "super_resolve",
]
