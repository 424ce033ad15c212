"""Run a plan on one time bin: held-out predictions, their calibration, and the shuffled null."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_softmax

from ethocode.compute import blocks
from ethocode.decoding.decoders.interface import Decoder
from ethocode.decoding.decoders.lda import LDA
from ethocode.decoding.validation.calibration import Calibration
from ethocode.decoding.validation.plans import InnerPart, Plan
from ethocode.decoding.validation.trials import Split

# A batch of labellings makes about this many numbers, so that they stay in the processor's cache,
_NUMBERS_AT_ONCE = 2**19
# but it has enough labellings to keep the matrix products efficient.
_LEAST_LABELLINGS = 16
# Labellings that fit in this much memory are drawn once, and not again for each fold and bin.
_MOST_KEPT_BYTES = 2**22


@dataclass(frozen=True)
class Predictions:
    """What the decoders of one training bin say about the trials that they did not see.

    Attributes
    ----------
    log_joint
        The log likelihood plus the log prior, (bin, tested trial, class). It makes the decisions.
    log_posterior
        The same, normalised and perhaps calibrated.
    statistic
        That of the test, for the class of the highest likelihood, (bin, null, labelling). The true
        labelling comes first.
    """

    log_joint: np.ndarray
    log_posterior: np.ndarray
    statistic: np.ndarray


@dataclass(frozen=True)
class Validation:
    """Everything about a decoding but the responses.

    Attributes
    ----------
    uniform_prior
        Whether to treat all classes as equally likely.
    is_transfer
        Whether fits are tested on other bins or conditions than they were trained on. The first
        null shuffles all labels. A transfer has a second, which shuffles only those of the training
        trials: an arbitrary decoder can score far from chance where test trials are well separated.
    seed
        The stream of the shuffles, which are the same for every fold and bin.
    """

    plan: Plan
    decoder: Decoder
    uniform_prior: bool
    is_transfer: bool
    permutations: int
    seed: np.random.SeedSequence

    def run(self, training: np.ndarray, testing: np.ndarray) -> Predictions:
        """Fit on `training` (trial, unit), and test on each bin of `testing` (bin, trial, unit)."""
        plan = self.plan
        inner_scores = [self._inner_scores(training, split) for split in plan.inner]
        outer_scores, statistic = self._outer_scores(training, testing)
        log_joint = []
        log_posterior = []
        for fold, scores in enumerate(outer_scores):
            prior = self._prior(plan.outer[fold])
            log_joint.append(scores + np.log(prior))
            if plan.inner_parts:
                calibration = self._calibration(plan.inner_parts[fold], inner_scores, prior)
                log_posterior.append(np.log(calibration.posterior(scores)))
            else:
                log_posterior.append(log_softmax(log_joint[-1], axis=-1))
        return Predictions(
            np.concatenate(log_joint, axis=1), np.concatenate(log_posterior, axis=1), statistic
        )

    def _inner_scores(self, training: np.ndarray, split: Split) -> np.ndarray:
        """Return an inner split's scores (test trial, class), with the true labels."""
        fit = _Fit(self.decoder, training, training[None], split, many=False)
        as_listed = np.arange(len(split.train))[None]
        return fit.scores(split.sizes, as_listed)[0, :, 0].T

    def _outer_scores(
        self, training: np.ndarray, testing: np.ndarray
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Fit every outer split to every labelling.

        Returns each split's scores with the true labels, (bin, test trial, class), and the
        statistic (bin, null, labelling).
        """
        nulls = 2 if self.is_transfer else 1
        totals = np.zeros((nulls, self.plan.terms, len(testing), 1 + self.permutations))
        batch_size = self._batch_size(testing)
        true_scores = []
        # Both loops stay in one function: a return after each split would free the large arrays,
        # and fetching their memory again takes a quarter of the time.
        for split in self.plan.outer:
            fit = _Fit(self.decoder, training, testing, split, many=self.permutations > 0)
            done = 0
            for labellings in self._labellings(batch_size):
                scores = fit.scores(*self.plan.training_classes(labellings, split))
                if done == 0:
                    true_scores.append(scores[0].transpose(1, 2, 0).copy())
                for null, correct in enumerate(self._correct_classes(labellings)):
                    self.plan.add_to_totals(totals[null], done, scores, correct, split)
                done += len(labellings)
        statistics = [statistic for own in totals for statistic in self.plan.statistics(own)]
        return true_scores, np.stack(statistics, axis=1)

    def _correct_classes(self, labellings: np.ndarray) -> list[np.ndarray]:
        """Return, for each null, the class (labelling, trial) that counts as correct."""
        by_null = [self.plan.codes_under(labellings)]
        if self.is_transfer:
            by_null.append(np.broadcast_to(self.plan.labels.codes, labellings.shape))
        return by_null

    def _prior(self, split: Split) -> np.ndarray:
        """Return each class's probability."""
        if self.uniform_prior:
            return np.full(len(split.sizes), 1 / len(split.sizes))
        return self.plan.class_shares(split)

    def _calibration(
        self, parts: list[InnerPart], inner_scores: list[np.ndarray], prior: np.ndarray
    ) -> Calibration:
        """Fit one outer split's calibration to the inner predictions for its training trials."""
        if not parts:  # nothing shows how far to trust this fit, so its posterior is the prior
            return Calibration(prior, inverse_temperature=0.0, prior_share=1.0)
        plan = self.plan
        scores = np.concatenate([inner_scores[part.split][part.rows] for part in parts])
        trials = np.concatenate([plan.inner[part.split].test[part.rows] for part in parts])
        return Calibration.fitted(scores, plan.labels.codes[trials], prior)

    def _batch_size(self, testing: np.ndarray) -> int:
        """Return how many labellings to fit at once; each has scores, class sums and an order."""
        bins, trials, units = testing.shape
        classes = len(self.plan.labels.names)
        most_tested = max(len(split.test) for split in self.plan.outer)
        numbers = classes * (bins * most_tested + units) + trials
        return max(_NUMBERS_AT_ONCE // numbers, _LEAST_LABELLINGS)

    def _labellings(self, most: int) -> Iterator[np.ndarray]:
        """Yield the true labelling and the shuffles, (labelling, trial), `most` at a time."""
        batches: Iterable[np.ndarray] | None = self._kept_labellings
        if batches is None:
            batches = self.plan.labellings(self.seed, self.permutations)
        for batch in batches:
            for part in blocks(len(batch), most):
                yield batch[part].astype(np.intp)

    @cached_property
    def _kept_labellings(self) -> list[np.ndarray] | None:
        """All batches of labellings in the narrowest type, or None if they are too large."""
        trials = len(self.plan.labels.codes)
        narrowest = np.min_scalar_type(trials)
        if (1 + self.permutations) * trials * narrowest.itemsize > _MOST_KEPT_BYTES:
            return None
        batches = self.plan.labellings(self.seed, self.permutations)
        return [batch.astype(narrowest) for batch in batches]


class _Fit:
    """A decoder with the training and the test responses of one split."""

    def __init__(
        self,
        decoder: Decoder,
        training: np.ndarray,
        testing: np.ndarray,
        split: Split,
        *,
        many: bool,
    ) -> None:
        self._bins, _, units = testing.shape
        train = training[split.train]
        test = np.asarray(testing[:, split.test], float).reshape(-1, units)
        self._score: Callable[[np.ndarray, np.ndarray], np.ndarray]
        if isinstance(decoder, LDA):  # it shares a factorisation between batches of labellings
            self._score = decoder.prepared(train, test, many)
        else:
            self._score = lambda sizes, orders: decoder(train, sizes, orders, test)

    def scores(self, sizes: np.ndarray, orders: np.ndarray) -> np.ndarray:
        """Fit labellings as a `Decoder` does, and return (labelling, class, bin, test trial)."""
        scores = self._score(sizes, orders)
        return scores.reshape(*scores.shape[:2], self._bins, -1)
