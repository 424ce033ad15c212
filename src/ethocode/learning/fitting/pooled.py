"""Fit one set of parameters to all animals, by maximum likelihood."""

from functools import cached_property

import numpy as np

from ethocode.core import InputError, Note, NoteKind
from ethocode.learning.fitting._newton import Optimum, climb, maximise
from ethocode.learning.fitting._profile import profile_interval
from ethocode.learning.fitting.places import Places
from ethocode.learning.fitting.result import Fit
from ethocode.stats import interleaved_folds, jackknife_margin

# The same folds serve the jackknife. With ten, Student's interval is 15% wider than a normal one.
ANIMAL_FOLDS = 10
# A fit without a fold starts near its optimum, and need be no more exact than this, in nats.
_FOLD_PRECISION = 1e-6
_NO_LEARNING = Note(
    "The fit is no better than no learning, so its parameters mean little.", NoteKind.UNRELIABLE
)


class AcrossAnimalsFit(Fit):
    """A fit in which the animals share parameters, so that whole animals are held out."""

    def _test_animals(self) -> np.ndarray:
        """Return (fold, subject): whether the fold holds the subject out."""
        if self._animals < 2:
            raise InputError("Too few animals: leaving some out takes 2. Fit each animal instead.")
        folds = np.arange(min(self._animals, ANIMAL_FOLDS))
        return interleaved_folds(self._animals, ANIMAL_FOLDS) == folds[:, None]

    def _own_notes(self) -> list[Note]:
        """Warn if AIC prefers the model without learning."""
        if not self.candidate.rule.fitted or self.aic <= self._null_model().aic:
            return []
        return [_NO_LEARNING]


class PooledFit(AcrossAnimalsFit):
    """All animals have the same parameters."""

    pooling = "pooled"
    _method = "profile likelihood and jackknife"

    @cached_property
    def _places(self) -> Places:
        """The parameters, with the wider of a profile-likelihood and a jackknife interval."""
        best = self.points[:, :1]
        peak = self._log_likelihood.sum(keepdims=True)
        low, high = profile_interval(self._of_all_animals, Optimum(best, peak), self.level)
        if self._animals > 1:  # animals differ, which the likelihood does not know
            margin = jackknife_margin(self._without_each_fold, self.level)[:, None]
            low = np.minimum(low, best - margin)
            high = np.maximum(high, best + margin)
        return Places(best, low, high, ["all animals"])

    @cached_property
    def _overall(self) -> Places:
        """The only source."""
        return self._places

    def _search(self) -> None:
        """Maximise the sum of the animals' log likelihoods."""
        best = maximise(self._of_all_animals, 1, len(self.free), self.starts).point
        self.size = len(self.free)
        self.points = best.repeat(self._animals, axis=1)
        self._log_likelihood = self._of_each_animal(best[:, None])[0, 0]

    def _cross_validate(self) -> np.ndarray:
        """Score each animal with the fit that left its fold out."""
        by_fold = self._of_each_animal(self._without_each_fold[:, None])[0]
        return np.where(self._test_animals(), by_fold, 0).sum(axis=0)

    @cached_property
    def _without_each_fold(self) -> np.ndarray:
        """The best points (parameter, fold) for the animals outside each fold."""
        is_training = ~self._test_animals()
        folds = len(is_training)
        start = self.points[:, :folds]
        if not self.free:
            return start

        def of_training_animals(points: np.ndarray, fold: np.ndarray) -> np.ndarray:
            """Return the log likelihood (variant, fold) of the animals outside each fold."""
            return np.vecdot(self._of_each_animal(points), is_training[fold])

        return climb(of_training_animals, start, np.arange(folds), precision=_FOLD_PRECISION).point

    def _of_all_animals(self, points: np.ndarray, problems: np.ndarray) -> np.ndarray:
        """Return the summed log likelihood (variant, problem). All problems have the same data."""
        return self._of_each_animal(points).sum(axis=2)

    def _of_each_animal(self, points: np.ndarray) -> np.ndarray:
        """Return log likelihoods (variant, problem, subject) at (parameter, variant, problem)."""
        parameters, variants, problems = points.shape
        as_variants = points.reshape(parameters, variants * problems, 1)
        shared = np.broadcast_to(as_variants, (parameters, variants * problems, self._animals))
        log_likelihood = self.candidate.log_likelihood(shared, np.arange(self._animals))
        return log_likelihood.reshape(variants, problems, self._animals)
