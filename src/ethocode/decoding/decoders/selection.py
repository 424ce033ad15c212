"""Choose the best units inside each fit, so that the test trials have no say in the choice."""

from dataclasses import dataclass

import numpy as np

from ethocode.decoding.decoders.interface import Decoder, sizes_of_each, standardised, sums_by_class

# Sums of squares are rounded, so that equal ones tie and the first unit wins.
_DECIMALS = 9


@dataclass(frozen=True)
class WithBestUnits:
    """A decoder that sees only the `count` units with the largest F ratio in each labelling."""

    decoder: Decoder
    count: int

    def __call__(
        self, train: np.ndarray, sizes: np.ndarray, orders: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        """Return the scores (labelling, class, test trial)."""
        best = _units_by_f_ratio(train, sizes, orders)[:, : self.count]
        scores = [
            self.decoder(train[:, units], own_sizes, order[None], test[:, units])
            for units, own_sizes, order in zip(
                best, sizes_of_each(sizes, orders), orders, strict=True
            )
        ]
        return np.concatenate(scores)


def _units_by_f_ratio(train: np.ndarray, sizes: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Return (labelling, rank): the units, best first.

    Standardised units share their total sum of squares, so F rises with that between classes.
    """
    z_scores, _ = standardised(train, test=np.empty((0, train.shape[1])))
    between_classes = (sums_by_class(z_scores, sizes, orders) ** 2 / sizes[..., None]).sum(axis=1)
    return np.argsort(-between_classes.round(_DECIMALS), kind="stable")
