"""What one pair of images is good for."""

from enum import Enum


class Verdict(str, Enum):
    """The finding on one pair. Only a GOOD pair enters the drift estimate."""

    GOOD = "good"
    FEATURELESS = "featureless"
    UNCONFIRMED = "unconfirmed"
    MISALIGNED = "misaligned"
    SWAPPED = "swapped"
    IDENTICAL = "identical"
    DIFFERENT_MOMENTS = "different moments"

    def __str__(self) -> str:
        return str(self.value)

    @property
    def bad(self) -> bool:
        """Whether depth from this pair would be false, rather than merely sparse."""
        return self in (Verdict.MISALIGNED, Verdict.SWAPPED, Verdict.IDENTICAL, Verdict.DIFFERENT_MOMENTS)

    @property
    def message(self) -> str:
        """The cause and the remedy."""
        return _MESSAGES[self]


_MESSAGES = {
    Verdict.GOOD: "The images form a stereo pair.",
    Verdict.FEATURELESS: (
        "Too few distinct features: the view is dark, blank, blurred or repetitive, or textured only in one part. "
        "Show both cameras a lit, textured scene."
    ),
    Verdict.UNCONFIRMED: (
        "The alignment changed suddenly: a knock, or images from different moments. The next pairs will tell."
    ),
    Verdict.MISALIGNED: "The rectified images do not line up. Run the drift monitor, or recalibrate.",
    Verdict.SWAPPED: "The cameras are swapped: disparities are negative. Set swap_cameras, or exchange the two images.",
    Verdict.IDENTICAL: (
        "The left and right images are identical: nothing shows any disparity. "
        "Check that each input comes from its own camera."
    ),
    Verdict.DIFFERENT_MOMENTS: (
        "The images come from different moments: no steady turn of up to 3 degrees lines them up. "
        "Check the cameras' synchronisation and the pairing; if both are right, recalibrate."
    ),
}
