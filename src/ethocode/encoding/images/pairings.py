"""The null of a match between images and responses: other pairings of the two.

Any pairing is as likely as the true one if the images came in a random order, or if the responses
are steady. If like images follow each other and the responses drift, only rotations are.
"""

from typing import NamedTuple

import numpy as np

from ethocode.core import SIGNIFICANT, Note, NoteKind
from ethocode.encoding.images.voxels import ImageData
from ethocode.stats import (
    Move,
    Seed,
    SeriesNull,
    monte_carlo_p,
    seeds,
    trial_orders,
)
from ethocode.stats.drift import drift_evidence

# The smallest p-value is then 0.001.
_PERMUTATIONS = 999
# What the images explain must not pass for drift. It is regressed out through their leading
# principal components, one for this many images, which leaves most of the responses' variance.
_IMAGES_PER_COMPONENT = 5
# A drift that is not there would cost a small experiment its test, so it must be clear.
# `images` in benchmarks/accuracy_encoding.py measures the false alarms that remain.
_DRIFT_LEVEL = 0.01


class Pairings(NamedTuple):
    """The kind of null, and its orders of the test images, (permutation, image)."""

    null: SeriesNull
    orders: np.ndarray

    @property
    def notes(self) -> tuple[Note, ...]:
        """Say why the images were rotated, and warn if they are too few for that."""
        if not self.null.rotates:
            return ()
        text = (
            "Like images follow each other and the responses drift, so the test only rotates their "
            "order. If the rows were sorted after the experiment, say so with `interleaved`."
        )
        if 1 / self.null.trials < SIGNIFICANT:
            return (Note(text, NoteKind.ASSUMED),)
        return (Note(f"{text} So few rotations cannot reach p = {SIGNIFICANT}.", NoteKind.TOO_FEW),)


def draw_pairings(data: ImageData, rng: Seed, *, interleaved: bool) -> Pairings:
    """Choose the null from the order of the test images, and draw from it."""
    images = len(data.test_images)
    (seed,) = seeds(rng, 1)
    (shuffles,) = trial_orders(seed, images, _PERMUTATIONS, most=_PERMUTATIONS)
    if interleaved or not _neighbours_are_alike(data.test_images, shuffles) or not _drifts(data):
        return Pairings(SeriesNull(Move.EXCHANGE_TRIALS, images, images), shuffles)
    null = SeriesNull(Move.ROTATE_TRIALS, images, images)
    generator = np.random.default_rng(seed)
    return Pairings(null, np.array([null.order(generator) for _ in range(_PERMUTATIONS)]))


def _neighbours_are_alike(images: np.ndarray, shuffles: np.ndarray) -> bool:
    """Test the products of neighbouring images against those in random orders."""
    centred = images - images.mean(axis=0)
    products = centred @ centred.T
    null = products[shuffles[:, :-1], shuffles[:, 1:]].sum(axis=1)
    return bool(monte_carlo_p(np.trace(products, offset=1), null) <= SIGNIFICANT)


def _drifts(data: ImageData) -> bool:
    """Tell whether the responses change slowly, within the training or the test, beyond images."""
    tests = len(data.test_responses)
    images = np.vstack([data.images, data.test_images[:tests]])
    responses = np.vstack([data.responses, data.test_responses])
    components, sizes, _ = np.linalg.svd(images - images.mean(axis=0), full_matrices=False)
    leading = components[:, sizes > 0][:, : len(images) // _IMAGES_PER_COMPONENT]
    residuals = responses - leading @ (leading.T @ responses)
    is_test = np.arange(len(images)) >= len(data.images)
    return drift_evidence(residuals, is_test.astype(int)).pooled_p <= _DRIFT_LEVEL
