"""Three optimisers that pass messages between neighbours. They differ only in which messages a pixel hears."""

from typing import Any

import numpy as np

from ...compiling import kernel
from ...depth.lanes import formula, minimum, put
from ...settings import MAX_DISPARITY_RANGE
from ..cpu.device import Cpu
from ..cpu.vectors import LANES, add_saturating, least, load, span, subtract_saturating
from .costs import NEVER
from .curves import DISTANCES, cheapest
from .energy import LARGEST_STEP, Problem, Solution
from .volume import in_shares

_RIGHTWARD, _LEFTWARD, _DOWNWARD, _UPWARD = range(4)
_ROUNDS = 3


@formula
def _send(problem: Problem, messages: Any, way: int, loopy: bool, pixels: Any, weight: Any, line: Any) -> None:
    """Tell a neighbour, for each of its labels, the least that the sender and all behind it would then pay."""
    size, lanes = len(problem.costs), problem.lanes
    source, target, across = pixels[0] * lanes, pixels[1] * lanes, (way & 2 ^ 2) * size
    lowest = load(line, span(0))
    for lane in range(0, lanes, LANES):
        at = span(source + lane)
        belief = add_saturating(load(problem.costs, at), load(messages, at + way * size))
        if loopy:
            belief = add_saturating(belief, load(messages, at + across) + load(messages, at + (across + size)))
        put(line, span(LANES + lane), belief)
        lowest = minimum(lowest, belief)
    floor = least(lowest)
    for lane in range(0, lanes, LANES):
        at = span(LANES + lane)
        best = load(line, at)
        for step in range(1, LARGEST_STEP):
            best = minimum(best, add_saturating(minimum(load(line, at - step), load(line, at + step)), step * weight))
        message = minimum(subtract_saturating(best, floor), LARGEST_STEP * weight)
        put(messages, span(way * size + target + lane), message)


@kernel
def _sweep(problem: Problem, messages: Any, way: int, loopy: bool, begin: int, end: int) -> None:
    """Pass messages one way along some rows, or some columns."""
    line, width = np.full(problem.lanes + 2 * LANES, NEVER, np.uint16), problem.width
    along_rows = way < _DOWNWARD
    weights, stride = (problem.to_left, 1) if along_rows else (problem.to_above, width)
    rows = range(begin, end) if along_rows else range(1, problem.height)
    for y in rows:
        for x in range(1, width) if along_rows else range(begin, end):
            later = y * width + x
            if way == _LEFTWARD:
                later += width - 2 * x
            if way == _UPWARD:
                later += (problem.height - 2 * y) * width
            pixels = (later, later - stride) if way & 1 else (later - stride, later)
            _send(problem, messages, way, loopy, pixels, load(weights, later), line)


@kernel(_nrt=False)
def _add_up(costs: Any, messages: Any, lanes: int, begin: int, end: int) -> None:
    """Replace the first way's messages by the totals."""
    for start in range(begin * lanes, end * lanes, LANES):
        total = load(costs, span(start))
        for way in range(0, len(messages), len(costs)):
            total = add_saturating(total, load(messages, span(way + start)))
        put(messages, span(start), total)


@kernel
def _trace_back(problem: Problem, messages: Any, labels: Any, begin: int, end: int) -> None:
    """From each row's right end, take the best label given the one just taken. That breaks ties consistently."""
    line = np.empty(problem.lanes, np.uint16)
    for y in range(begin, end):
        label = weight = np.int64(0)
        for x in range(problem.width - 1, -1, -1):
            pixel = y * problem.width + x
            for lane in range(0, problem.lanes, LANES):
                at = span(pixel * problem.lanes + lane)
                step = minimum(load(DISTANCES, span(MAX_DISPARITY_RANGE - label + lane)), LARGEST_STEP)
                put(line, span(lane), add_saturating(load(problem.costs, at), load(messages, at) + step * weight))
            label, weight = cheapest(line, 0, problem.lanes), np.int64(load(problem.to_left, pixel))
            labels[y, x] = label


def _pass(device: Cpu, problem: Problem, messages: np.ndarray, rounds: int) -> None:
    """Fill a volume of `messages` for each way. Only several rounds let the ways mix."""
    messages.fill(0)
    for way in list(range(len(messages) // len(problem.costs))) * rounds:
        count = problem.height if way < _DOWNWARD else problem.width
        in_shares(device, count, _sweep, problem, messages, way, rounds > 1)


def _totals(device: Cpu, problem: Problem, messages: np.ndarray) -> np.ndarray:
    in_shares(device, problem.height * problem.width, _add_up, problem.costs, messages, problem.lanes)
    return messages[: len(problem.costs)]


def scanline(device: Cpu, problem: Problem, messages: np.ndarray) -> Solution:
    """Dynamic programming: the exact optimum of each row on its own. `messages` has room for two volumes."""
    labels = np.empty((problem.height, problem.width), np.uint16)
    _pass(device, problem, messages, 1)
    in_shares(device, problem.height, _trace_back, problem, messages, labels)
    return Solution(_totals(device, problem, messages), labels)


def semi_global(device: Cpu, problem: Problem, messages: np.ndarray) -> Solution:
    """Each pixel hears its own row and its own column. `messages` has room for four volumes."""
    _pass(device, problem, messages, 1)
    return Solution(_totals(device, problem, messages))


def belief_propagation(device: Cpu, problem: Problem, messages: np.ndarray) -> Solution:
    """Loopy min-sum belief propagation, in sweeps that carry news across the whole image. Also four volumes."""
    _pass(device, problem, messages, _ROUNDS)
    return Solution(_totals(device, problem, messages))
