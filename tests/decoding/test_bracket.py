import numpy as np
import pytest

from ethocode.core import NoteKind
from ethocode.decoding import (
    decoded_share,
)
from ethocode.information.simulate import count_code, word_code


def test_a_linear_decoder_gets_all_of_a_rate_code_and_none_of_xor():
    stimulus, counts = count_code([1, 3, 6]).sample(400)
    bracket = decoded_share(stimulus, counts, "poisson")
    assert bracket.share.value == pytest.approx(1, abs=0.05)
    assert "of the information is decoded" in repr(bracket)
    xor = word_code([[-3, -3], [3, 3]], [[[0, 6], [0, 0]], [[0, -6], [0, 0]]])
    assert abs(decoded_share(*xor.sample(400)).share.value) < 0.05


def test_the_share_is_withheld_where_it_cannot_be_known():
    stimulus, counts = count_code([3, 3]).sample(100, experiments=9)
    assert "no direct estimate" in decoded_share(stimulus, counts).notes[0]
    assert "undefined" in decoded_share(stimulus, np.ones(200)).notes[0]


def test_a_missing_share_is_a_note_and_no_warning():
    bracket = decoded_share(np.arange(40) % 2, np.arange(40) / 7)
    (note,) = bracket.notes
    assert bracket.direct is None
    assert note.kind == NoteKind.UNDEFINED
    assert not note.is_warning


def test_the_interval_of_the_share_covers(assert_calibrated):
    code = word_code(np.random.default_rng(0).normal(-0.5, 1, (4, 3)), 0.8)
    brackets = [
        decoded_share(*code.sample(100, rng=seed), rng=seed, interleaved=True) for seed in range(60)
    ]
    truth = np.mean([bracket.decoded.value for bracket in brackets]) / code.information()
    ends = [(one.share.value, one.share.low, one.share.high) for one in brackets]
    # Both terms' intervals are cautious, and the ratio cancels their shared error only in part.
    assert_calibrated(*np.transpose(ends), truth, widest=1.8)


def test_the_ends_of_the_share_lie_between_those_for_no_and_for_full_correlation():
    bracket = decoded_share(*count_code([1, 3, 6]).sample(400), "poisson")
    share = bracket.share
    of_decoded = (bracket.decoded.high - bracket.decoded.low) / 2 / bracket.decoded.value
    of_direct = 1 - bracket.direct.low / bracket.direct.value
    of_share = (share.high - share.low) / 2 / share.value
    assert abs(of_decoded - of_direct) < of_share < np.hypot(of_decoded, of_direct) / 2
