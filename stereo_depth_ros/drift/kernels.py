"""Compiled loops that find a patch of the left image in the right one. Rows run along the baseline."""

from typing import Any

import numpy as np

from ..compiling import kernel

SEARCH_SIDE = 8
ALIGN_SIDE = 16
# The spline reads this far from a patch's centre.
ALIGN_REACH = ALIGN_SIDE // 2 + 3

_AREA = ALIGN_SIDE**2
_MIDDLE = (ALIGN_SIDE - 1) / 2
_MAX_STEPS = 10
_MAX_TRAVEL_PX = 4.0
_MAX_SHEAR = 0.6
_FAST: dict[str, Any] = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}}
_step = kernel(inline="always", **_FAST)
_f = np.float32
_u = np.uint64  # numba checks signed indices for wrap-around, which stops loops from being vectorised


@kernel
def detail(image: np.ndarray) -> np.ndarray:
    """A uint8 image less 0.8 of its 5x5 mean, times 125, as int16. The two outermost columns on each side are 0."""
    height, width = image.shape
    out, sums = np.zeros((height, width), np.int16), np.empty(width, np.int16)
    for y in range(height):
        a, b, c = image[max(y - 2, 0)], image[max(y - 1, 0)], image[y]
        d, e = image[min(y + 1, height - 1)], image[min(y + 2, height - 1)]
        for x in range(width):
            sums[x] = a[x] + b[x] + c[x] + d[x] + e[x]
        row = out[y]
        for x in range(width - 4):
            row[x + 2] = 125 * np.int16(c[x + 2]) - 4 * (
                sums[x] + sums[x + 1] + sums[x + 2] + sums[x + 3] + sums[x + 4]
            )
    return out


@_step
def _unit_patch(image: np.ndarray, x: int, y: int, patch: np.ndarray) -> None:
    for j in range(SEARCH_SIDE):
        for i in range(SEARCH_SIDE):
            patch[j, i] = image[_u(y + j), _u(x + i)]
    patch -= patch.mean()
    energy = np.float32(1e-3)
    for value in patch.flat:
        energy += value * value
    patch *= 1 / np.sqrt(energy)


@_step
def _correlate_row(patch: np.ndarray, image: np.ndarray, x: int, y: int, count: int, sums: np.ndarray) -> None:
    sums[:count] = 0
    for j in range(SEARCH_SIDE):
        row, weights = image[y + j, x:], patch[j]
        for k in range(count):
            total = sums[_u(k)]
            for i in range(SEARCH_SIDE):
                total += weights[i] * row[_u(k + i)]
            sums[_u(k)] = total


@kernel(**_FAST)
def search(
    left: np.ndarray, right: np.ndarray, norms: np.ndarray, corners: np.ndarray, reach: np.ndarray
) -> np.ndarray:
    """For each patch: x and y of the best normalised correlation, its score, and that of the best other peak.

    Patches are named by their top left pixel. `norms` holds the right patches' inverse norms. `reach` says how far to
    look to the left, to the right, and up and down. x is interpolated.
    """
    height, width = right.shape
    found = np.zeros((len(corners), 4))
    patch = np.empty((SEARCH_SIDE, SEARCH_SIDE), np.float32)
    sums, best, rows = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.int32)
    for n in range(len(corners)):
        x, y = corners[n, 0], corners[n, 1]
        _unit_patch(left, x, y, patch)
        first = max(x - reach[0], 0)
        count = min(x + reach[1], width - SEARCH_SIDE) + 1 - first
        best[:count] = -1
        for row in range(max(y - reach[2], 0), min(y + reach[2], height - SEARCH_SIDE) + 1):
            _correlate_row(patch, right, first, row, count, sums)
            for k in range(count):
                score = sums[_u(k)] * norms[_u(row), _u(first + k)]
                rows[_u(k)] = row if score > best[_u(k)] else rows[_u(k)]
                best[_u(k)] = max(score, best[_u(k)])
        peak = best[:count].argmax()
        rival, offset = np.float32(-1), 0.0
        for k in range(1, count - 1):
            if abs(k - peak) > 1 and best[k] > rival and best[k] >= max(best[k - 1], best[k + 1]):
                rival = best[k]
        if 0 < peak < count - 1:
            offset = (best[peak + 1] - best[peak - 1]) / (4 * best[peak] - 2 * (best[peak - 1] + best[peak + 1]) + 1e-9)
        found[n, 0], found[n, 1], found[n, 2], found[n, 3] = first + peak + offset, rows[peak], best[peak], rival
    return found


@_step
def _spline(t: float) -> tuple[np.float32, np.float32, np.float32, np.float32]:
    """Cubic B-spline weights. Bilinear and Catmull-Rom weights pull matches towards whole pixels."""
    first, last = (1 - t) ** 3 / 6, t**3 / 6
    second = 2 / 3 - t * t + t**3 / 2
    return np.float32(first), np.float32(second), np.float32(1 - first - second - last), np.float32(last)


@_step
def _sample(image: np.ndarray, x: float, y: float, shear: float, line: np.ndarray, patch: np.ndarray) -> None:
    """The sheared patch around (x, y). A row shares its weights, so it is two short vector passes."""
    top = int(y - _MIDDLE)
    a, b, c, d = _spline(y - _MIDDLE - top)
    for j in range(ALIGN_SIDE):
        start = x - _MIDDLE + shear * (j - _MIDDLE)
        column, row = int(start) - 1, top + j
        for i in range(ALIGN_SIDE + 3):
            at = _u(column + i)
            upper = a * _f(image[_u(row - 1), at]) + b * _f(image[_u(row), at])
            line[i] = upper + c * _f(image[_u(row + 1), at]) + d * _f(image[_u(row + 2), at])
        e, f, g, h = _spline(start - int(start))
        for i in range(ALIGN_SIDE):
            patch[_u(j * ALIGN_SIDE + i)] = e * line[i] + f * line[i + 1] + g * line[i + 2] + h * line[i + 3]


@_step
def _template(image: np.ndarray, x: int, y: int, lines: np.ndarray, basis: np.ndarray) -> None:
    """The left spline, and how it changes with a shift in y and x, a shear and a stretch, less their means."""
    sixth, half, four = np.float32(1 / 6), np.float32(0.5), np.float32(4)
    smooth, slope = lines[0], lines[1]
    for j in range(ALIGN_SIDE):
        row = y - ALIGN_SIDE // 2 + j
        for i in range(ALIGN_SIDE + 2):
            at = _u(x - ALIGN_SIDE // 2 - 1 + i)
            above, below = _f(image[_u(row - 1), at]), _f(image[_u(row + 1), at])
            smooth[i], slope[i] = sixth * (above + four * _f(image[_u(row), at]) + below), half * (below - above)
        for i in range(ALIGN_SIDE):
            k, along = _u(j * ALIGN_SIDE + i), half * (smooth[i + 2] - smooth[i])
            basis[0, k] = sixth * (smooth[i] + four * smooth[i + 1] + smooth[i + 2])
            basis[1, k] = sixth * (slope[i] + four * slope[i + 1] + slope[i + 2])
            basis[2, k] = along
            basis[3, k] = along * np.float32(j - _MIDDLE)
            basis[4, k] = along * (np.float32(i) - np.float32(_MIDDLE))
    for term in range(5):
        _remove_mean(basis[term])


@_step
def _remove_mean(values: np.ndarray) -> None:
    total = np.float32(0)
    for k in range(_AREA):
        total += values[k]
    for k in range(_AREA):
        values[k] -= total / np.float32(_AREA)


@_step
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for k in range(_AREA):
        total += a[k] * b[k]
    return total


@_step
def _invert_normal_matrix(basis: np.ndarray, matrix: np.ndarray) -> None:
    """Gauss-Jordan in place, since numba's own linear algebra needs SciPy."""
    for i in range(5):
        for j in range(i + 1):
            matrix[i, j] = matrix[j, i] = _dot(basis[i], basis[j])
        matrix[i, i] += 1e-2
    for i in range(5):
        inverse, matrix[i, i] = 1 / matrix[i, i], 1.0
        for k in range(5):
            matrix[i, k] *= inverse
        for j in range(5):
            if j != i:
                factor, matrix[j, i] = matrix[j, i], 0.0
                for k in range(5):
                    matrix[j, k] -= factor * matrix[i, k]


@_step
def _centroid(basis: np.ndarray, inverse: np.ndarray) -> tuple[np.floating, np.floating]:
    """Where in the patch the vertical shift is measured. A rolled image has another shift at the patch's middle."""
    a, b, c = np.float32(inverse[1, 0]), np.float32(inverse[1, 1]), np.float32(inverse[1, 2])
    d, e = np.float32(inverse[1, 3]), np.float32(inverse[1, 4])
    x = y = np.float32(0)
    for k in range(_AREA):
        share = basis[1, k] * (a * basis[0, k] + b * basis[1, k] + c * basis[2, k] + d * basis[3, k] + e * basis[4, k])
        x += share * np.float32(k % ALIGN_SIDE)
        y += share * np.float32(k // ALIGN_SIDE)
    return x - _MIDDLE, y - _MIDDLE


@_step
def _inside(image: np.ndarray, x: float, y: float, shear: float) -> bool:
    side = ALIGN_REACH + 1 + abs(shear) * _MIDDLE
    return side <= x <= image.shape[1] - 1 - side and ALIGN_REACH - 1 <= y <= image.shape[0] - ALIGN_REACH


@kernel(**_FAST)
def align(left: np.ndarray, right: np.ndarray, starts: np.ndarray, precision_px: float) -> np.ndarray:
    """Lucas-Kanade on int16 images, with gain, offset, and the shear and stretch of a slanted surface.

    A row of `starts` is left x, y and right x, y. A row of the result is the same, refined, then the variance of the
    right y and the share of the right patch that the left one leaves unexplained (1 where alignment failed).
    Gradients are the left image's alone, so that the right image's noise cannot favour any fraction of a pixel.
    """
    found = np.ones((len(starts), 6))
    basis, patch = np.empty((5, _AREA), np.float32), np.empty(_AREA, np.float32)
    lines, inverse = np.empty((2, ALIGN_SIDE + 3), np.float32), np.empty((5, 5))
    products, terms = np.empty(5), np.empty(5)
    for n in range(len(starts)):
        column, row = int(starts[n, 0] + 1), int(starts[n, 1] + 1)
        left_x, left_y = column - 0.5, row - 0.5
        if not _inside(left, left_x, left_y, 0.0):
            continue
        _template(left, column, row, lines, basis)
        _invert_normal_matrix(basis, inverse)
        x, y, shear = starts[n, 2] + left_x - starts[n, 0], starts[n, 3] + left_y - starts[n, 1], 0.0
        for _ in range(_MAX_STEPS):
            travel = max(abs(x - starts[n, 2]), abs(y - starts[n, 3]))
            if not (travel < _MAX_TRAVEL_PX and abs(shear) < _MAX_SHEAR and _inside(right, x, y, shear)):
                break
            _sample(right, x, y, shear, lines[0], patch)
            _remove_mean(patch)
            for i in range(5):
                products[i] = _dot(basis[i], patch)
            explained = 0.0
            for i in range(5):
                terms[i] = 0
                for k in range(5):
                    terms[i] += inverse[i, k] * products[k]
                explained += terms[i] * products[i]
            gain = terms[0]
            if gain < 0.1:
                break
            x, y, shear = x - terms[2] / gain, y - terms[1] / gain, shear - terms[3] / gain
            if abs(terms[1]) < gain * precision_px and abs(terms[2]) < 4 * gain * precision_px:
                energy = _dot(patch, patch)
                u, v = _centroid(basis, inverse)
                found[n, 0], found[n, 1] = left_x + u, left_y + v
                found[n, 2], found[n, 3] = x + u * (1 - terms[4] / gain) + shear * v, y + v
                found[n, 4] = max(energy - explained, 0.0) / _AREA * inverse[1, 1] / gain**2
                found[n, 5] = 1 - explained / energy
                break
    return found
