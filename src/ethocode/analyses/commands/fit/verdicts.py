"""What the comparison of the models says, in plain words."""

import xarray as xr

from ethocode import learning
from ethocode.analyses.commands.fit.effect_verdicts import effects_in_words
from ethocode.analyses.tree import Verdict, in_words
from ethocode.core import counted, listed

_MOST_NAMED_MODELS = 20
_CAVEAT = "The best of these models need not be a good one: see the data beside its simulations."


def verdicts(
    comparison: learning.Comparison,
    best: learning.Fit,
    effects: learning.Effects | None,
    recovered: xr.Dataset | None,
    copies: int,
) -> list[Verdict]:
    """State the best model, its effects, and how often each model was `recovered` in `copies`."""
    texts = []
    if len(comparison.table) > 1:
        texts.append(_ranking(comparison))
    if best.free:
        texts.append(_parameters(best))
    if effects is not None:
        texts += effects_in_words(effects)
    texts.append(_CAVEAT)
    if recovered is not None:
        texts.append(_recovery(recovered, copies))
    return [Verdict(text) for text in texts]


def _ranking(comparison: learning.Comparison) -> str:
    """Say which models the best one beats: those whose deficit has an interval above 0."""
    best, *others = comparison.table.index
    deficits = comparison.deficit.to_dataset()
    beaten = []
    undecided = []
    for model in others:
        deficit = deficits.sel(model=model)
        if deficit.low > 0:
            beaten.append(f"{model} by {in_words(deficit)}")
        else:
            undecided.append(model)

    text = f"The model {best} predicts held-out responses best."
    if beaten:
        text += f" It beats {listed(beaten, _MOST_NAMED_MODELS)}."
    if undecided:
        text += f" These data do not tell it from {listed(undecided)}."
    return text


def _parameters(fit: learning.Fit) -> str:
    """State a fit's parameters for the animals as a whole."""
    overall = fit.overall.to_dataset().isel(source=0)
    values = [
        f"{name.replace('_', ' ')} {in_words(overall.sel(parameter=name))}" for name in fit.free
    ]
    return f"{fit.candidate.name}, {overall.source.item()}: {'; '.join(values)}."


def _recovery(recovered: xr.Dataset, copies: int) -> str:
    """State how often each model was chosen on data that it had simulated."""
    shares = []
    for model in recovered.simulated.values:
        share = recovered.value.sel(simulated=model, fitted=model).item()
        shares.append(f"{model} {share:.0%}")
    return (
        f"In {counted(copies, 'simulated copy', 'simulated copies')} of the experiment for each "
        f"model, BIC found the true one this often: {listed(shares, _MOST_NAMED_MODELS)}."
    )
