"""Read the sorted units of one recording, without any trials."""

from pathlib import Path

from ethocode.core import in_hertz
from ethocode.io.contents import Units, require_spikes
from ethocode.io.files import about
from ethocode.io.formats import nwb, phy
from ethocode.io.readers import reader_for


def read_units(path: str | Path, *, sample_rate: float | None = None) -> Units:
    """Read the spike trains of an NWB file, or of a Phy, Kilosort or ALF folder.

    Parameters
    ----------
    path
        The file or the folder. If its name gives no format, a file is taken for NWB.
    sample_rate
        Samples a second, for a folder that has no params.py.

    Returns
    -------
    Units
        Every unit, those labelled noise too, with their columns, their animal and any trials.
    """
    sample_rate = in_hertz(sample_rate)
    path = Path(path)
    reader = reader_for(path)
    if reader.units is not None:
        units = reader.units(path, sample_rate)
    elif path.is_dir():
        units = phy.read(path, sample_rate)
    else:
        units = nwb.read(path)
    with about(path):
        require_spikes(units)
    return units
