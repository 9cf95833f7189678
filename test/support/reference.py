"""The slow, obvious twin of the integer search: whole cost volumes in NumPy."""

import numpy as np

from stereo_depth_ros.depth import cells as planes
from stereo_depth_ros.matching.sgm.plan import CENSUS, GRADIENT_CAP, RIVAL_DISTANCE, UNSEEN_COST

BITS = np.array([bin(byte).count("1") for byte in range(256)])


def pixel(image, y, x):
    return image[np.clip(y, 0, image.shape[0] - 1), np.clip(x, 0, image.shape[1] - 1)].astype(int)


def census(image, y, x, tap):
    return sum((pixel(image, y + dy, x + dx) < pixel(image, y, x)) << 7 - i for i, (dy, dx) in enumerate(CENSUS[tap]))


def gradient(image, y, x):
    rows = zip((-1, 0, 1), (1, 2, 1), strict=True)
    sobel = sum(weight * (pixel(image, y + dy, x + 1) - pixel(image, y + dy, x - 1)) for dy, weight in rows)
    return np.clip(sobel // 2 + 128, 0, 255)


def mean(a, b):
    return (a + b + 1) // 2


def smoothed(volume):
    """A 1-2-1 filter along the first axis."""
    padded = np.concatenate([volume[:1], volume, volume[-1:]])
    pairs = mean(padded[:-1], padded[1:])
    return mean(pairs[:-1], pairs[1:])


def cost_volume(left, right, grid, plan):
    y, x, d = np.ogrid[: grid.rows, : grid.columns, : grid.disparities]
    y, x, right_x = y * grid.step, x * grid.step, x * grid.step - d - grid.first
    cost = 0
    for tap, (dy, dx) in enumerate(plan.taps):
        cost = cost + 2 * BITS[census(left, y + dy, x + dx, tap) ^ census(right, y + dy, right_x + dx, tap)]
        cost = cost + np.minimum(
            abs(gradient(left, y + dy, x + dx) - gradient(right, y + dy, right_x + dx)), GRADIENT_CAP
        )
    cost = np.where((right_x < 0) | (right_x >= grid.width), UNSEEN_COST, cost)
    return smoothed(smoothed(cost.swapaxes(0, 1)).swapaxes(0, 1))


def path(cost, brightness, plan, along_row=False):
    """Aggregate along the first axis."""
    result = cost.copy()
    for i in range(1, len(cost)):
        previous = result[i - 1]
        floor = previous.min(-1, keepdims=True)
        padded = np.pad(previous, ((0, 0), (1, 1)), constant_values=255)
        beside = np.minimum(padded[:, :-2], padded[:, 2:]) + plan.small_penalty
        jump = plan.large_penalties[256 * along_row + abs(brightness[i] - brightness[i - 1])][:, None]
        result[i] = np.minimum(cost[i] + np.minimum(np.minimum(previous, beside) - floor, jump), 255)
    return result


def four_paths(cost, brightness, plan):
    across, across_brightness = cost.swapaxes(0, 1), brightness.T
    rightward = path(across, across_brightness, plan, True).swapaxes(0, 1)
    leftward = path(across[::-1], across_brightness[::-1], plan, True)[::-1].swapaxes(0, 1)
    downward, upward = [], []
    for begin in range(0, len(cost), plan.band_rows):
        end = begin + plan.band_rows
        top, bottom = max(begin - plan.warm_up_rows, 0), end + plan.warm_up_rows
        downward.append(path(cost[top:end], brightness[top:end], plan)[begin - top :])
        upward.append(path(cost[begin:bottom][::-1], brightness[begin:bottom][::-1], plan)[::-1][: plan.band_rows])
    return rightward, leftward, np.concatenate(downward), np.concatenate(upward)


def right_view(winner, total, rival_costs, step):
    """RIGHT_WINNER and RIGHT_RIVAL_COST of one row."""
    claims, rivals = {}, {}
    for column, d in enumerate(winner):
        for x in column * step - d, column * step - d + step - 1:
            claims.setdefault(x, []).append((total[column], -d))
        for other, cost in enumerate(rival_costs[column]):
            rivals.setdefault(column * step - other, []).append(cost)
    ends = np.arange(len(winner)) * step - winner
    return [-min(claims[x] + claims[x + step - 1])[1] for x in ends], [min(rivals[x]) for x in ends]


def search(left, right, grid, plan):
    """Every plane of `Cells.found`, without margins, as an array of planes."""
    y, x = (axis * grid.step for axis in np.ogrid[: grid.rows, : grid.columns])
    brightness = sum(pixel(left, y + dy, x + dx) for dy, dx in plan.taps) // 4
    cost = cost_volume(left, right, grid, plan)
    paths = four_paths(cost, brightness, plan)
    totals = mean(mean(*paths[:2]), mean(*paths[2:]))
    winner = grid.disparities - 1 - totals[..., ::-1].argmin(-1)
    near = abs(np.arange(grid.disparities) - winner[..., None]) <= RIVAL_DISTANCE

    def at_winner(volume, offset=0):
        padded = np.pad(volume, ((0, 0), (0, 0), (1, 1)), constant_values=255)
        return np.take_along_axis(padded, winner[..., None] + 1 + offset, -1)[..., 0]

    regrets = [at_winner(each) - each.min(-1) for each in paths]
    rival_costs = np.where(near, 255, cost)
    views = np.array([right_view(*row, grid.step) for row in zip(winner, totals.min(-1), rival_costs, strict=True)])
    found = {
        planes.WINNER: winner,
        planes.TOTAL: totals.min(-1),
        planes.RIVAL_TOTAL: np.where(near, 255, totals).min(-1),
        planes.COST_BELOW: at_winner(cost, -1),
        planes.COST: at_winner(cost),
        planes.COST_ABOVE: at_winner(cost, 1),
        planes.RIVAL_COST: rival_costs.min(-1),
        planes.ROW_REGRET: regrets[0] + regrets[1],
        planes.COLUMN_REGRET: regrets[2] + regrets[3],
        planes.RIGHT_WINNER: views[:, 0],
        planes.RIGHT_RIVAL_COST: views[:, 1],
        planes.BRIGHTNESS: brightness,
        planes.TEXTURE: np.minimum(sum(abs(gradient(left, y + dy, x + dx) - 128) for dy, dx in plan.taps), 255),
        planes.INSIDE: np.ones_like(winner),
    }
    return np.array([found[plane] for plane in range(planes.FOUND_PLANES)])
