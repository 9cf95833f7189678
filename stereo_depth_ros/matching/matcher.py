"""What every matching method offers."""

from typing import Any, Protocol

from ..depth.pixels import Match


class Matcher(Protocol):
    """A method that has been set up for one image shape and search range."""

    def match(self, left: Any, right: Any) -> Match:
        """New images of disparity, confidence, sigma and doubt, from a rectified 8-bit pair with horizontal shifts."""
