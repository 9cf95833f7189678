"""The one exception that the package raises for bad input."""


class StereoError(Exception):
    """Input that cannot give trustworthy depth. The message names the cause and the remedy."""
