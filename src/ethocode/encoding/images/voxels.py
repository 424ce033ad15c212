"""What the image decoders share: checked data, a ridge, and inner folds."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ethocode.compute import blocks
from ethocode.core import InputError
from ethocode.encoding.solver.evidence import TINY, Problem, posteriors, stacked_weights

_MOST_FOLDS = 5
_LEAST_TRAINING_IMAGES = 2 * _MOST_FOLDS


class ImageData(NamedTuple):
    """Images (image, pixel or feature) and responses (image, voxel), to train and to test on.

    Each voxel is standardised on the training data; one that is constant there is 0 throughout.
    """

    images: np.ndarray
    responses: np.ndarray
    test_images: np.ndarray
    test_responses: np.ndarray


def image_data(
    images: ArrayLike, responses: ArrayLike, test_images: ArrayLike, test_responses: ArrayLike
) -> ImageData:
    """Flatten and check the data, and standardise the voxels."""
    data = ImageData(_rows(images), _rows(responses), _rows(test_images), _rows(test_responses))
    _require_usable(data)
    mean = data.responses.mean(axis=0)
    varies = np.ptp(data.responses, axis=0) > 0
    deviation = np.where(varies, data.responses.std(axis=0), np.inf)
    return data._replace(
        responses=(data.responses - mean) / deviation,
        test_responses=(data.test_responses - mean) / deviation,
    )


def ridge_prediction(
    x: np.ndarray, y: np.ndarray, new_x: np.ndarray, strength: float | None
) -> np.ndarray:
    """Fit a ridge from x to each column of y, and predict (row, column) for new rows.

    It is solved in the span of the training rows, which is small when they are few. Without a
    strength, each column takes the one with the most evidence.
    """
    x_mean = x.mean(axis=0)
    y_mean = y.mean(axis=0)
    left, singular_values, components = np.linalg.svd(x - x_mean, full_matrices=False)
    centred_y = y - y_mean
    problem = Problem(
        gram=np.diag(singular_values**2),
        cross=(left * singular_values).T @ centred_y,
        squares=(centred_y**2).sum(axis=0),
        rows=len(x) - 1,
        inflation=np.ones(y.shape[1]),
    )
    weights = stacked_weights(posteriors(problem, None, strength))
    return y_mean + (new_x - x_mean) @ components.T @ weights


def held_out_predictions(
    predict: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    x: np.ndarray,
    y: np.ndarray,
) -> Iterator[np.ndarray]:
    """Yield `predict(training x, training y, test x)` for each contiguous fold of the rows."""
    for test in blocks(len(x), math.ceil(len(x) / _MOST_FOLDS)):
        training_x = np.delete(x, test, axis=0)
        training_y = np.delete(y, test, axis=0)
        yield predict(training_x, training_y, x[test])


def row_correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Correlate each row of one array with each row of another; 0 for a constant row."""
    return _standardised_rows(first) @ _standardised_rows(second).T


def _rows(data: ArrayLike) -> np.ndarray:
    """Return floats with a row for each image."""
    array = np.asarray(data, float)
    return array.reshape(len(array), -1)


def _require_usable(data: ImageData) -> None:
    """Refuse too few images, shapes that do not match, and missing values."""
    paired = len(data.images) == len(data.responses)
    same_pixels = data.images.shape[1] == data.test_images.shape[1]
    same_voxels = data.responses.shape[1] == data.test_responses.shape[1]
    if len(data.images) < _LEAST_TRAINING_IMAGES or not (paired and same_pixels and same_voxels):
        raise InputError(
            f"Give {_LEAST_TRAINING_IMAGES} or more training images with a response each, and test "
            f"data like them; got {data.images.shape}, {data.responses.shape}, "
            f"{data.test_images.shape} and {data.test_responses.shape}."
        )
    if not all(np.isfinite(array).all() for array in data):
        raise InputError("The images or the responses hold a missing or infinite value.")


def _standardised_rows(rows: np.ndarray) -> np.ndarray:
    """Give each row a mean of 0 and a length of 1."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), TINY)
