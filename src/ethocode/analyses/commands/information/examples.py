"""The responses of a few units on every trial, for the report's first figure."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from ethocode.analyses.commands.information.estimates import Estimates
from ethocode.analyses.commands.information.responses import only_units
from ethocode.analyses.commands.information.settings import InformationSettings
from ethocode.analyses.experiments.parts import Experiment
from ethocode.analyses.time_bins import TimeBins, resolution, round_width, shortest_bin
from ethocode.spikes import Recording, pooled_counts

# The units whose responses are kept: by default, and at most.
_EXAMPLES = 3
MOST_EXAMPLES = 12
# The least numbers of bins in the span: for a raster, for the image of a trace, and for a
# peri-stimulus time histogram.
_RASTER_BINS = 600
_TRACE_BINS = 50
_HISTOGRAM_BINS = 20


def examples(
    experiment: Experiment, found: Estimates, settings: InformationSettings, bins: TimeBins
) -> xr.Dataset:
    """Return each example's trials (rows, by stimulus), and its mean `rate` for each stimulus."""
    recordings = []
    for unit in _shown_units(experiment, found, settings):  # one at a time, to keep their order
        recordings += only_units(experiment.neurons.recordings, [unit])
    stimuli = experiment.neurons.stimuli
    coarse = _in_bins(recordings, stimuli, bins, _HISTOGRAM_BINS)
    in_order = list(dict.fromkeys(coarse.stimulus.values))
    mean = coarse.groupby("stimulus").mean().sel(stimulus=in_order).drop_attrs()
    bin_width = coarse.attrs["bin_width"]
    if experiment.has_traces:
        node = _images(_in_bins(recordings, stimuli, bins, _TRACE_BINS)).assign(rate=mean)
    else:
        node = _rasters(_in_bins(recordings, stimuli, bins, _RASTER_BINS))
        node["rate"] = mean / bin_width
    return node.assign_attrs(bin_width=bin_width)


def _shown_units(
    experiment: Experiment, found: Estimates, settings: InformationSettings
) -> list[str]:
    """Return the units that were asked for, or else the most informative."""
    analysed = experiment.sources.loc[found.over_time.source.values, "member"]
    asked = [
        name for unit in dict.fromkeys(settings.show) for name in analysed.index[analysed == unit]
    ]
    if asked:
        return asked[:MOST_EXAMPLES]
    if settings.word == "units":  # the window has no value for a single unit
        bits = found.over_time.value.mean("time")
    else:
        bits = found.in_window.value.sel(source=found.over_time.source)
    if bits.notnull().any():  # a unit that was observed in no trial has nothing to show
        bits = bits.dropna("source")
    best_first = np.argsort(-bits.values, kind="stable")
    return list(bits.source.values[best_first[:_EXAMPLES]])


def _in_bins(
    recordings: Sequence[Recording], stimuli: Sequence[str], bins: TimeBins, least: int
) -> xr.DataArray:
    """Return the responses over the span in `least` bins or more, if the data allow so many."""
    start, end = bins.span
    width = round_width((end - start) / least, resolution(recordings))
    return pooled_counts(recordings, stimuli, bins.span, max(width, shortest_bin(recordings)))


def _rasters(counts: xr.DataArray) -> xr.Dataset:
    """Return the row, the unit and the time of each bin with a spike."""
    row, unit, time_bin = np.nonzero(counts.values > 0)
    return xr.Dataset(
        {
            "spike_unit": ("spike", unit.astype(np.int8)),
            "spike_row": ("spike", row.astype(np.int32)),
            "spike_time": ("spike", counts.time.values[time_bin].astype(np.float32)),
            "row_stimulus": ("row", counts.stimulus.values),
        }
    )


def _images(means: xr.DataArray) -> xr.Dataset:
    """Return each trace on every trial."""
    return xr.Dataset(
        {
            "trace": (("row", "unit", "trace_time"), means.values.astype(np.float32)),
            "row_stimulus": ("row", means.stimulus.values),
        },
        coords={"trace_time": means.time.values},
    )
