"""The most probable weights, for any design, noise and prior (Wu, David & Gallant 2006).

Each case comes down to least squares. Poisson and Bernoulli noise give such a problem at every
Newton step, and the prior's settings are chosen on the evidence of that problem.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ethocode.encoding.designs import Design, Sums, total
from ethocode.encoding.evidence import Posterior, Problem
from ethocode.encoding.noise import GAUSSIAN, Noise
from ethocode.encoding.priors import Prior, Shape, ridge
from ethocode.encoding.segments import Segment

# Refractory lags have no finite best weight, so history has a prior: a deviation of 3.
_HISTORY_PRECISION = 1 / 9
# Below this many weights, loading the quicker solver for folds costs more than it saves.
_LARGE = 200
_MOST_STEPS, _TUNING_STEPS = 60, 8


@dataclass(frozen=True, eq=False)
class Solution:
    """All weights (column, output), and each output's posterior of the lagged stimulus's."""

    weights: np.ndarray
    posteriors: list[Posterior]
    problem: Problem
    sums: Sums
    settled: bool = True


@dataclass(frozen=True, eq=False)
class Solver:
    """One choice of design, noise and prior. Outputs share a solver only if they share X'X."""

    design: Design
    noise: Noise
    prior: Prior
    shape: Shape
    strength: float | None

    def fit(
        self, folds: Sequence[Sequence[Segment]], cross_validate: bool = True
    ) -> tuple[Solution, list[np.ndarray]]:
        """Return the solution for all the data, and the weights without each fold."""
        segments = [segment for fold in folds for segment in fold]
        level = np.sum([np.ones(len(s)) @ s.mean for s in segments], axis=0) / sum(
            map(len, segments)
        )
        others = range(len(folds) * cross_validate)
        if self.noise is not GAUSSIAN:
            start = np.r_[self.noise.drive(level), np.zeros(self.design.size - 1)][:, None]
            # A rough fit to a tenth of the samples saves the first steps on all of them.
            some = [[s.cut(slice(0, -(-len(s) // 10))) for s in segments]]
            if sum(np.count_nonzero(s.mean) for s in some[0]) > 10 * self.design.size:
                start = replace(self, prior=ridge)._newton(some, start, np.ones(1), 10)[0].weights
            whole, parts = self._newton(folds, start, None, 1e-11)
            rest = ([*folds[:k], *folds[k + 1 :]] for k in others)
            # The sums at the whole solution already give a fold its first step.
            starts = (
                self._solve(whole.sums - parts[k], whole.problem.inflation).weights for k in others
            )
            return whole, [
                self._newton(own, first, whole.problem.inflation, 1e-2)[0].weights
                for own, first in zip(rest, starts, strict=True)
            ]
        parts = [self.design.sums(fold, level) for fold in folds]
        whole = self._tuned(parts)
        without = [
            self._solve(whole.sums - parts[k], whole.problem.inflation, weights_only=True).weights
            for k in others
        ]
        for weights in (whole.weights, *without):
            weights[0] += level
        return whole, without

    def ridge_without_each(self, parts: Sequence[Sums]) -> list[np.ndarray]:
        """Return the weights, but for the constant, with every column under one ridge."""
        plain, whole = (
            replace(self, design=Design(np.arange(1), np.zeros(self.design.size - 1))),
            total(parts),
        )
        return [
            plain._solve(whole - part, np.ones(len(whole.squares)), rough=True).weights[1:]
            for part in parts
        ]

    def _tuned(self, parts: Sequence[Sums]) -> Solution:
        """Solve, allowing for residuals that are not independent.

        Under independence, each fold's pull on the weights has a known variance. Its excess over
        that tempers the evidence and widens the intervals.
        """
        sums = total(parts)
        first = self._solve(sums, np.ones(len(sums.squares)), rough=True)
        pulls = np.array(
            [(part.cross - part.gram @ first.weights)[self.design.linear] for part in parts]
        )
        pulls -= pulls.mean(axis=0)
        found = np.array(
            [
                one.spreads @ ((pulls[..., k] @ one.axes) ** 2).sum(axis=0)
                for k, one in enumerate(first.posteriors)
            ]
        )
        degrees = (
            np.array([one.degrees for one in first.posteriors]) * (len(parts) - 1) / len(parts)
        )
        ratio = found / np.maximum(degrees * [one.noise for one in first.posteriors], 1e-300)
        return self._solve(sums, np.maximum(ratio, 1), reuse=first.problem)

    def _solve(
        self,
        sums: Sums,
        inflation: np.ndarray,
        *,
        rough: bool = False,
        weights_only: bool = False,
        reuse: Problem | None = None,
    ) -> Solution:
        """Take out every column but the lagged stimulus, and hand the rest to the prior."""
        linear, known = self.design.linear, self.noise is not GAUSSIAN
        rest = np.r_[0, linear.stop : self.design.size]
        held = sums.gram[np.ix_(rest, rest)] + np.diag(self._precisions(sums, inflation))
        follows, alone = np.split(
            np.linalg.solve(held, np.hstack([sums.gram[rest, linear], sums.cross[rest]])),
            [linear.stop - 1],
            axis=1,
        )
        problem = Problem(
            sums.gram[linear, linear] - sums.gram[linear, rest] @ follows,
            sums.cross[linear] - sums.gram[linear, rest] @ alone,
            sums.squares - (sums.cross[rest] * alone).sum(axis=0),
            sums.rows - 1,
            inflation,
            known,
        )
        if reuse is not None and not self.design.quadratic:
            vars(problem)["spectrum"] = reuse.spectrum
        weights, found = np.empty(sums.cross.shape), []
        if weights_only and self.prior is ridge and self.strength is None and linear.stop > _LARGE:
            from ethocode.encoding.tridiagonal import ridge_weights

            weights[linear] = ridge_weights(problem)
        else:
            found = (ridge if rough else self.prior)(problem, self.shape, self.strength)
            weights[linear] = np.transpose([one.weights for one in found])
        weights[rest] = alone - follows @ weights[linear]
        return Solution(weights, found, problem, sums)

    def _precisions(self, sums: Sums, inflation: np.ndarray) -> np.ndarray:
        """Return the ridge on the constant, on the products and on the history."""
        design = self.design
        products = design.size - design.linear.stop - design.history
        penalty = 0.0
        if products:  # the products get a ridge of their own, with the rest left free
            order = np.r_[
                0,
                design.linear.stop : design.size - design.history,
                1 : design.linear.stop,
                design.size - design.history : design.size,
            ]
            turned = replace(sums, gram=sums.gram[np.ix_(order, order)], cross=sums.cross[order])
            layout = Design(np.arange(1), np.zeros(products), history=design.size - products - 1)
            penalty = (
                replace(self, design=layout)
                ._solve(turned, inflation, rough=True)
                .posteriors[0]
                .strength
            )
        usual = (
            _HISTORY_PRECISION if self.noise is not GAUSSIAN else 1e-9 * sums.gram[-1, -1] + 1e-300
        )
        return np.r_[0, np.full(products, penalty), np.full(design.history, self.strength or usual)]

    def _newton(
        self,
        folds: Sequence[Sequence[Segment]],
        weights: np.ndarray,
        inflation: np.ndarray | None,
        precision: float,
    ) -> tuple[Solution, list[Sums]]:
        previous, likelihood = weights, -np.inf
        for step in range(_MOST_STEPS):
            parts, values = zip(*(self._working(fold, weights) for fold in folds), strict=True)
            # A prior may rightly give up a little likelihood; an overshoot loses much.
            if sum(values) < likelihood - 10 - 0.01 * abs(likelihood):
                weights = (weights + previous) / 2
                continue
            sums = total(parts)
            found = self._tuned(parts) if inflation is None else self._solve(sums, inflation)
            change = (found.weights - weights)[:, 0]
            if (gain := change @ sums.gram @ change) < (
                precision if step < _TUNING_STEPS or self.strength is not None else 1
            ):
                return found, list(parts)
            # Far from the optimum, a full step can send a rate to its limit.
            previous, likelihood, weights = (
                weights,
                sum(values),
                weights + min(1, (sums.gram[0, 0] * 4 / gain) ** 0.5) * change[:, None],
            )
        return replace(found, settled=False), list(parts)

    def _working(self, segments: Sequence[Segment], weights: np.ndarray) -> tuple[Sums, float]:
        """Return the weighted least-squares problem at these weights, and their log likelihood."""
        size, value, rows = self.design.size, 0.0, 0
        gram, slope = np.zeros((size, size)), np.zeros(size)
        for block, response, repeats in self.design.rows(segments):
            drive = block @ weights[:, 0]
            mean = self.noise.mean(drive)
            scaled = block * np.sqrt(repeats * self.noise.variance(mean))[:, None]
            gram += scaled.T @ scaled
            slope += repeats * (response[:, 0] - mean) @ block
            value, rows = (
                value + repeats * self.noise.log_likelihood(response[:, 0], drive).sum(),
                rows + len(block),
            )
        return Sums(gram, slope[:, None] + gram @ weights, np.zeros(1), rows), value
