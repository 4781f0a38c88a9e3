"""Names for the 68 iBUG landmarks. Right is the person's own: on the image's left, at x < 0."""

from enum import IntEnum


class Landmark(IntEnum):
    """A landmark's row in any ``(68, ...)`` array, such as `Fit.landmarks`.

    >>> int(Landmark.NOSE_TIP)
    30
    """

    RIGHT_TEMPLE = 0
    RIGHT_CHEEK = 1
    RIGHT_JAW_ANGLE = 3
    RIGHT_OF_CHIN = 7
    CHIN = 8
    LEFT_JAW_ANGLE = 13
    LEFT_CHEEK = 15
    LEFT_TEMPLE = 16
    RIGHT_BROW = 19
    LEFT_BROW = 24
    NASION = 27
    NOSE_BRIDGE = 28
    NOSE_DORSUM = 29
    NOSE_TIP = 30
    RIGHT_NOSTRIL = 31
    NOSE_BASE = 33
    LEFT_NOSTRIL = 35
    RIGHT_EYE_OUTER = 36
    RIGHT_UPPER_LID = 37
    RIGHT_EYE_INNER = 39
    RIGHT_LOWER_LID = 40
    LEFT_EYE_INNER = 42
    LEFT_UPPER_LID = 44
    LEFT_EYE_OUTER = 45
    LEFT_LOWER_LID = 47
    RIGHT_MOUTH_CORNER = 48
    UPPER_LIP = 51
    LEFT_MOUTH_CORNER = 54
    LOWER_LIP = 57
    UPPER_LIP_INNER = 62
    LOWER_LIP_INNER = 66


BROWS, FEATURES = slice(17, 27), slice(17, 68)
LEFT_BROW, LEFT_EYE, LEFT_LIP_LINE = range(22, 27), range(42, 48), range(62, 65)
"""Curves from the middle outward. The eye's goes along the upper lid, and back along the lower."""
RIGHT_LIDS, LEFT_LIDS = [37, 38, 40, 41], [43, 47, 44, 46]
"""The mean of each is the centre of an eye."""
