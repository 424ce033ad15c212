"""Hold the responses of the first recordings, and read those of the rest again when needed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ethocode.spikes import Recording
from ethocode.spikes.deferred import Deferred

# Usual experiments fit in this, and so are read only once.
_MOST_BYTES_HELD = 2**25

_Read = Callable[[], Sequence[Recording]]


@dataclass
class Memory:
    """The bytes of the responses that one experiment holds so far."""

    held: int = 0

    def hold_or_defer(self, recordings: Sequence[Recording], read_again: _Read) -> list[Recording]:
        """Return the recordings of one source: as they are if there is room, or else deferred."""
        if self.held < _MOST_BYTES_HELD:
            for recording in recordings:
                self.held += sum(values.nbytes for values in _responses(recording).values())
            return list(recordings)
        return [
            _deferred(recording, partial(_read_responses, read_again, index))
            for index, recording in enumerate(recordings)
        ]


def _responses(recording: Recording) -> Mapping[str, np.ndarray]:
    """Return a recording's traces or else its spikes."""
    return recording.traces if recording.traces else recording.spikes


def _read_responses(read_again: _Read, index: int) -> Mapping[str, np.ndarray]:
    """Read a source again, for the responses of one of its recordings."""
    return _responses(read_again()[index])


def _deferred(recording: Recording, read: Callable[[], Mapping[str, np.ndarray]]) -> Recording:
    """Let go of a recording's responses."""
    responses = Deferred(read, {name: name for name in recording.unit_names})
    if recording.traces:
        return replace(recording, traces=responses)
    return replace(recording, spikes=responses, spike_span=recording.whole_span)
