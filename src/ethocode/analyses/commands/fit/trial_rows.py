"""The best model's values on every trial, as a node of the result."""

import pandas as pd
import xarray as xr

from ethocode import learning


def trials_node(fit: learning.Fit) -> xr.Dataset:
    """Return the columns of `Fit.trials` over the dimension "entry", after the rows' places."""
    table = fit.trials
    if table.index.names == ["file", "file_row"]:
        places = table.index.to_frame(index=False).rename(columns={"file_row": "row"})
    else:  # a table in memory
        places = pd.DataFrame({"row": table.index.to_flat_index()})
    table = pd.concat([places, table.reset_index(drop=True)], axis="columns")
    # Cues name some columns, and netCDF would refuse some names, so these are kept apart.
    variables = {}
    for number, (name, cells) in enumerate(table.items()):
        if pd.api.types.is_numeric_dtype(cells):
            values = cells.to_numpy()
        else:
            values = cells.astype(object).fillna("").to_numpy(str)
        variables[f"column_{number}"] = xr.Variable("entry", values, {"heading": name})
    return xr.Dataset(variables, attrs={"model": fit.candidate.name})
