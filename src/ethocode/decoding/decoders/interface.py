"""What a decoder takes and returns, and the steps that several decoders share."""

from typing import Protocol

import numpy as np

from ethocode.stats import class_sums

# A spread below this share of a unit's mean is the rounding error of a constant.
_ROUNDING = 1e-13


class Decoder(Protocol):
    """A function that fits several labellings of the training trials, and scores test trials."""

    def __call__(
        self, train: np.ndarray, sizes: np.ndarray, orders: np.ndarray, test: np.ndarray, /
    ) -> np.ndarray:
        """Fit each labelling, and score the test trials.

        Parameters
        ----------
        train
            The training responses, (trial, unit).
        sizes
            The number of training trials in each class, or (labelling, class) if that varies.
        orders
            (labelling, trial). Each row lists the rows of `train` in the first class, then those
            in the second, and so on.
        test
            The test responses, (trial, unit).

        Returns
        -------
        np.ndarray
            Log likelihoods (labelling, class, test trial), up to a term that all classes share.
        """


def sums_by_class(features: np.ndarray, sizes: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Sum (trial, feature) into (labelling, class, feature); the rest is as for a `Decoder`."""
    if sizes.ndim == 1:
        return class_sums(features, sizes, orders)
    ends = sizes.cumsum(axis=1)[..., None]
    position = np.argsort(orders, axis=1)[:, None]
    is_member = (position >= ends - sizes[..., None]) & (position < ends)
    return linear_scores(is_member.astype(float), features.T)


def sizes_of_each(sizes: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Return the sizes of the classes as (labelling, class), whether or not they vary."""
    return np.broadcast_to(sizes, (len(orders), sizes.shape[-1]))


def standardised(
    train: np.ndarray, test: np.ndarray, *, each_unit: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Centre and scale both sets (trial, unit) by the training trials alone.

    A unit that is constant in training becomes 0 in both. Without `each_unit`, all units share one
    scale, so that they keep their relative sizes.
    """
    mean = train.mean(axis=0)
    centred = train - mean
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(train))
    varies = spread > _ROUNDING * np.abs(mean)
    if not each_unit:
        spread[:] = spread.max()
    factor = np.zeros(len(mean))
    factor[varies] = 1 / spread[varies]
    centred *= factor
    return centred, (test - mean) * factor


def linear_scores(weights: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Apply weights (labelling, class, unit) to responses (trial, unit), in one matrix product.

    Returns (labelling, class, trial).
    """
    labellings, classes, units = weights.shape
    scores = weights.reshape(-1, units) @ test.T
    return scores.reshape(labellings, classes, -1)
