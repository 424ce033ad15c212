"""Nearest-neighbour information for continuous values (Kraskov et al. 2004; Ross 2014), in nats."""

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import digamma, zeta

from ethocode.information.estimators._strip_search import planar_neighbour_distance
from ethocode.information.estimators.copula import tie_breakers
from ethocode.information.estimators.spread import WEAK_CODE_SLOPE, Spread
from ethocode.information.samples.sample import Sample

# The usual k. More neighbours give less noise and more bias.
NEIGHBOURS = 4
# The terms of neighbouring points are dependent. Under independence, the variance of their mean is
# up to this many times psi'(k) / N: `constants` in benchmarks/accuracy_information.py shows that.
DEPENDENCE = 1.6
# In standard deviations: far above rounding, and far below any real difference between values.
_JITTER = 1e-9
# The relative error of a distance: two roundings of a double.
_ROUNDING = 4e-16


def jittered(values: np.ndarray, seed: np.random.SeedSequence) -> np.ndarray:
    """Centre and scale values (..., variable, trial), and only then break their ties at random."""
    centred = values - np.median(values, axis=-1, keepdims=True)
    # Scaling to at most 1 first keeps the squares of tiny or huge values within a float's range.
    largest = np.abs(centred).max(axis=-1, keepdims=True)
    centred /= np.maximum(largest, np.finfo(float).tiny)
    deviation = centred.std(axis=-1, keepdims=True)
    standardised = centred / np.where(deviation > 0, deviation, 1)
    noise = np.random.default_rng(seed).normal(size=(values.shape[-1],))
    return standardised + _JITTER * noise[tie_breakers(values, seed)]


def ksg_terms(x: np.ndarray, y: np.ndarray, neighbours: int) -> np.ndarray:
    """Return each point's term of the information between x and y, both (trial, variable).

    It is psi(N) + psi(k) - psi(n_x + 1) - psi(n_y + 1), where n_x and n_y count the points that
    are closer in x, or in y, than the k-th neighbour is in both: Kraskov's first algorithm.
    """
    trials = len(x)
    radius = _neighbour_distance(np.hstack([x, y]), neighbours)
    psi_of_next = digamma(np.arange(trials + 1) + 1)  # a table of psi(n + 1)
    in_x = psi_of_next[_count_closer(x, radius)]
    in_y = psi_of_next[_count_closer(y, radius)]
    return digamma(trials) + digamma(neighbours) - in_x - in_y


def ksg_information(sample: Sample, orders: np.ndarray) -> np.ndarray:
    """Return the information about a discrete stimulus, (cell, order).

    It is Ross's psi(N) + psi(k) - <psi(N_s)> - <psi(m)>, where m is the rank, among all other
    trials, of a trial's k-th neighbour with the same stimulus.
    """
    constant = digamma(sample.trials) + digamma(NEIGHBOURS) - sample.weights @ digamma(sample.sizes)
    information = np.empty((len(sample), len(orders)))
    for cell, letters in enumerate(sample.letters):
        # One more axis, with the stimuli far apart on it, keeps neighbours within a stimulus.
        stimulus_axis = sample.stimulus * 2 * np.ptp(letters)
        for column, order in enumerate(orders):
            points = letters.T[order]
            radius = _neighbour_distance(np.column_stack([stimulus_axis, points]), NEIGHBOURS)
            ranks = _count_closer(points, radius) + 1
            information[cell, column] = constant - digamma(ranks).mean()
    return information


def ksg_spread(sample: Sample) -> Spread:
    """Return the variance that the noise of neighbours' ranks and a weak code would give."""
    # The log of a k-th neighbour's rank has about the variance psi'(k) = zeta(2, k), times the
    # chance that another trial has another stimulus.
    other_stimulus = 1 - sample.weights @ sample.weights
    floor = DEPENDENCE * zeta(2, NEIGHBOURS) * other_stimulus / sample.trials
    slope = WEAK_CODE_SLOPE / sample.trials
    return Spread(np.full(len(sample), floor), np.full(len(sample), slope))


def _neighbour_distance(points: np.ndarray, neighbours: int) -> np.ndarray:
    """Return each point's distance, in the maximum norm, to its k-th neighbour."""
    if points.shape[1] == 2:
        return planar_neighbour_distance(points, neighbours)
    tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
    # In the tree's own order, each query finds its leaf in cache. The nearest point is itself.
    found, _ = tree.query(points[tree.indices], k=[neighbours + 1], p=np.inf)
    distance = np.empty(len(points))
    distance[tree.indices] = found[:, 0]
    return distance


def _count_closer(points: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Count the other points that are strictly within each point's radius."""
    # The neighbour that set the radius lies on its edge, and rounding must not let it in.
    error = _ROUNDING * (np.abs(points).max(axis=1) + radius)
    inner_radius = np.maximum(radius - error, 0)
    if points.shape[1] == 1:
        within = _count_on_line(points[:, 0], inner_radius)
    else:
        tree = cKDTree(points)
        within = tree.query_ball_point(points, inner_radius, p=np.inf, return_length=True)
    return within - 1


def _count_on_line(values: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Count the values within each value's radius, itself included."""
    order = np.argsort(values)
    line = values[order]
    reach = radius[order]
    first = line.searchsorted(line - reach, "left")
    stop = line.searchsorted(line + reach, "right")
    counts = np.empty(len(values), int)
    counts[order] = stop - first
    return counts
