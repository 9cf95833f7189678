import cv2
import numpy as np
import pytest

from stereo_depth_ros.drift import kernels
from stereo_depth_ros.drift.kernels import ALIGN_SIDE, SEARCH_SIDE


def waves(seed, x, y):
    """A texture that can be sampled exactly anywhere."""
    rng = np.random.default_rng(seed)
    across, down, phase = rng.uniform(-1.2, 1.2, 40), rng.uniform(-1.2, 1.2, 40), rng.uniform(0, 7, 40)
    return (120 + 8 * np.sin(x[..., None] * across + y[..., None] * down + phase).sum(axis=-1)).astype(np.float32)


Y, X = np.indices((60, 80), float)


@pytest.mark.parametrize("seed", range(3))
def test_search_equals_opencv_template_matching(seed):
    rng = np.random.default_rng(seed)
    left, right = waves(seed, X, Y), waves(seed, X + 5, Y - 1) + rng.normal(0, 3, X.shape).astype(np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(right, (SEARCH_SIDE,) * 2)
    norms = np.pad(1 / (SEARCH_SIDE * windows.std(axis=(2, 3))), (0, SEARCH_SIDE - 1))
    corners = np.array([(0, 0), (72, 52), *rng.integers(0, 52, (10, 2))])
    for (x, y), found in zip(corners, kernels.search(left, right, norms, corners, np.array([20, 4, 2])), strict=True):
        scores = cv2.matchTemplate(right, left[y : y + SEARCH_SIDE, x : x + SEARCH_SIDE], cv2.TM_CCOEFF_NORMED)
        top, first = max(y - 2, 0), max(x - 20, 0)
        scores = scores[top : y + 3, first : x + 5]
        row, column = np.unravel_index(scores.argmax(), scores.shape)
        best = scores.max(axis=0)
        peaks = [best[k] for k in range(1, len(best) - 1) if best[k] == best[k - 1 : k + 2].max() and k != column]
        assert abs(found[0] - first - column) <= 0.5
        assert found[1:] == pytest.approx((top + row, scores.max(), max(peaks, default=-1)), abs=2e-3)


def test_detail_equals_a_box_filter_up_to_the_extremes():
    image = np.random.default_rng(0).choice(np.uint8([0, 0, 0, 0, 90, 255]), (40, 50))
    image[20:] = 255 - image[20:]
    sums = cv2.boxFilter(image, cv2.CV_32S, (5, 5), normalize=False, borderType=cv2.BORDER_REPLICATE)
    assert np.array_equal(kernels.detail(image)[:, 2:-2], (125 * image.astype(int) - 4 * sums)[:, 2:-2])


def spline(image, x, y):
    def weights(distance):
        return (np.maximum(2 - abs(distance), 0) ** 3 - 4 * np.maximum(1 - abs(distance), 0) ** 3) / 6

    return np.einsum("nr,rc,nc->n", weights(y[:, None] - Y[:, 0]), image, weights(x[:, None] - X[0]))


def slow_align(left, right, start):
    v, u = (np.indices((ALIGN_SIDE,) * 2) - (ALIGN_SIDE - 1) / 2).reshape(2, -1)
    x, y, step = start[0] + u, start[1] + v, 1e-4
    down = (spline(left, x, y + step) - spline(left, x, y - step)) / (2 * step)
    along = (spline(left, x + step, y) - spline(left, x - step, y)) / (2 * step)
    solver = np.linalg.pinv(np.column_stack([spline(left, x, y), down, along, along * v, along * u, 1 + 0 * u]))
    x, y, shear = *start[2:], 0
    for _ in range(10):
        terms = solver @ spline(right, x + u + shear * v, y + v)
        _, dy, dx, dshear, stretch, _ = terms / terms[0]
        x, y, shear = x - dx, y - dy, shear - dshear
    at_u, at_v = solver[1] * (down - down.mean()) @ np.column_stack([u, v])
    return start[0] + at_u, start[1] + at_v, x + at_u * (1 - stretch) + shear * at_v, y + at_v


@pytest.mark.parametrize("seed", range(6))
def test_align_equals_its_twin_and_finds_the_true_warp(seed):
    rng = np.random.default_rng(seed)
    shift_x, shift_y, shear, stretch, roll = rng.uniform(-1, 1, 5) * (0.8, 0.8, 0.1, 0.01, 0.01)

    def to_left(x, y):
        return x + shift_x + shear * (y - 30) + stretch * (x - 40), y + shift_y + roll * (x - 40)

    left, right = waves(seed, X, Y), np.float32(0.7) * waves(seed, *to_left(X, Y)) + np.float32(20)
    left, right = (np.round(50 * image).astype(np.int16) for image in (left, right))
    start = np.array([40.5, 30.5, 40.5, 30.5])
    found = kernels.align(left, right, start[None], 1e-4)[0]
    assert found[:4] == pytest.approx(slow_align(left, right, start), abs=2e-3)
    assert to_left(*found[2:4]) == pytest.approx(found[:2], abs=0.01)
    assert found[5] < 0.01


def test_align_refuses_patches_that_leave_the_image_or_have_no_texture():
    image, blank = waves(0, X, Y).astype(np.int16), np.zeros(X.shape, np.int16)
    starts = np.array([(3, 30, 40, 30), (40, 30, 76, 30), (40, 30, 40, -500), (40, 30, np.nan, 30)], float)
    assert (kernels.align(image, image, starts, 0.01)[:, 5] == 1).all()
    assert kernels.align(blank, blank, np.array([(40.0, 30, 40, 30)]), 0.01)[0, 5] == 1
