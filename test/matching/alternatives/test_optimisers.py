from importlib import import_module
from itertools import product

import numpy as np
import pytest

from stereo_depth_ros.matching.alternatives.costs import NEVER, lane_count
from stereo_depth_ros.matching.alternatives.energy import LARGEST_STEP, Problem
from stereo_depth_ros.matching.alternatives.messages import belief_propagation, scanline, semi_global
from stereo_depth_ros.matching.cpu.device import Cpu


@pytest.fixture
def cuts():
    pytest.importorskip("ortools")
    return import_module("stereo_depth_ros.matching.alternatives.graph_cut")


def random_problem(seed, shape, labels, dearest=60, weight=12):
    rng = np.random.default_rng(seed)
    costs = np.full((*shape, lane_count(labels)), NEVER, np.uint16)
    costs[..., :labels] = rng.integers(0, dearest, (*shape, labels))
    return Problem.of(costs.ravel(), rng.integers(0, 30, shape, np.uint8), weight, labels)


def images(problem):
    shape = problem.height, problem.width
    costs = problem.costs.reshape(*shape, -1)[..., : problem.labels].astype(int)
    return costs, problem.to_left.reshape(shape).astype(int), problem.to_above.reshape(shape).astype(int)


def energy(problem, labels):
    """Of one labelling, or of a stack of them."""
    costs, to_left, to_above = images(problem)
    across, down = (np.minimum(abs(np.diff(labels.astype(int), axis=axis)), LARGEST_STEP) for axis in (-1, -2))
    terms = costs[(*np.indices(costs.shape[:2]), labels)], across * to_left[:, 1:], down * to_above[1:]
    return sum(term.sum((-1, -2)) for term in terms)


def solve(optimiser, problem, ways=4, threads=2):
    totals, labels = optimiser(Cpu(threads), problem, np.full(ways * len(problem.costs), 7, np.uint16))
    totals = totals.reshape(problem.height, problem.width, -1)
    return totals[..., : problem.labels], totals.argmin(2) if labels is None else labels


def slow_totals(problem, rounds):
    costs, to_left, to_above = images(problem)
    steps = np.minimum(abs(np.subtract.outer(*[np.arange(problem.labels)] * 2)), LARGEST_STEP)
    messages = np.zeros((4, *costs.shape), int)
    for way, (dy, dx) in list(enumerate([(0, 1), (0, -1), (1, 0), (-1, 0)])) * rounds:
        heard = [way] if rounds == 1 else [other for other in range(4) if other != way ^ 1]
        for y, x in list(np.ndindex(costs.shape[:2]))[:: dy + dx]:
            if 0 <= y + dy < problem.height and 0 <= x + dx < problem.width:
                weight = (to_left if dx else to_above)[max(y, y + dy), max(x, x + dx)]
                belief = costs[y, x] + messages[heard, y, x].sum(0)
                messages[way, y + dy, x + dx] = (belief + weight * steps).min(1) - belief.min()
    return costs + messages.sum(0)


@pytest.mark.parametrize(("optimiser", "rounds"), [(semi_global, 1), (belief_propagation, 3)])
@pytest.mark.parametrize(("shape", "labels"), [((5, 8), 16), ((6, 3), 64), ((1, 1), 48)])
def test_messages_equal_their_definition(optimiser, rounds, shape, labels):
    problem = random_problem(0, shape, labels)
    np.testing.assert_array_equal(solve(optimiser, problem)[0], slow_totals(problem, rounds))


@pytest.mark.parametrize("seed", range(20))
def test_scanline_finds_the_exact_optimum(seed):
    problem = random_problem(seed, (1, 5), 8, dearest=(4, 60)[seed % 2], weight=(2, 12)[seed % 2])  # with ties too
    every_labelling = np.indices((8,) * 5).reshape(5, -1).T[:, None]
    assert energy(problem, solve(scanline, problem, 2)[1]) == energy(problem, every_labelling).min()


def test_scanline_solves_each_row_alone():
    problem = random_problem(0, (5, 40), 48)
    totals, labels = solve(scanline, problem, 2)
    alone = problem._replace(to_above=0 * problem.to_above)
    np.testing.assert_array_equal(totals, slow_totals(alone, 1))
    np.testing.assert_array_equal(np.take_along_axis(totals, labels[..., None], 2)[..., 0], totals.min(2))


@pytest.mark.parametrize("seed", range(5))
def test_belief_propagation_ends_below_block(seed):
    problem = random_problem(seed, (20, 30), 16)
    block = images(problem)[0].argmin(2)
    assert energy(problem, solve(belief_propagation, problem)[1]) < 0.9 * energy(problem, block)


@pytest.mark.parametrize("seed", range(5))
def test_graph_cut_ends_below_block_and_below_its_start(cuts, seed):
    problem = random_problem(seed, (20, 30), 16)
    reached = energy(problem, solve(cuts.graph_cut, problem)[1])
    assert reached < 0.9 * energy(problem, images(problem)[0].argmin(2))
    assert reached < energy(problem, solve(semi_global, problem)[1])


@pytest.mark.parametrize("seed", range(40))
def test_an_expansion_is_the_best_of_all_moves(cuts, seed):
    rng, problem = np.random.default_rng(seed), random_problem(seed, (3, 4), 9)
    labels, alpha, offered = rng.integers(0, 9, 12), int(rng.integers(9)), rng.random(12) < (0.7, 1)[seed % 2]
    moves = np.where(np.array(list(product((False, True), repeat=12))) & offered, alpha, labels)
    cuts.expand(problem, labels, alpha, offered)
    assert energy(problem, labels.reshape(3, 4)) == energy(problem, moves.reshape(-1, 3, 4)).min()
