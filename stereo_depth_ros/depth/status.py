"""Why a pixel has no depth."""

from enum import IntEnum


class Status(IntEnum):
    """The values of `DepthFrame.status`. Depth is finite exactly where it is VALID."""

    VALID = 0
    OUT_OF_VIEW = 1
    OCCLUDED = 2
    NO_TEXTURE = 3
    AMBIGUOUS = 4
    SPECKLE = 5
    TOO_CLOSE = 6
    LOW_CONFIDENCE = 7
    MASKED = 8
    TOO_FAR = 9
    IMPRECISE = 10
    AT_INFINITY = 11

    @property
    def label(self) -> str:
        """The name as people read it, such as "too close"."""
        return self.name.lower().replace("_", " ")
