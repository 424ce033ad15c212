"""Tell categories from numbers, and give each the form that the estimators need."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# Rarer categories show little of any drift, and leaving them out bounds the memory.
_COMMON_SHARE = 1 / 100

_TEXT_DTYPES = ("string", "bytes", "mixed", "mixed-integer")


def are_categories(response: ArrayLike, values: np.ndarray) -> bool:
    """Tell whether the responses are text, or pandas' categories without an order."""
    dtype = getattr(response, "dtype", None)
    if isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered:
        return True
    if values.dtype.kind in "biuf":
        return False
    return pd.api.types.infer_dtype(pd.Series(values.ravel())) in _TEXT_DTYPES


def as_numbers(values: np.ndarray) -> np.ndarray:
    """Return an array of numbers as it is, and one of Python objects as floats."""
    if values.dtype.kind in "biuf":
        return values
    numbers = pd.to_numeric(pd.Series(values.ravel())).to_numpy(float, na_value=np.nan)
    return numbers.reshape(values.shape)


def category_codes(values: np.ndarray) -> np.ndarray:
    """Code each cell's categories from 0, so that a cell's alphabet is its own; NaN if missing."""
    codes = np.empty(values.shape)
    for cell in range(values.shape[1]):
        cell_codes, _ = pd.factorize(values[:, cell].ravel())
        codes[:, cell] = cell_codes.reshape(len(values), -1)
    return np.where(codes < 0, np.nan, codes)


def indicators(codes: np.ndarray) -> np.ndarray:
    """Return (trial, column): 1 where a cell gave one of its common categories, for each."""
    columns = [np.zeros(len(codes))]  # in case no category is common
    for responses in codes.reshape(len(codes), -1).T:
        categories, counts = np.unique(responses, return_counts=True)
        for category in categories[counts >= _COMMON_SHARE * len(codes)]:
            columns.append(np.where(np.isnan(responses), np.nan, responses == category))
    return np.column_stack(columns)
