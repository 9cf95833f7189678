"""The fitted weights of each preset's three networks."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

FILE = Path(__file__).with_name("coefficients.json")


class Coefficients(NamedTuple):
    """Flat float32 weights, laid out as `depth.network.evaluate` reads them."""

    trust: np.ndarray  # from a cell's own evidence, for the filters
    rating: np.ndarray  # from that and its surroundings
    review: np.ndarray  # from the rating and the sure cells around: the published confidence and sigma


@cache
def shipped(preset: str) -> Coefficients:
    """The coefficients that come with the package."""
    stored = json.loads(FILE.read_text(encoding="utf-8"))[preset]
    return Coefficients(*(np.array(stored[name], np.float32) for name in Coefficients._fields))
