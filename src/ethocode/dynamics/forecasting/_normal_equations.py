"""Kernels that build and solve the S-map's normal equations; `local_fits` has the method.

The weights of a few queries stay in cache while every theta uses them, and no matrix of all
distances is ever held. In docs/speed.md a sweep over 12 thetas is 36 times faster than kEDM's.
"""

import math

import numpy as np

from ethocode.compute import kernel

# Marks an unused place among the smaller thetas that add up to a theta.
NO_TERM = -1

# Up to this condition number, forecasts stay within 1e-8 standard deviations of the SVD's.
_WORST_CONDITION = 1e8

# The distances of this many queries, and the products of this many states, stay in cache.
_BATCH_QUERIES = 8
_CHUNK_STATES = 384
# A chunk is padded to a multiple of the floats in the widest vector register.
_VECTOR_WIDTH = 8
# `_add_products` is written out for tiles of this many thetas and products.
_TILE_THETAS = 4
_TILE_PRODUCTS = 2

# Smaller weights, and exponentials of smaller numbers, become 0: subnormal numbers are slow.
_LEAST_WEIGHT = 1e-100
_LEAST_EXPONENT = -230

_LOG2_E = 1.4426950408889634
# ln 2 in two parts, of which the first is short enough to multiply a whole number exactly.
_LN2_HIGH = 0.6931471803691238
_LN2_LOW = 1.9082149292705877e-10
# Adding this to a float rounds it to a whole number, which then fills the lowest bits.
_ROUNDER = 1.5 * 2.0**52
_EXPONENT_BIAS = 1023
_MANTISSA_BITS = 52
# The Taylor series of exp, highest power first. Within ln 2 / 2 of 0, its error is about 3e-13.
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(10, -1, -1))


@kernel()
def weighted_sums(
    queries: np.ndarray,
    excluded: np.ndarray,
    by_axis: np.ndarray,
    products: np.ndarray,
    thetas: np.ndarray,
    summands: np.ndarray,
) -> np.ndarray:
    """Sum the library's products under each query's squared weights: (query, theta, product).

    `queries` is (query, lag), and `excluded` has (start, stop) of the states that each must not
    use. The other arguments are as in `local_fits._Regression`.
    """
    state_count, product_count = products.shape
    table = _in_chunks(products)
    chunk_count, padded_products, width = table.shape
    padded_thetas = _round_up(len(thetas), _TILE_THETAS)
    weights = np.zeros((padded_thetas, width))
    sums = np.zeros((len(queries), padded_thetas, padded_products))
    distances = np.zeros((_BATCH_QUERIES, chunk_count * width))
    for first in range(0, len(queries), _BATCH_QUERIES):
        batch = range(first, min(first + _BATCH_QUERIES, len(queries)))
        for query in batch:
            to_library = distances[query - first, :state_count]
            _scaled_distances(queries[query], by_axis, excluded[query], to_library)
        for chunk in range(chunk_count):
            for query in batch:
                to_chunk = distances[query - first, chunk * width : (chunk + 1) * width]
                _fill_weights(to_chunk, thetas, summands, weights)
                _add_products(weights, table[chunk], sums[query])
    return sums[:, : len(thetas), :product_count]


@kernel(inline="always")
def _round_up(number: int, multiple: int) -> int:
    """Return the least multiple of `multiple` that is at least `number`."""
    return (number + multiple - 1) // multiple * multiple


@kernel()
def _in_chunks(products: np.ndarray) -> np.ndarray:
    """Rearrange (state, product) as (chunk, product, state in the chunk), padded with zeros."""
    state_count, product_count = products.shape
    chunk_count = math.ceil(state_count / _CHUNK_STATES)
    width = _round_up(math.ceil(state_count / chunk_count), _VECTOR_WIDTH)
    table = np.zeros((chunk_count, _round_up(product_count, _TILE_PRODUCTS), width))
    for state in range(state_count):
        table[state // width, :product_count, state % width] = products[state]
    return table


@kernel(fastmath={"contract", "reassoc"})
def _scaled_distances(
    query: np.ndarray, by_axis: np.ndarray, excluded: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` with 2 (d - least d) / mean d, and with infinity for the excluded states.

    Least squares squares the weights, hence the 2. Taking off the least d multiplies all weights
    by one factor, which leaves the fit as it is and keeps them from vanishing.
    """
    start = excluded[0]
    stop = excluded[1]
    out[:] = 0
    for axis in range(len(query)):
        coordinates = by_axis[axis]
        own_coordinate = query[axis]
        for j in range(len(out)):
            out[j] += (coordinates[j] - own_coordinate) ** 2
    out[start:stop] = 0
    total = 0.0
    for j in range(len(out)):
        out[j] = np.sqrt(out[j])
        total += out[j]
    out[start:stop] = np.inf

    least = _least_nonnegative(out)
    scale = 1.0
    if total > 0:
        used_states = len(out) - (stop - start)
        scale = 2 * used_states / total
    for j in range(len(out)):
        out[j] = (out[j] - least) * scale


@kernel(inline="always")
def _least_nonnegative(values: np.ndarray) -> float:
    """Return the least of floats that are 0 or more.

    They sort as their bits do, and only a minimum of integers compiles to vector instructions.
    """
    bits = values.view(np.int64)
    least_bits = bits[0]
    for j in range(len(bits)):
        least_bits = min(least_bits, bits[j])
    return np.int64(least_bits).view(np.float64)


@kernel(fastmath={"contract"})
def _fill_weights(
    distances: np.ndarray, thetas: np.ndarray, summands: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out`, (theta, state), with exp(-theta distance), or 0 at an infinite distance."""
    for k in range(len(thetas)):
        theta = thetas[k]
        first = summands[k, 0]
        second = summands[k, 1]
        third = summands[k, 2]
        if theta == 0:
            for j in range(len(distances)):
                out[k, j] = 1.0 if distances[j] < np.inf else 0.0
        elif first == NO_TERM:
            for j in range(len(distances)):
                out[k, j] = _exp(-theta * distances[j])
        else:
            for j in range(len(distances)):
                weight = out[first, j] * out[second, j]
                if third != NO_TERM:
                    weight *= out[third, j]
                out[k, j] = weight if weight > _LEAST_WEIGHT else 0.0


@kernel(fastmath={"contract"}, inline="always")
def _exp(x: float) -> float:
    """Return exp(x) for x <= 0, in a form that compiles to vector instructions; libm's does not.

    With n the whole number nearest x / ln 2, exp(x) = 2^n exp(x - n ln 2).
    """
    shifted = np.float64(x * _LOG2_E + _ROUNDER)
    n = shifted - _ROUNDER
    remainder = x - n * _LN2_HIGH - n * _LN2_LOW
    exp_remainder = 0.0
    for coefficient in _EXP_SERIES:
        exp_remainder = exp_remainder * remainder + coefficient
    # Moving n from the lowest bits into the exponent's field makes the float 2^n.
    biased_exponent = np.float64(shifted).view(np.int64) + _EXPONENT_BIAS
    two_to_the_n = np.int64(biased_exponent << _MANTISSA_BITS).view(np.float64)
    return exp_remainder * two_to_the_n if x > _LEAST_EXPONENT else 0.0


@kernel(fastmath={"contract", "reassoc"})
def _add_products(weights: np.ndarray, table: np.ndarray, sums: np.ndarray) -> None:
    """Add `weights @ table.T` to `sums`; at this size BLAS loses a third to repacking.

    The eight sums of a tile are separate variables, so that they stay in registers.
    """
    for theta in range(0, len(weights), _TILE_THETAS):
        for product in range(0, len(table), _TILE_PRODUCTS):
            sum00 = sum10 = sum20 = sum30 = sum01 = sum11 = sum21 = sum31 = 0.0
            for state in range(table.shape[1]):
                weight0 = weights[theta, state]
                weight1 = weights[theta + 1, state]
                weight2 = weights[theta + 2, state]
                weight3 = weights[theta + 3, state]
                product0 = table[product, state]
                product1 = table[product + 1, state]
                sum00 += weight0 * product0
                sum10 += weight1 * product0
                sum20 += weight2 * product0
                sum30 += weight3 * product0
                sum01 += weight0 * product1
                sum11 += weight1 * product1
                sum21 += weight2 * product1
                sum31 += weight3 * product1
            sums[theta, product] += sum00
            sums[theta + 1, product] += sum10
            sums[theta + 2, product] += sum20
            sums[theta + 3, product] += sum30
            sums[theta, product + 1] += sum01
            sums[theta + 1, product + 1] += sum11
            sums[theta + 2, product + 1] += sum21
            sums[theta + 3, product + 1] += sum31


@kernel(error_model="numpy")
def solve(sums: np.ndarray, size: int) -> np.ndarray:
    """Solve A c = b for each row of `sums`, giving (row, size); NaN where A is ill-conditioned.

    A row holds the lower triangle of A and then b. With A = L L', c = inv(L)' inv(L) b.
    """
    solutions = np.zeros((len(sums), size))
    factor = np.zeros((size, size))
    inverse = np.zeros((size, size))
    b_start = sums.shape[1] - size
    for row in range(len(sums)):
        trace = _invert_cholesky(sums[row], factor, inverse)
        inverse_trace = 0.0
        for i in range(size):
            forward = 0.0  # element i of inv(L) b
            for j in range(i + 1):
                forward += inverse[i, j] * sums[row, b_start + j]
                inverse_trace += inverse[i, j] ** 2
            for j in range(i + 1):
                solutions[row, j] += inverse[i, j] * forward
        # trace(A) trace(inv(A)) bounds the condition number from above. It is NaN if A is singular.
        if not trace * inverse_trace < _WORST_CONDITION:
            solutions[row] = np.nan
    return solutions


@kernel(error_model="numpy", inline="always")
def _invert_cholesky(triangle: np.ndarray, factor: np.ndarray, inverse: np.ndarray) -> float:
    """Fill in L and inv(L), given the lower triangle of L L' row by row; return its trace."""
    entry = 0
    trace = 0.0
    for i in range(len(factor)):
        for j in range(i + 1):
            remainder = triangle[entry]
            for m in range(j):
                remainder -= factor[i, m] * factor[j, m]
            if j < i:
                factor[i, j] = remainder * inverse[j, j]
            else:
                factor[i, i] = np.sqrt(remainder)
                trace += triangle[entry]
            entry += 1
        inverse[i, i] = 1 / factor[i, i]
        for j in range(i):
            remainder = 0.0
            for m in range(j, i):
                remainder -= factor[i, m] * inverse[m, j]
            inverse[i, j] = remainder * inverse[i, i]
    return trace
