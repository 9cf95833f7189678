import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from stereo_depth_ros.matching.cpu.team import Team

DEADLINE_S = 60


def tree(team, depth, path=()):
    return team.together(*(partial(tree, team, depth - 1, (*path, i)) for i in range(3))) if depth else path


@pytest.mark.parametrize("threads", [2, 3, 8])
def test_nested_tasks_from_several_callers_give_their_results_in_order(threads):
    team, expected = Team(threads), tree(Team(1), 4)
    with ThreadPoolExecutor(3) as callers:
        assert list(callers.map(tree, [team] * 30, [4] * 30, timeout=DEADLINE_S)) == [expected] * 30


def test_a_caller_that_has_finished_helps_with_what_its_helper_handed_out():
    team, handed_out, both = Team(2), threading.Event(), threading.Barrier(2, timeout=DEADLINE_S)

    def first_half():
        handed_out.set()
        return both.wait()

    waited, places = team.together(partial(handed_out.wait, DEADLINE_S), partial(team.together, first_half, both.wait))
    assert waited
    assert sorted(places) == [0, 1]


def test_an_error_reaches_the_caller_once_the_other_tasks_have_ended():
    team, failed, ended = Team(2), threading.Event(), []

    def fail():
        failed.set()
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        team.together(fail, lambda: ended.append(failed.wait(DEADLINE_S)))
    assert ended == [True]
    assert team.together(int, str) == [0, ""]
