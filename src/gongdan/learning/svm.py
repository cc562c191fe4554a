"""One-against-the-rest linear SVMs for all classes in the same pass over the rows."""

from typing import NamedTuple

import numpy as np

from gongdan.kernels.compiler import inner_loop, kernel
from gongdan.kernels.simd import LANES, add_lanes

BIAS_SCALE = 0.5


class Rows(NamedTuple):
    """A sparse matrix whose entry is its row's scale times its feature's value."""

    starts: np.ndarray
    features: np.ndarray
    scales: np.ndarray
    values: np.ndarray


@inner_loop
def _add_row(total: np.ndarray, matrix: Rows, row: int, weights: np.ndarray, power: int) -> None:
    for feature in matrix.features[matrix.starts[row] : matrix.starts[row + 1]]:
        value = matrix.scales[row] * matrix.values[feature]
        for start in range(0, len(total), LANES):
            add_lanes(total, start, weights, feature, value if power == 1 else value * value)


@kernel
def products(matrix: Rows, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """These rows of the matrix times the weights, whose width is `padded`."""
    scores = np.zeros((len(rows), weights.shape[1]), np.float32)
    for place in range(len(rows)):
        _add_row(scores[place], matrix, rows[place], weights, 1)
    return scores


@kernel
def class_counts(matrix: Rows, rows: np.ndarray, classes: np.ndarray, width: int) -> np.ndarray:
    """For each feature and class, how many of the rows have both."""
    counts = np.zeros((len(matrix.values), width), np.float32)
    for row in rows:
        for feature in matrix.features[matrix.starts[row] : matrix.starts[row + 1]]:
            counts[feature, classes[row]] += 1
    return counts


@kernel(error_model="numpy")
def solve(
    matrix: Rows,
    rows: np.ndarray,
    visits: np.ndarray,
    signs: np.ndarray,
    slack: np.ndarray,
    emphasis: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Dual coordinate descent on the squared hinge loss, as in LIBLINEAR.

    `signs` (±1) and `slack` (1 / 2C) have a line for each of `rows`; `visits` lists those lines
    in the order to take them. `emphasis` divides the penalty of each weight.
    """
    width, bias_square = signs.shape[1], np.float32(BIAS_SCALE**2)
    weights, bias = np.zeros_like(emphasis), np.zeros(width, np.float32)
    duals, curvature = np.zeros_like(slack), slack + bias_square
    for place in range(len(rows)):
        _add_row(curvature[place], matrix, rows[place], emphasis, 2)
    scores, steps = np.empty(width, np.float32), np.empty(width, np.float32)
    moved = np.empty(width, np.uint32)
    for place in visits:
        row, count = rows[place], 0
        for output in range(width):
            scores[output] = bias[output]
        _add_row(scores, matrix, row, weights, 1)
        for output in range(width):
            dual, sign = duals[place, output], signs[place, output]
            gradient = sign * scores[output] - np.float32(1) + dual * slack[place, output]
            duals[place, output] = max(dual - gradient / curvature[place, output], np.float32(0))
            steps[output] = (duals[place, output] - dual) * sign
            bias[output] += bias_square * steps[output]
        # Most classes are already far from this row, and need no update.
        for output in range(width):
            moved[count] = output
            count += steps[output] != 0
        for feature in matrix.features[matrix.starts[row] : matrix.starts[row + 1]]:
            value = matrix.scales[row] * matrix.values[feature]
            for entry in range(count):
                output = moved[entry]
                weights[feature, output] += value * steps[output] * emphasis[feature, output]
    return weights, bias
