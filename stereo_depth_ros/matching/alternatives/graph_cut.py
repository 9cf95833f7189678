"""Alpha-expansion: offer each label in turn, and let a minimum cut decide which pixels take it."""

from typing import Any

import numpy as np
from ortools.graph.python.max_flow import SimpleMaxFlow

from ...compiling import kernel
from ...depth.lanes import formula
from ..cpu.device import Cpu
from .energy import LARGEST_STEP, Problem, Solution
from .messages import semi_global

_ROUNDS = 2
_SOURCE, _SINK = 0, 1  # pixels on the source's side of the cut take the label


@formula
def _neighbour(problem: Problem, pixel: int, side: int) -> tuple[int, Any]:
    """The pixel on one of four sides, and the weight between the two: 0 at the image's edge."""
    weights, stride = (problem.to_left, 1) if side < 2 else (problem.to_above, problem.width)
    if side & 1:
        return pixel + stride, np.int64(weights[pixel + stride]) if pixel + stride < len(weights) else 0
    return pixel - stride, np.int64(weights[pixel])


@formula
def _step(a: int, b: int) -> int:
    return min(abs(a - b), LARGEST_STEP)


@formula
def _extra_cost(problem: Problem, labels: Any, alpha: int, pixel: int) -> np.int64:
    curve = pixel * problem.lanes
    return np.int64(problem.costs[curve + alpha]) - np.int64(problem.costs[curve + labels[pixel]])


@kernel
def _undecided(problem: Problem, labels: Any, alpha: int, offered: Any) -> Any:
    """Which of the `offered` pixels may gain by `alpha`. Leaving out the others shrinks the graph at no loss.

    A pixel is ruled out if it gains nothing even when all of its undecided neighbours switch with it.
    """
    undecided, waiting = offered & (labels != alpha), np.empty(4 * len(labels) + 1, np.int32)
    for first in np.flatnonzero(undecided):
        waiting[0], count = first, 1
        while count:
            count -= 1
            pixel = waiting[count]
            if not undecided[pixel]:
                continue
            change, own = _extra_cost(problem, labels, alpha, pixel), labels[pixel]
            for side in range(4):
                other, weight = _neighbour(problem, pixel, side)
                if weight:
                    theirs = alpha if undecided[other] else labels[other]
                    change += weight * (_step(alpha, theirs) - _step(own, theirs))
            if change >= 0:
                undecided[pixel] = False
                for side in range(4):
                    other, weight = _neighbour(problem, pixel, side)
                    if weight and other < first and undecided[other]:
                        waiting[count], count = other, count + 1
    return undecided


@kernel
def _arcs(problem: Problem, labels: Any, alpha: int, pixels: Any) -> Any:
    """The tail, head and capacity of each arc, such that a cut costs twice its move's energy, plus a constant."""
    nodes, arcs, count = np.zeros(len(labels), np.int64), np.empty((5 * len(pixels), 3), np.int32), 0
    for number, pixel in enumerate(pixels):
        nodes[pixel] = 2 + number
    for pixel in pixels:
        twice, own = 2 * _extra_cost(problem, labels, alpha, pixel), labels[pixel]
        for side in range(4):
            other, weight = _neighbour(problem, pixel, side)
            if not weight:
                continue
            now, alone, left_behind = _step(own, labels[other]), _step(alpha, labels[other]), _step(own, alpha)
            if nodes[other]:
                twice += weight * (alone - left_behind - now)
                arcs[count], count = (nodes[pixel], nodes[other], weight * (alone + left_behind - now)), count + 1
            else:
                twice += 2 * weight * (alone - now)
        arcs[count, 0], arcs[count, 1] = (nodes[pixel], _SINK) if twice > 0 else (_SOURCE, nodes[pixel])
        arcs[count, 2], count = abs(twice), count + 1
    return arcs[:count]


def expand(problem: Problem, labels: np.ndarray, alpha: int, offered: np.ndarray) -> None:
    """Make the best of all moves in which some of the `offered` pixels switch to `alpha`. Both arrays are flat."""
    pixels = np.flatnonzero(_undecided(problem, labels, alpha, offered))
    network = SimpleMaxFlow()
    network.add_arc_with_capacity(_SOURCE, _SINK, 0)  # so that both exist
    network.add_arcs_with_capacity(*_arcs(problem, labels, alpha, pixels).T)
    network.solve(_SOURCE, _SINK)
    nodes = np.array(network.get_source_side_min_cut())
    labels[pixels[nodes[nodes > _SINK] - 2]] = alpha


def graph_cut(device: Cpu, problem: Problem, messages: np.ndarray) -> Solution:
    """Start from the semi-global labels, and offer a pixel only the labels that two neighbours could win it for.

    Offering all would take seven times as long, for an energy that is less than 1% lower.
    """
    totals = semi_global(device, problem, messages).totals
    curves = totals.reshape(-1, problem.lanes)
    labels = curves.argmin(1)
    limits = curves.min(1) + LARGEST_STEP * (problem.to_left + problem.to_above).astype(np.int32)
    for alpha in list(range(problem.labels)) * _ROUNDS:
        expand(problem, labels, alpha, curves[:, alpha] <= limits)
    return Solution(totals, labels.reshape(problem.height, problem.width))
