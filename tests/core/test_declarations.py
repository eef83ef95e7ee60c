import math

import numpy as np
import pytest

import boundcalc as bc

L = bc.param("L", "Lipschitz constant", above=0)
T, U = bc.param("T", "horizon"), bc.param("U", "sup norm of u", default=1)
gain = bc.define(
    "G",
    bc.expm1(L * T) / L,
    "Gronwall factor",
    requires=[(T >= 0).because("time runs forward")],
    assuming="f is Lipschitz",
)
gronwall = bc.Bound(
    "gronwall", "|x(T)|", U * gain, assuming=["x(0) = 0"], source="Lemma 1", trivial=bc.param("cap")
)


def test_formula_stays_as_written():
    assert repr(2 * (T + 1) - (L - U) + bc.sqrt(0.5 * bc.log(T)) / (L * U)) == (
        "2*(T + 1) - (L - U) + sqrt(0.5*log(T))/(L*U)"
    )
    assert repr((-T) ** 2 - T**-1 + (T**L) ** U) == "(-T)^2 - T^(-1) + (T^L)^U"
    assert repr(np.float64(2) * T) == "2*T"


def test_a_bound_inherits_from_what_it_uses():
    twice = bc.Bound("twice", "y", 2 * gronwall, assuming=["y = 2x"])
    assert (
        set(twice(L=1, T=1).assumptions) == {"y = 2x", "x(0) = 0", "f is Lipschitz"} == set(twice.assumptions)
    )
    with pytest.raises(bc.InputError, match=r"twice: it needs T >= 0 \(time runs forward\), but T = -1"):
        twice(L=1, T=-1)


def test_definitions_evaluate_and_can_be_given():
    assert float(gain(L=2, T=1).value) == pytest.approx(math.expm1(2) / 2)
    assert gronwall(G=5, U=3).upper == 15
    assert gronwall(G=5, L=3).unused == ("L",)


def test_where_redefines_a_copy():
    tied = gronwall.where(L=1 / T)
    assert float(tied(T=2).value) == pytest.approx(2 * math.expm1(1))
    assert "L" in gronwall(L=1, T=2).inputs
    with pytest.raises(bc.InputError, match="does not use Z"):
        gronwall.where(Z=1)


def test_vacuous_needs_a_trivial_bound_and_counts_a_tie():
    assert [gronwall(G=5, cap=cap).vacuous for cap in (4, 5, 6)] == [True, True, False]
    assert gronwall(G=5).vacuous is None


def test_explanation_has_every_step():
    text = gronwall(L=1, T=2, cap=2).explain()
    for part in [
        "G = expm1(L*T)/L",
        "6.38906",
        "Lemma 1",
        "default",
        "T >= 0",
        "x(0) = 0",
        "Vacuous: 3.20 times",
    ]:
        assert part in text
    assert repr(text) == str(text)


def test_users_text_stays_text_in_jupyter():
    result = bc.Bound("b", "b", bc.param("a", "<script>x</script>"), assuming=["a < b & c"])(a=1)
    page = result.explain()._repr_html_()
    assert "<script>" not in page
    assert "a &lt; b &amp; c" in page


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"L": 1, "t": 1}, r"gronwall: unknown parameter 't'. Did you mean 'T' \(horizon\)\?"),
        ({"L": 1}, r"missing T \(horizon\)"),
        ({"L": 1, "T": 1, "zzz": 1}, "It takes"),
        ({"preset": "case1"}, "no preset"),
    ],
)
def test_errors_name_the_parameter(values, message):
    with pytest.raises(bc.InputError, match=message):
        gronwall(**values)


def test_mistakes_in_declarations():
    with pytest.raises(bc.InputError, match="two different declarations are named G"):
        bc.Bound("b", "b", gain + bc.define("G", T))(L=1, T=1)
    with pytest.raises(bc.InputError, match="assuming="):
        bc.Bound("b", "b", T, requires=["T > 0"])
    with pytest.raises(bc.InputError, match="standing"):
        bc.Bound("b", "b", T, standing="verified")
    with pytest.raises(TypeError, match=r"boundcalc\.exp"):
        math.exp(T)
    with pytest.raises(bc.InputError, match="U/T divides by zero"):
        bc.Bound("b", "b", L + U / T)(L=1, T=0)


def test_long_sums_work_and_deep_nests_are_refused():
    assert bc.Bound("b", "b", sum(k * T for k in range(1, 1001)))(T=2).upper == 1001000
    nest = T
    for _ in range(199):
        nest = bc.sqrt(nest)
    with pytest.raises(bc.InputError, match="nested deeper"):
        bc.sqrt(nest)
    assert "sqrt(sqrt(" in bc.Bound("b", "b", nest.args[0])(T=1).explain()
