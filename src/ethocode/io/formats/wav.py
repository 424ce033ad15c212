"""Sounds in WAV files."""

import warnings
from pathlib import Path

import numpy as np

from ethocode.core import InputError
from ethocode.io.contents import Sound
from ethocode.io.descriptions.facts import Inspection, encode_command
from ethocode.io.files import damaged, require_file
from ethocode.io.options import TableFormat


def read_sound(path: str | Path) -> Sound:
    """Read a WAV file, and average its channels.

    Parameters
    ----------
    path
        The file, with integer or floating-point samples.

    Returns
    -------
    Sound
        The pair of its samples, with a full scale of 1, and its rate in Hz.
    """
    from scipy.io import wavfile

    path = Path(path)
    require_file(path)
    with damaged(path, "WAV"), warnings.catch_warnings():
        # SciPy warns of chunks that it skips, which do no harm, and of a file that is cut short.
        warnings.simplefilter("ignore", wavfile.WavFileWarning)
        warnings.filterwarnings("error", "Reached EOF", wavfile.WavFileWarning)
        rate, samples = wavfile.read(path)
    if samples.size == 0 or rate == 0:
        raise InputError(f"{path} holds no sound.")
    return Sound(_one_channel_at_unit_scale(samples), float(rate))


def describe(path: Path, table_format: TableFormat) -> Inspection:
    """Describe a sound's rate and length."""
    sound = read_sound(path)
    facts = {"rate": f"{sound.rate:g} Hz", "length": f"{len(sound.samples) / sound.rate:.4g} s"}
    return Inspection("A sound", facts, encode_command("SPIKES", str(path)))


def _one_channel_at_unit_scale(samples: np.ndarray) -> np.ndarray:
    """Return the mean over channels (time,), with the range of an integer type as -1 to 1."""
    mean = samples.reshape(len(samples), -1).mean(axis=1, dtype=float)
    if samples.dtype.kind == "f":
        return mean
    bits = 8 * samples.itemsize
    scaled = mean / 2.0 ** (bits - 1)
    if samples.dtype.kind == "u":  # silence is in the middle of the range
        return scaled - 1
    return scaled
