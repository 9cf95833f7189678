"""The two steps of SGM that are not per-pixel formulas, and that each device therefore brings itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from ...depth.cells import Cells
from ...depth.device import Device
from .plan import Plan


class SgmDevice(Device, ABC):
    """A device that can match. Both methods set up working memory, and return a function to call on every frame."""

    @abstractmethod
    def searcher(self, cells: Cells, plan: Plan) -> Callable[[Any, Any], None]:
        """A function of the left and right images that fills `cells.found`."""

    @abstractmethod
    def despeckler(self, cells: Cells, most_cells: int, step_px: float) -> Callable[[], None]:
        """A function that rejects each island of up to `most_cells` filtered disparities that passed the checks."""
