"""Wrong variants of true bounds. A dense simulation refutes each, and the search must too."""

import pytest

import boundcalc as bc
from boundcalc import verify
from boundcalc.theories import oscillator, sharp
from boundcalc.verify.probes import probes_of_theory
from tests.theories.aligned import aligned_pair

PROBES = {probe.bound: probe for theory in ("oscillator", "sharp") for probe in probes_of_theory(theory)}
S = sharp.output_perturbation_heun.symbols | oscillator.lemma9.symbols
p, q, r, w, m, h, T, dt, s = (
    S[name] for name in ["p", "q", "r", "w_Gamma", "w_Pi", "h_Pi", "T", "dt", "varsigma"]
)
B_W, B_b, B_Wt, B_K, L, a, d = (S[name] for name in ["B_W", "B_b", "B_Wt", "B_K", "L_Gamma", "a", "d"])
R_2, R_u, R_x, Rt_x, w_eff = (S[name] for name in ["R_2", "R_u", "R_x", "Rt_x", "w_eff"])

POINT = {"p": 3, "q": 2, "r": 2, "w_Gamma": 5, "w_Pi": 4, "h_Pi": 3, "T": 2, "dt": 0.5, "B_K": 1.5}
POINT |= {"B_W": 0.3, "B_b": 0.3, "B_Wt": 0.6, "B_bt": 0.2, "varsigma": 1e-6}
FAINT = {"B_W": 0.01, "B_Wt": 0.01}

state, change, output = sharp.state_heun, sharp.state_perturbation_heun, sharp.output_perturbation_heun


def rewritten(bound, rhs):
    return bc.Bound(bound.id, bound.lhs, rhs, requires=bound.requires, setting=bound.setting)


# What is wrong: the true bound, its variant, and where the aligned pair breaks the variant.
PLANTED = {
    "no output bias": (state, {"c": R_2 * (R_u * B_K + B_b)}, {}),
    "no hidden bias": (state, {"c": R_2 * R_u * B_K + B_b}, {}),
    "input bound dropped": (state, {"c": R_2 * (R_u + B_b) + B_b}, {}),
    "p for r": (state, {"R_x": p * B_W}, {"p": 1}),
    "r for the hidden width": (state, {"R_2": r * B_W}, {}),
    "fan-in of the input dropped": (state, {"R_u": B_W}, {}),
    "no velocity feedback": (state, {"L_v": 0}, {}),
    "one layer's gain for both": (state, {"L_x": R_x}, {}),
    "steps rounded down": (state, {"n": bc.floor(T / dt)}, {"T": 1.9}),
    "Euler for Heun": (state, {"a": bc.entry((bc.identity(3) + dt * S["A_0"]) ** S["n"], 1, 3)}, {}),
    "the flow's position gain halved": (sharp.state, {"L_x": S["L_x"].formula / 2}, {}),
    "the output bias never moves": (change, {"k_0": S["k_0"].formula - 1}, FAINT),
    "the first layer never moves": (change, {"k_x": w_eff * R_x}, {}),
    "no cost through the velocity": (change, {"k_v": 0}, {}),
    "learned slopes ignored": (change, {"w_eff": w}, {"prelu": 1}),
    "factor p dropped": (change, {"k_0": w_eff * (R_u * B_K + B_b) + 1 + R_2 * (B_K + 1)}, {}),
    "time input dropped": (
        output,
        {"D_1": Rt_x * d + r * a + p * B_K + 1},
        {"B_W": 0.01, "B_b": 0.01, "B_bt": 0.01},
    ),
    "factor r dropped": (
        output,
        {"D_1": Rt_x * d + a + p * B_K + S["n"] * dt + 1},
        FAINT | {"B_b": 5, "B_bt": 0},
    ),
    "the state's change dropped": (output, {"D_1": r * a + p * B_K + S["n"] * dt + 1}, {}),
    "q for the readout's width": (output, {"Rt_2": q * B_Wt}, {}),
    "the readout's bias dropped": (output, {"H_1": S["H_1"].formula - S["B_bt"]}, FAINT | {"B_bt": 5}),
    "the readout's slopes ignored": (
        output,
        {"Q": bc.matrix([[S["Rt_2"], 0, S["B_bt"]], [m, S["Rt_2"], 1], [0, 0, 1]]) ** (h - 1)},
        {"prelu": 1, "B_W": 0.01, "B_bt": 5},
    ),
    "exponent of the depth lost": (output, {"Q": S["Q"].formula.args[0]}, {}),
    "varsigma squared": (change, s**2 * d, {}),
    "Lemma 6 without its exponential": (oscillator.lemma6, T * (p * B_K * L + r * B_b * (w * B_W + 1)), {}),
    "Lemma 6 without r": (
        oscillator.lemma6,
        T * (p * B_K * L + B_b * (w * B_W + 1)) * bc.exp(T * (L + 1)),
        FAINT | {"r": 40, "B_W": 1e-4},
    ),
    "Lemma 7 with a single T and no growth": (
        oscillator.lemma7,
        2 * s * r * w * p * T * (bc.max(B_W, B_b) + 1),
        {"T": 6},
    ),
}


def truth(bound, point):
    heun = bound.id.endswith("_heun")
    seen = aligned_pair(point, heun=heun)
    if bound is oscillator.lemma6:
        return point["r"] * (seen["state"] + seen["velocity"])
    if bound is oscillator.lemma7:
        return point["r"] * seen["state_perturbation"]
    return seen[bound.id.partition(".")[2].removesuffix("_heun")]


@pytest.mark.parametrize("error", PLANTED)
def test_planted_error_is_false_and_caught(error):
    bound, edit, where = PLANTED[error]
    variant = bound.where(**edit) if isinstance(edit, dict) else rewritten(bound, edit)
    point = POINT | where
    assert variant(**point).upper < 0.99 * truth(bound, point) < bound(**point).lower
    assert verify.check(PROBES[bound].against(variant), shrink=False).verdict == "refuted"
