import itertools
from fractions import Fraction

import numpy as np
import pytest
import roughpy
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from boundcalc import InputError
from boundcalc.series import Control, signature

rows = st.lists(st.fractions(-2, 2, max_denominator=6), min_size=2, max_size=2)
tables = st.lists(rows, min_size=2, max_size=3)
words = st.lists(st.integers(0, 2), max_size=2).map(tuple)
kinds = st.sampled_from([Control.steps, Control.sampled])


def shuffles(left, right):
    if not left or not right:
        return [left + right]
    return [(left[0], *w) for w in shuffles(left[1:], right)] + [
        (right[0], *w) for w in shuffles(left, right[1:])
    ]


@pytest.mark.parametrize(("width", "depth"), [(2, 7), (3, 5)])
def test_a_batch_equals_roughpy(width, depth):
    increments = np.random.default_rng(0).normal(size=(2, 2, 20, width)) / 3
    ours = np.concatenate(signature(Control.steps(increments, T=20), depth).levels, axis=-1)
    context = roughpy.get_context(width=width, depth=depth, coeffs=roughpy.DPReal)
    for index in np.ndindex(2, 2):
        stream = roughpy.LieIncrementStream.from_increments(increments[index].copy(), ctx=context)
        theirs = np.array(stream.signature(roughpy.RealInterval(-1, 32)))
        assert ours[index] == pytest.approx(theirs, abs=1e-12)


@settings(max_examples=30)
@given(kinds, tables, words, words)
def test_shuffle_identity(kind, values, left, right):
    S = signature(kind(values, T="3/2"), len(left + right), drift=True, exact=True)
    assert S[left] * S[right] == sum(S[word] for word in shuffles(left, right))


@settings(max_examples=30)
@given(kinds, tables, tables)
def test_chen_identity(kind, first, second):
    linear = kind is Control.sampled
    parts = [first, first[-1:] * linear + second, first + second]
    early, late, both = (signature(kind(part, T=len(part) - linear), 3, exact=True) for part in parts)
    for word in itertools.product((1, 2), repeat=3):
        assert both[word] == sum(early[word[:cut]] * late[word[cut:]] for cut in range(4))


def test_a_sampled_control_is_integrated_exactly():
    t = sympy.Symbol("t")
    u = {0: 1, 1: 1 - t, 2: 2 * t + 3}
    times = [0, Fraction(1, 3), 2]
    control = Control.sampled([[1 - time, 2 * time + 3] for time in times], times=times)
    exact, rounded = (signature(control, 4, drift=True, exact=flag) for flag in (True, False))
    for word in [(1,), (1, 2), (2, 1), (0, 2, 1), (2, 0, 1, 1)]:
        integral = sympy.Poly(1, t)
        for letter in word:
            integral = (integral * u[letter]).integrate()
        assert exact[word] == integral(2)
        assert rounded[word] == pytest.approx(float(integral(2)), abs=1e-14)


def test_pieces_of_different_lengths():
    S = signature(Control.steps([[1, 0], [0, 3]], durations=[2, 0.5]), 2)
    assert (S[1, 2], S[2, 1], S[1, 1], S[()]) == (3, 0, 2, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Control.steps([1, 2], T=1), "shape"),
        (lambda: Control.steps([[1], [2, 3]], T=1), "different lengths"),
        (lambda: Control.steps([[np.inf]], T=1), "infinity"),
        (lambda: Control.steps([[1j]], T=1), "not a real number"),
        (lambda: Control.steps([[1]]), "either T"),
        (lambda: Control.steps([[1]], durations=[0]), "positive duration"),
        (lambda: Control.sampled([[1]], T=1), "2 or more samples"),
        (lambda: Control.sampled([[1], [2]], times=[1, 0]), "later than the last"),
        (lambda: signature([[1]], 2), "series.Control"),
        (lambda: signature(Control.steps([[1]], T=1), -1), "depth"),
        (lambda: signature(Control.steps([[1]], T=1), 2)[0], "letters from 1 to 1"),
        (lambda: signature(Control.steps([[1] * 10], T=1), 40), "depth of at most 7"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
