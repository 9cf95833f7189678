"""Error bars, false alarms and ramps on generated sequences. DRIFT_FULL=1 runs them at the documented length."""

import os
from collections import Counter

import cv2
import numpy as np
import pytest

from stereo_depth_ros import DriftMonitor
from stereo_depth_ros.evaluation.scenes.rendering import render
from stereo_depth_ros.evaluation.scenes.sensor import Sensor
from stereo_depth_ros.evaluation.scenes.world import Form, Material, Shape, Texture, rough, wall
from support.drifting import RECTIFIED, angles, errors, raw_rig, room, still, wander, watch

FULL = bool(os.environ.get("DRIFT_FULL"))


def moving(count, turn_deg, rig, seed):
    for step in range(count):
        sample = render(room(seed), rig, seed=seed, pose=wander(2 * step), right_turn_deg=turn_deg, frame=step)
        yield sample.left, sample.right


@pytest.mark.parametrize(("sequence", "length", "runs"), [(still, 20, (10, 200)), (moving, 5, (4, 100))])
def test_the_intervals_cover_the_truth(sequence, length, runs):
    misses = []
    for seed in range(runs[FULL]):
        turn, rig = np.random.default_rng(seed).normal(0, 0.2, 3), raw_rig() if seed % 2 else RECTIFIED
        report = watch(DriftMonitor(rig), sequence(length, turn, rig, seed))[-1]
        misses.append([abs(angles(report) - turn), errors(report)])
    miss, error = np.swapaxes(misses, 0, 1)
    covered = (miss <= error).mean(axis=0)
    print(f"\n{sequence.__name__}: pitch, yaw, roll covered {covered}, median half-width {np.median(error, axis=0)}")
    if FULL:
        assert ((covered >= 0.9) & (covered <= 0.99)).all()
    assert covered.mean() >= 0.8
    assert 0.15 < np.median(miss / error) < 0.6  # 0.34 for a normal distribution


def hard_pair(step, spell):
    """A sound rig's view. The difficulty changes after each spell of pairs, and the room after each round."""
    seed, difficulty = divmod(step // spell, 8)
    rng = np.random.default_rng([seed, difficulty])
    shapes, sensor = room(seed), Sensor(right_gain=rng.uniform(0.7, 1.3), glare=0.3 * (difficulty == 7))
    shapes.append(Shape(Form.BALL, (np.sin(step / 2), 0.2 * np.cos(step), 1.4), (0.6,) * 3, rough(0.006)))
    if difficulty == 1:
        sensor = Sensor(blur_px=rng.uniform(1, 5))
    if difficulty in (3, 6):
        pattern = str(rng.choice(["bricks", "checks", "grid", "stripes", "waves"]))
        texture = Texture(pattern, rng.uniform(0.04, 0.2), angle_deg=rng.uniform(-6, 6))
        shapes.append(wall((0, 0, 1.8), Material(0.5, (texture,)), (1e3, 1e3) if difficulty == 3 else (1.6, 1.2)))
    sample = render(shapes, RECTIFIED, seed=seed, pose=wander(step), sensor=sensor, frame=step)
    images = sample.left, sample.right
    if difficulty == 4:
        light, noise = 10 ** rng.uniform(-2.5, -0.5) / 255, np.random.default_rng(step)
        return [Sensor(noise=3).expose(image * np.float32(light), 1, noise) for image in images]
    if difficulty == 5:
        streak = cv2.line(np.zeros((15, 15), np.float32), (0, step % 15), (14, 14 - step % 15), 1.0)
        return [cv2.filter2D(image, -1, streak / streak.sum()) for image in images]
    return images


def test_a_sound_rig_raises_no_alarm():
    count, spell = (2000, 10) if FULL else (24, 3)
    reports = watch(DriftMonitor(RECTIFIED), (hard_pair(step, spell) for step in range(count)))
    print("\n", Counter(r.state for r in reports), Counter(str(r.verdict) for r in reports))
    assert not any(report.state == "drifted" or report.corrected for report in reports)
    assert sum(report.state == "ok" for report in reports) > count / 2
    assert sum(report.verdict.bad for report in reports) <= count / 100


def test_a_thermal_ramp_is_followed():
    count = 300 if FULL else 30
    turns = np.linspace(0, (0.15, 0.3, -0.1), count)
    samples = (
        render(room(), RECTIFIED, pose=wander(step), right_turn_deg=turn, frame=step) for step, turn in enumerate(turns)
    )
    reports = watch(DriftMonitor(RECTIFIED), ((sample.left, sample.right) for sample in samples))
    miss = abs(np.array([angles(report) for report in reports]) - turns)[count // 2 :]
    print(f"\nlargest error over the second half: {miss.max(axis=0)}")
    assert (miss < (0.01, 0.04, 0.01)).all()
    assert [reports[3].state, reports[-1].state] == ["ok", "drifted"]
    assert all(report.verdict == "good" for report in reports)
    assert reports[-1].corrected
    assert not reports[-1].uncorrected
