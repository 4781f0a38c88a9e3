"""The errors that facetex raises on purpose. Each message is one line that a user can act on."""


class FacetexError(Exception):
    """Base class: the command line prints these without a traceback."""


class InputError(FacetexError, ValueError):
    """A file, array or parameter that cannot be used."""


class NoFaceError(FacetexError):
    """No face was found, or too little of one to fit."""


class DataError(FacetexError):
    """Source data or a stored file is missing, damaged or of the wrong kind."""
