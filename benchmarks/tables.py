"""Print the tables of the accuracy studies."""

import sys

import numpy as np

# Added to the seed of the data, so that an analysis does not draw the same numbers again.
OTHER_SEEDS = 10**6
ROUNDING = 1e-12


def header(*names):
    """Start a Markdown table."""
    print("\n| " + " | ".join(names) + " |")
    print("|---" * len(names) + "|")


def row(*cells):
    """Print a row of it."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def rejected(p_values):
    """Return the share of p-values that are 0.05 or less."""
    return float(np.mean(np.asarray(p_values) <= 0.05))


def covered(estimate, truth):
    """Return the share of an estimate's intervals that hold the truth."""
    inside = (estimate.low <= truth + ROUNDING) & (truth - ROUNDING <= estimate.high)
    return float(np.mean(inside))


def mean_coverage(estimates, truth):
    """Return the same over several estimates."""
    return np.mean([covered(estimate, truth) for estimate in estimates])


def warned(estimate):
    """Return the share of an estimate's results that carry a warning."""
    warnings = [note for note in estimate.notes if note.is_warning]
    if not all(note.concerns for note in warnings):  # one concerns them all
        return 1.0
    flagged = {name for note in warnings for name in note.concerns}
    return len(flagged) / len(np.atleast_1d(estimate.value))


def coverage_cell(estimates, truth):
    """Give the coverage of all the results, and beside it the share that carries a warning."""
    cell = f"{mean_coverage(estimates, truth):.0%}"
    share = np.mean([warned(estimate) for estimate in estimates])
    if share < 0.005:
        return cell
    return f"{cell} ({share:.0%} warn)"


def run(studies):
    """Run the studies named on the command line, or all of them."""
    wanted = sys.argv[1:]
    for study in studies:
        if not wanted or study.__name__ in wanted:
            study()
