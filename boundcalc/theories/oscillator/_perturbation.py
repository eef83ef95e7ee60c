"""Lemmas 5-9: how large the state is, and how far it and the output move when the weights do.

All norms are l1 norms, as in the paper.
"""

import boundcalc as bc
from boundcalc.theories._symbols import (
    B_K,
    B_W,
    PAPER,
    B_b,
    B_bt,
    B_Pi,
    B_Wt,
    L_Gamma,
    L_layer,
    T,
    h_Pi,
    p,
    q,
    r,
    varsigma,
    w_Gamma,
    w_Pi,
    x_norm,
)
from boundcalc.theories.oscillator._assumptions import DYNAMICS, NETWORKS, PAIR, SIGNALS, statement

lemma5 = statement(
    "oscillator.lemma5",
    r"\operatorname{Lip}(\Gamma)",
    L_Gamma.formula,
    description="Lipschitz constant of the field",
    assuming=[NETWORKS],
    source=PAPER.at("Lemma 5"),
)

lemma5_readout = statement(
    "oscillator.lemma5_readout",
    r"\operatorname{Lip}(\Pi)",
    q * w_Pi ** (h_Pi - 1) * B_Wt**h_Pi,
    description="Lipschitz constant of the readout",
    assuming=[NETWORKS],
    source=PAPER.at("Lemma 5", equation="A.20"),
    remark="The entry bound is the readout's, as in the lemma's proof.",
)

lemma6 = statement(
    "oscillator.lemma6",
    r"\max_{t\in[0,T]} \left[|\mathbf{x}(t)| + |\mathbf{x}'(t)|\right]",
    T * (p * B_K * L_Gamma + r * B_b * (w_Gamma * B_W + 1)) * bc.exp(T * (L_Gamma + 1)),
    description="size of the state",
    requires=SIGNALS,
    assuming=DYNAMICS,
    source=PAPER.at("Lemma 6", equation="23"),
    follows=[lemma5],
)

lemma7 = statement(
    "oscillator.lemma7",
    r"\max_{t\in[0,T]} |\mathbf{x}_2(t) - \mathbf{x}_1(t)|",
    2
    * varsigma
    * r
    * w_Gamma
    * p
    * T**2
    * bc.exp(2 * T * (L_Gamma + 1))
    * (bc.max(B_W, B_b) * (B_K * (L_Gamma + 1) + r * B_b * (w_Gamma * B_W + 1) + 1) + 1),
    description="change of the state with the field's weights",
    requires=SIGNALS,
    assuming=[*DYNAMICS, PAIR],
    source=PAPER.at("Lemma 7", equation="24"),
    follows=[lemma6],
)

_READOUT_CHANGE = r"|\Pi_1(\mathbf{x}) - \Pi_2(\mathbf{x})|"


def eq25(width: bc.Expr) -> bc.Expr:
    return varsigma * width * h_Pi**2 * (L_layer ** (h_Pi - 1) + 1) * (x_norm + w_Pi * B_bt + 1)


lemma8 = statement(
    "oscillator.lemma8",
    _READOUT_CHANGE,
    eq25(bc.max(r, w_Gamma)),
    description="change of the readout with its weights",
    assuming=[NETWORKS, PAIR],
    source=PAPER.at("Lemma 8", equation="25"),
    trivial=2 * q * B_Pi,
    standing="false as printed",
    correction="oscillator.lemma8_corrected",
    remark="Eq. A.29 uses the field's widths, which needs max(q, w_Pi) <= max(r, w_Gamma).",
    follows=[lemma5_readout],
)

lemma8_corrected = statement(
    "oscillator.lemma8_corrected",
    _READOUT_CHANGE,
    eq25(bc.max(q, w_Pi)),
    description="Lemma 8 with the readout's own widths",
    assuming=[NETWORKS, PAIR],
    source=PAPER.at("a correction to Lemma 8"),
    trivial=2 * q * B_Pi,
    follows=[lemma5_readout],
)

OUTPUT_CHANGE = (
    r"\max_{t\in[0,T]} "
    r"|\Pi_1\circ\Phi_{\Gamma_1}[\mathbf{u}](t) - \Pi_2\circ\Phi_{\Gamma_2}[\mathbf{u}](t)|"
)


def _eq27(bias: bc.Expr) -> bc.Expr:
    return (bc.max(B_W, B_b) + 1) * (bias * (B_W + 1) + 2) + B_bt + 2


_B = bc.define(
    "B", _eq27(B_bt), "factor of the entry bounds", source=PAPER.at("Lemma 9", equation="27"), above=0
)
B_intended = bc.define(
    "B_intended", _eq27(B_b), "Eq. 27 with the field's bias bound in its first product", latex="B'", above=0
)


def eq26(entry_factor: bc.Expr, *, widths: bc.Expr = w_Pi * r**2 * w_Gamma**2) -> bc.Expr:
    return (
        3
        * varsigma
        * (L_layer**h_Pi + 1)
        * widths
        * h_Pi**2
        * p
        * T**2
        * bc.exp(2 * T * (L_Gamma + 1))
        * (L_Gamma + 1)
        * B_K
        * entry_factor
    )


lemma9 = statement(
    "oscillator.lemma9",
    OUTPUT_CHANGE,
    eq26(_B),
    description="change of the output with all weights",
    requires=SIGNALS,
    assuming=[*DYNAMICS, PAIR],
    source=PAPER.at("Lemma 9", equation="26"),
    trivial=2 * q * B_Pi,
    standing="false as printed",
    correction="oscillator.lemma9_corrected",
    remark="It inherits Lemma 8's error: its right side does not grow with the number of outputs.",
    follows=[lemma7, lemma8],
)

lemma9_corrected = statement(
    "oscillator.lemma9_corrected",
    OUTPUT_CHANGE,
    eq26(B_intended) * bc.max(1, bc.max(q, w_Pi) / bc.max(r, w_Gamma)),
    description="Lemma 9 from the corrected Lemma 8",
    requires=SIGNALS,
    assuming=[*DYNAMICS, PAIR],
    source=PAPER.at("a correction to Lemma 9"),
    trivial=2 * q * B_Pi,
    follows=[lemma7, lemma8_corrected],
)

A33 = statement(
    "oscillator.A33",
    OUTPUT_CHANGE,
    eq26(B_intended, widths=w_Pi * r**2),
    description="last line of the proof of Lemma 9",
    requires=SIGNALS,
    assuming=[*DYNAMICS, PAIR],
    source=PAPER.at("Appendix A.7", equation="A.33"),
    trivial=2 * q * B_Pi,
    standing="false as printed",
    correction="oscillator.lemma9_corrected",
    remark="It lacks the factor w_Gamma^2 of Eq. 26, and fails even for one output.",
    follows=[lemma7, lemma8],
)
