"""Count the correct decisions of many labellings, in one pass over their scores.

For 100 labellings, 8 classes and 400 test responses, it takes 0.4 ms and NumPy's way 3 ms. It also
needs no temporary arrays of the size of the scores.
"""

import numpy as np

from ethocode.compute import kernel

# Scores this close are tied, and share the credit. Rounding must not decide between equal classes.
TIE = 1e-9


def decision_shares(scores: np.ndarray, axis: int = -1) -> np.ndarray:
    """Return each class's share of the decision: 1 for the best along `axis`, unless it ties."""
    is_best = scores >= scores.max(axis=axis, keepdims=True) - TIE
    return is_best / is_best.sum(axis=axis, keepdims=True)


@kernel()
def add_correct(
    accuracy: np.ndarray, first: int, scores: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> None:
    """Add the weight of each trial whose own class scores highest; a tie among k gives 1/k of it.

    Parameters
    ----------
    accuracy
        The sums to add to, (bin, labelling).
    first
        The column of `accuracy` that belongs to the first of these labellings.
    scores
        (labelling, class, bin, trial).
    labels
        The correct class, (labelling, trial).
    weights
        What one trial of each class is worth.
    """
    labellings, classes, bins, trials = scores.shape
    for labelling in range(labellings):
        for time in range(bins):
            for trial in range(trials):
                label = labels[labelling, trial]
                own_score = scores[labelling, label, time, trial]
                ahead = 0
                tied = 0
                for other in range(classes):
                    lead = scores[labelling, other, time, trial] - own_score
                    ahead += lead > TIE
                    tied += abs(lead) <= TIE
                # Under the null an `if` here cannot be predicted, and slows the kernel by a third.
                is_best = ahead == 0
                accuracy[time, first + labelling] += is_best * weights[label] / max(tied, 1)
