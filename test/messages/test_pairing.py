"""One suite for both synchronizers."""

import random

import pytest

from stereo_depth_ros.messages.header import header_fields, stamp_ns
from stereo_depth_ros.messages.pairing import CLOCK_JUMP, NO_PARTNER, ZERO_STAMP, NearestStamp, Pairer
from stereo_depth_ros.messages.settings import InputSettings
from support.messages import as_object

MS = 1_000_000


@pytest.fixture(params=["own", "message_filters"])
def new_pairer(request, monkeypatch):
    synchronizer = NearestStamp
    if request.param == "message_filters":
        pytest.importorskip("message_filters", reason="message_filters comes only with a ROS installation")
        from sensor_msgs.msg import Image

        from stereo_depth_ros.ros.convert import to_message
        from stereo_depth_ros.ros.synchronizer import MessageFilters as synchronizer

        monkeypatch.setitem(globals(), "as_object", lambda fields: to_message(Image, fields))  # It checks types.
    return lambda on_drop=None, **settings: Pairer(InputSettings(**settings), on_drop, synchronizer)


def stamped(stamp_ms):
    return as_object({"header": header_fields(round(stamp_ms * MS), "camera")})


def feed(pairer, events):
    pairs = [pairer.add(side, stamped(stamp_ms)) for side, stamp_ms in events]
    return [tuple(stamp_ns(message) / MS for message in pair) for pair in pairs if pair]


def stream(frames, skew_ms=0):
    return [(side, 1000 + 50 * frame + side * skew_ms) for frame in frames for side in (0, 1)]


def test_equal_stamps_pair_in_either_order(new_pairer):
    assert feed(new_pairer(), [(0, 1), (1, 1), (1, 2), (1, 3), (0, 2), (0, 3)]) == [(1, 1), (2, 2), (3, 3)]


def test_an_image_without_a_partner_is_named(new_pairer):
    dropped = []
    pairer = new_pairer(lambda *drop: dropped.append(drop))
    assert feed(pairer, [(0, 1), (0, 2), (1, 2), (1, 3)]) == [(2, 2)]
    pairer.flush()
    assert dropped == [(0, MS, NO_PARTNER), (1, 3 * MS, NO_PARTNER)]
    assert pairer.advice() is None


@pytest.mark.parametrize("skew_ms", [0.000001, 3, -12, 24])
def test_the_advice_names_the_skew_and_a_setting_that_accepts_it(new_pairer, skew_ms):
    pairer = new_pairer()
    assert feed(pairer, stream(range(20), skew_ms)) == []
    assert pairer.skew_s == pytest.approx(skew_ms / 1000)
    assert f"by {abs(skew_ms):g} ms" in pairer.advice()
    advised = new_pairer(
        approximate_sync=True, approximate_sync_tolerance_seconds=float(pairer.advice().split(":=")[2])
    )
    assert len(feed(advised, stream(range(20), skew_ms))) == 20
    assert advised.advice() is None


@pytest.mark.parametrize("skew_ms", [0, 3, 20, -20])
def test_the_automatic_tolerance_loses_no_pair(new_pairer, skew_ms):
    pairs = feed(new_pairer(approximate_sync=True), stream(range(10), skew_ms))
    assert [right - left for left, right in pairs] == [skew_ms] * 10


@pytest.mark.parametrize(("skew_ms", "count"), [(2, 5), (2.000001, 0)])
def test_the_tolerance_includes_its_end(new_pairer, skew_ms, count):
    pairer = new_pairer(approximate_sync=True, approximate_sync_tolerance_seconds=0.002)
    assert len(feed(pairer, stream(range(5), skew_ms))) == count


def test_a_wide_tolerance_does_not_pair_different_frames_after_a_loss(new_pairer):
    events = stream(range(20), 4)
    del events[8]
    pairs = feed(new_pairer(approximate_sync=True, approximate_sync_tolerance_seconds=0.2), events)
    assert [right - left for left, right in pairs] == [4] * 19


def test_different_clocks_are_named(new_pairer):
    pairer = new_pairer(approximate_sync=True)
    assert feed(pairer, stream(range(20), 3_600_000)) == []
    assert "by 3600 s" in pairer.advice()
    assert "one clock" in pairer.advice()


def test_a_stream_may_start_at_zero_but_not_stay_there(new_pairer):
    assert feed(new_pairer(), [(0, 0), (1, 0), (0, 5), (1, 5)]) == [(0, 0), (5, 5)]
    pairer = new_pairer()
    assert len(feed(pairer, [(0, 0), (1, 0)] * 5)) == 1
    assert pairer.drops == {ZERO_STAMP: 8}
    assert "stamps are zero" in pairer.advice()


@pytest.mark.parametrize("approximate", [False, True])
def test_a_looping_bag_carries_on_even_with_a_full_queue(new_pairer, approximate):
    pairer = new_pairer(approximate_sync=approximate)
    left_only = [(0, 9000 + 50 * frame) for frame in range(5)]
    assert len(feed(pairer, (stream(range(10)) + left_only) * 2 + stream(range(10)))) == 30
    assert pairer.drops == {CLOCK_JUMP: 10}


@pytest.mark.parametrize("seed", range(20))
def test_every_message_is_paired_once_or_counted(new_pairer, seed):
    chance, approximate = random.Random(seed), bool(seed % 2)
    pairer = new_pairer(approximate_sync=approximate, queue_size=chance.randint(1, 8))
    frames = [*range(40), *range(10, 50)]
    sides = [
        [(side, 1000 + 50 * n + approximate * chance.uniform(0, 4)) for n in frames if chance.random() > 0.15]
        for side in (0, 1)
    ]
    events = []
    while any(sides):
        events.append(chance.choice([side for side in sides if side]).pop(0))
    pairs = feed(pairer, events)
    pairer.flush()
    assert 2 * len(pairs) + pairer.drops.total() == len(events)
    assert all(abs(left - right) <= 4 for left, right in pairs)
