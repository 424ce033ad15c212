"""Linear discriminant analysis with shrinkage, for many labellings at the cost of few.

For n centred training trials of N units, let T be the total covariance, S (class, unit) the class
sums, and w = 1 / (class size * n). The within-class covariance is W = T - S' diag(w) S, and with
the shrinkage g it becomes

    C = (1 - g) W + g tr(W) / N I = D - (1 - g) S' diag(w) S,    D = (1 - g) T + g tr(W) / N I.

No labelling changes T, so on T's principal axes D is diagonal for all of them. By Woodbury's
identity, what is left to invert has one row a class:

    S C^-1 = (I - (1 - g) G diag(w))^-1 S D^-1,    G = S D^-1 S'.

A class with the mean m gives a response x the score m' C^-1 x - m' C^-1 m / 2.
"""

from dataclasses import dataclass

import numpy as np

from ethocode.core import InputError
from ethocode.decoding.decoders.interface import linear_scores, standardised, sums_by_class

# The automatic shrinkage is at least this, so that C can always be inverted.
_LEAST_SHRINKAGE = 0.01
# The least tr(W), as a share of tr(T), for classes that have no noise.
_LEAST_NOISE = 1e-9
# A variance, or a difference of two, below this share of the largest is rounding error.
_ROUNDING = 1e-12
# Keeps the divisions finite where no unit varies. Its square is still above 0.
_TINY = 1e-100


@dataclass(frozen=True)
class LDA:
    """Gaussian classes with one covariance, shrunk towards a multiple of the identity.

    Parameters
    ----------
    shrinkage
        From above 0 to 1, for the responses as they are. By default units are standardised, and
        each fit takes the oracle-approximating value.

    References
    ----------
    Chen, Wiesel, Eldar & Hero (2010). Shrinkage algorithms for MMSE covariance estimation.
    IEEE Trans Signal Process 58:5016.

    Examples
    --------
    >>> from ethocode.decoding import decode
    >>> decode([0, 1] * 10, [0, 5, 1, 6] * 5, LDA(0.1)).accuracy.value
    1.0
    """

    shrinkage: float | None = None

    def __post_init__(self) -> None:
        if self.shrinkage is not None and not 0 < self.shrinkage <= 1:
            raise InputError(f"`shrinkage` must be above 0 and at most 1; got {self.shrinkage!r}.")

    def __call__(
        self, train: np.ndarray, sizes: np.ndarray, orders: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        """Fit each labelling, and score the test trials.

        Parameters
        ----------
        train
            The training responses, (trial, unit).
        sizes
            The number of training trials in each class, or (labelling, class) if that varies.
        orders
            (labelling, trial). Each row lists the rows of `train`, class by class.
        test
            The test responses, (trial, unit).

        Returns
        -------
        np.ndarray
            Log likelihoods (labelling, class, test trial), up to a term that all classes share.
        """
        return self.prepared(train, test, many=len(orders) > 1)(sizes, orders)

    def prepared(self, train: np.ndarray, test: np.ndarray, many: bool) -> "PreparedLDA":
        """Do the work that all labellings share.

        Parameters
        ----------
        train, test
            As in a call.
        many
            Whether more than one labelling will be scored at once.

        Returns
        -------
        PreparedLDA
            A function from sizes and orders to scores.
        """
        train, test = standardised(train, test, each_unit=self.shrinkage is None)
        varying_units = max(int(train.any(axis=0).sum()), 1)
        trials, units = train.shape
        if units > trials:
            responses = _on_axes_of_the_trials(train, test)
        elif many:
            responses = _on_principal_axes(train, test)
        else:  # for one labelling, a solve is quicker than an eigendecomposition
            responses = _Responses(train, test, train.T @ train / trials)
        return PreparedLDA(responses, varying_units, self.shrinkage)


@dataclass(frozen=True)
class _Responses:
    """Training and test responses (trial, axis), and T: a matrix, or its diagonal if it is one."""

    train: np.ndarray
    test: np.ndarray
    total: np.ndarray

    @property
    def is_diagonal(self) -> bool:
        """Whether the axes are T's principal axes."""
        return self.total.ndim == 1


@dataclass(frozen=True)
class PreparedLDA:
    """One split of the trials, ready to score labellings. The symbols are those of the module.

    Attributes
    ----------
    units
        N: the units that vary in training.
    shrinkage
        g, or None to choose it for each labelling.
    """

    responses: _Responses
    units: int
    shrinkage: float | None

    def __call__(self, sizes: np.ndarray, orders: np.ndarray) -> np.ndarray:
        """Return the scores (labelling, class, test trial)."""
        class_weights = 1 / (sizes[..., None, :] * len(self.responses.train))  # w, as a row
        # Working with sums, not means, saves passes over the largest arrays.
        sums = sums_by_class(self.responses.train, sizes, orders)
        shrinkage, within_trace = self._shrinkage_and_trace(sums, class_weights)
        kept = (1 - shrinkage)[:, None, None]
        ridge = (shrinkage * within_trace / self.units)[:, None, None]
        solved = self._solve(sums, kept, ridge)  # S D^-1
        gram = solved @ sums.mT  # G
        woodbury = np.linalg.inv(np.eye(sizes.shape[-1]) - kept * gram * class_weights)
        to_means = woodbury / sizes[..., None]  # m' C^-1 is a row of to_means @ solved
        scores = to_means @ linear_scores(solved, self.responses.test)
        scores -= (np.vecdot(to_means, gram) / (2 * sizes))[..., None]
        return scores

    def _solve(self, sums: np.ndarray, kept: np.ndarray, ridge: np.ndarray) -> np.ndarray:
        """Return S D^-1, (labelling, class, axis). Unless T is diagonal, there is one labelling."""
        total = self.responses.total
        if self.responses.is_diagonal:
            return sums * (1 / (kept * total + ridge))
        shrunk_total = kept[0] * total + ridge[0] * np.eye(len(total))
        return np.linalg.solve(shrunk_total, sums[0].T).T[None]

    def _shrinkage_and_trace(
        self, sums: np.ndarray, class_weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return g and tr(W) for each labelling."""
        total = self.responses.total
        total_trace = total.sum() if self.responses.is_diagonal else np.trace(total)
        # S S' diag(w) is small, and has the eigenvalues of the between-class covariance.
        between = sums @ sums.mT * class_weights
        within_trace = total_trace - np.trace(between, axis1=1, axis2=2)
        within_trace = np.maximum(within_trace, _LEAST_NOISE * total_trace + _TINY)
        if self.shrinkage is not None:
            return np.full(len(sums), self.shrinkage), within_trace
        trace_of_square = self._trace_of_square(sums, between, class_weights)
        degrees = max(len(self.responses.train) - sums.shape[1], 1)
        return self._oracle_shrinkage(within_trace, trace_of_square, degrees), within_trace

    def _trace_of_square(
        self, sums: np.ndarray, between: np.ndarray, class_weights: np.ndarray
    ) -> np.ndarray:
        """Return tr(W²) = tr(T²) - 2 tr(T B) + tr(B²), where B = T - W."""
        total = self.responses.total
        if self.responses.is_diagonal:
            through_total = (sums * sums) @ total
        else:
            through_total = np.vecdot(sums @ total, sums)
        cross_term = 2 * np.vecdot(through_total, class_weights[..., 0, :])
        return np.vdot(total, total) - cross_term + (between * between.mT).sum(axis=(1, 2))

    def _oracle_shrinkage(
        self, trace: np.ndarray, trace_of_square: np.ndarray, degrees: int
    ) -> np.ndarray:
        """Return g = (tr(W²) + tr(W)²) / (d (tr(W²) - tr(W)² / N)).

        This is the oracle-approximating rule of Chen et al. (2010) without its terms in 2 / N,
        and with W's degrees of freedom d for its sample size.
        """
        anisotropy = np.maximum(trace_of_square - trace**2 / self.units, _ROUNDING * trace**2)
        shrinkage = (trace_of_square + trace**2) / (degrees * anisotropy)
        return np.clip(shrinkage, _LEAST_SHRINKAGE, 1)


def _on_principal_axes(train: np.ndarray, test: np.ndarray) -> _Responses:
    """Rotate the responses so that the total covariance is diagonal."""
    variances, axes = np.linalg.eigh(train.T @ train / len(train))
    return _Responses(train @ axes, test @ axes, np.maximum(variances, 0))


def _on_axes_of_the_trials(train: np.ndarray, test: np.ndarray) -> _Responses:
    """Do the same from the trials' Gram matrix, which is smaller if there are more units.

    Class means lie in the span of the training trials, so the other axes add nothing to a score.
    """
    trials = len(train)
    variances, vectors = np.linalg.eigh(train @ train.T / trials)
    in_span = variances >= _ROUNDING * variances[-1]
    variances = variances[in_span]
    vectors = vectors[:, in_span]
    singular_values = np.sqrt(np.maximum(variances, _TINY**2) * trials)
    rotated_test = test @ train.T @ (vectors / singular_values)
    return _Responses(vectors * singular_values, rotated_test, variances)
