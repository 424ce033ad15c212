"""Use a scikit-learn classifier as a decoder."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ethocode.decoding.decoders.interface import sizes_of_each

# Keeps the logarithm of a probability finite.
_LEAST_PROBABILITY = 1e-30
# A lead in log probability that counts as no tie, and hardly moves a posterior.
_SMALL_LEAD = 1e-6


@runtime_checkable
class Classifier(Protocol):
    """A scikit-learn classifier. It needs `predict_proba`, `decision_function` or `predict`."""

    def fit(self, responses: np.ndarray, labels: np.ndarray, /) -> Any:
        """Learn from responses (trial, unit), and return the fitted classifier."""


@dataclass(frozen=True)
class Refitted:
    """A decoder that fits a fresh copy of a classifier to each labelling."""

    classifier: Classifier

    def __call__(
        self, train: np.ndarray, sizes: np.ndarray, orders: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        """Return the scores (labelling, class, test trial)."""
        classes = sizes.shape[-1]
        scores = []
        for own_sizes, order in zip(sizes_of_each(sizes, orders), orders, strict=True):
            labels = np.repeat(np.arange(classes), own_sizes)
            log_prior = np.log(own_sizes / own_sizes.sum())
            model = _seeded_copy(self.classifier).fit(train[order], labels)
            log_likelihood = _log_posterior(model, test, classes) - log_prior
            scores.append(log_likelihood.T)
        return np.array(scores)


def _seeded_copy(classifier: Classifier) -> Classifier:
    """Return an unfitted copy, with every seed that was left open set to 0."""
    from sklearn.base import clone

    model = clone(classifier)
    open_seeds = {
        name: 0
        for name, value in model.get_params().items()
        if name.endswith("random_state") and value is None
    }
    return model.set_params(**open_seeds)


def _log_posterior(model: Any, test: np.ndarray, classes: int) -> np.ndarray:
    """Return (trial, class): log probabilities, or the nearest thing that the model offers."""
    if hasattr(model, "predict_proba"):
        log_probabilities = np.log(np.maximum(model.predict_proba(test), _LEAST_PROBABILITY))
        return _with_decisions_first(log_probabilities, model.predict(test))
    if hasattr(model, "decision_function"):
        margins = model.decision_function(test)
        if margins.ndim == 1:  # with two classes, it gives the second one's lead
            return np.column_stack([np.zeros_like(margins), margins])
        return margins
    return np.eye(classes)[model.predict(test)]


def _with_decisions_first(scores: np.ndarray, decided: np.ndarray) -> np.ndarray:
    """Let a decision stand where the scores (trial, class) favour another class, as SVC's may."""
    best = scores.max(axis=1)
    overruled = np.flatnonzero(scores[np.arange(len(scores)), decided] < best)
    scores[overruled, decided[overruled]] = best[overruled] + _SMALL_LEAD
    return scores
