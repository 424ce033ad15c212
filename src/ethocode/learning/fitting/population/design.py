"""The linear part of a hierarchy: how groups, covariates and conditions shift the parameters.

Each parameter is handled as the logit of its place in its range. An animal has a random effect for
each parameter's mean over the conditions, and one for each way in which the conditions differ. The
effects are Gaussian, with means that depend linearly on the animal's group and covariates. The
`coefficients` of a population are those regression weights, and then the logs of the deviations.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ethocode.learning.fitting.population.predictors import MEAN, Level, Predictors

# Whether an animal learns at all holds for all its conditions. One animal shows no spread in its
# chance of that, so the deviation of this parameter is not fitted, but held at 1.
NON_LEARNERS = "non_learners"


class Population(NamedTuple):
    """The `mean` and the `deviation` (animal, effect) of each animal's random effects."""

    mean: np.ndarray
    deviation: np.ndarray


class _Effect(NamedTuple):
    """A random effect on a `parameter`: the weight of one `column` that varies within animals."""

    parameter: str
    column: int


class Design:
    """The map from a population's coefficients to each animal's random effects and logits.

    Parameters
    ----------
    parameters
        The names of the free parameters.
    predictors
        What differs between animals, and within them.
    shifted
        The parameters that the predictors may shift.

    Attributes
    ----------
    animals, effects, size, regression_size
        The numbers of animals, random effects, coefficients, and regression weights among those.
    jacobian
        (animal, 2 * effect, coefficient): gives the effects' means and then their log deviations.
    residual_share
        What is left of each animal's variance in its residual: 1 - its leverage.
    """

    def __init__(
        self, parameters: Sequence[str], predictors: Predictors, shifted: Collection[str]
    ) -> None:
        """List the random effects, and build the linear maps."""
        self.parameters = list(parameters)
        self.between = predictors.between
        self._within = predictors.within
        self._shifted = shifted
        self._effects = []
        for name in parameters:
            varies_within = name in shifted and name != NON_LEARNERS
            columns = self._within.shape[1] if varies_within else 1
            self._effects += [_Effect(name, column) for column in range(columns)]
        self.animals = len(self.between)
        self.effects = len(self._effects)
        self._means = self._means_of(self.between)
        self._deviations = self._deviations_of(predictors.within_kinds)
        self.regression_size = self._means.shape[2]
        self.size = self.regression_size + self._deviations.shape[1]
        self.jacobian = np.zeros((self.animals, 2 * self.effects, self.size))
        self.jacobian[:, : self.effects, : self.regression_size] = self._means
        self.jacobian[:, self.effects :, self.regression_size :] = self._deviations
        self._loadings = self._loadings_of(self._within)
        self._least_squares = np.linalg.pinv(self.between)
        leverage = np.vecdot(self.between, self._least_squares.T)
        # An animal that is a group of its own has no residual. It counts as one of a pair.
        self.residual_share = np.maximum(1 - leverage, 0.5)

    @property
    def mean_effects(self) -> list[int]:
        """The index of the effect that is each parameter's mean over the conditions."""
        return [self._effects.index(_Effect(name, 0)) for name in self.parameters]

    def population(self, coefficients: np.ndarray) -> Population:
        """Return the Gaussian from which each animal's effects come."""
        both = self.jacobian @ coefficients
        return Population(both[:, : self.effects], np.exp(both[:, self.effects :]))

    def logits(self, effects: np.ndarray) -> np.ndarray:
        """Turn effects (animal, effect, draw) into logits (parameter, condition, draw, animal)."""
        return np.tensordot(self._loadings, effects.transpose(1, 2, 0), axes=1)

    def logit_of(self, parameter: str, level: Level) -> np.ndarray:
        """Return the weights that turn the coefficients into a level's median logit."""
        of_effects = self._loadings_of(level.within[None])[self.parameters.index(parameter), 0]
        weights = np.zeros(self.size)
        weights[: self.regression_size] = of_effects @ self._means_of(level.between[None])[0]
        return weights

    def fitted_to(self, mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """Return the coefficients that suit the animals' posterior moments best: a step of EM."""
        weights = np.linalg.lstsq(self._means.reshape(mean.size, -1), mean.ravel())[0]
        squares = (mean - self._means @ weights) ** 2 + np.einsum("aee->ae", covariance)
        return np.concatenate([weights, np.log(self._pooled(squares)) / 2])

    def without(self, contrasts: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Set `contrasts` to 0, and add the variance that they explained to the animals' own."""
        removed = np.linalg.pinv(contrasts) @ contrasts @ coefficients
        squares = (self._means @ removed[: self.regression_size]) ** 2
        variances = np.exp(2 * coefficients[self.regression_size :]) + self._pooled(squares)
        weights = (coefficients - removed)[: self.regression_size]
        return np.concatenate([weights, np.log(variances) / 2])

    def degrees_of_freedom(self, between: np.ndarray) -> float:
        """Return Satterthwaite's degrees of freedom for a combination of the animals' predictors.

        For one group of n animals they are n - 1, and for two equal groups 2 (n - 1).
        """
        shares_of_variance = (between @ self._least_squares) ** 2
        return shares_of_variance.sum() ** 2 / (shares_of_variance**2 / self.residual_share).sum()

    def _pooled(self, squares: np.ndarray) -> np.ndarray:
        """Return the mean of `squares` (animal, effect) for each deviation."""
        return squares.mean(axis=0) @ self._deviations / self._deviations.sum(axis=0)

    def _loadings_of(self, within: np.ndarray) -> np.ndarray:
        """Return (parameter, condition, effect): what each effect adds to each logit."""
        loadings = np.zeros((len(self.parameters), len(within), self.effects))
        for index, (name, column) in enumerate(self._effects):
            loadings[self.parameters.index(name), :, index] = within[:, column]
        return loadings

    def _means_of(self, between: np.ndarray) -> np.ndarray:
        """Return (animal, effect, regression weight). Each effect has weights of its own."""
        blocks = []
        for index, effect in enumerate(self._effects):
            own = between if effect.parameter in self._shifted else between[:, :1]
            block = np.zeros((len(between), self.effects, own.shape[1]))
            block[:, index] = own
            blocks.append(block)
        return np.concatenate(blocks, axis=2)

    def _deviations_of(self, within_kinds: Sequence[str]) -> np.ndarray:
        """Return (effect, deviation): 1 where the effect has that deviation.

        The contrasts between conditions share one, so that the order of those cannot matter.
        """
        kinds = [(name, within_kinds[column]) for name, column in self._effects]
        fitted = [kind for kind in dict.fromkeys(kinds) if kind != (NON_LEARNERS, MEAN)]
        return np.array([[kind == other for other in fitted] for kind in kinds], float)


def place_of(logits: np.ndarray) -> np.ndarray:
    """Return the place from 0 to 1: the logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)
