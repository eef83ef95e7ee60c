"""A user's own lemma: x' = A x + u from rest, in the sup norm, with row sums of A at most L."""

from dataclasses import dataclass

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.linalg import expm

import boundcalc as bc
from boundcalc import verify

L, T, U = bc.param("L", "Lipschitz constant"), bc.param("T", "horizon"), bc.param("U", "sup norm of u")
gain = bc.define("G", bc.expm1(L * T) / L, "Gronwall factor")
gronwall = bc.Bound("gronwall", lhs=r"|x(T)|", rhs=U * gain, assuming=["x' = f(x) + u", "x(0) = f(0) = 0"])
SIZE = 20


@dataclass
class Case:
    L: float
    T: float
    U: float
    row: np.ndarray
    push: np.ndarray


directions = arrays(float, SIZE, elements=st.floats(-1, 1), fill=st.nothing())
cases = st.builds(Case, st.floats(0, 3), st.floats(1, 5), st.floats(0.1, 10), directions, directions)


@verify.probe(gronwall, cases=cases, trials=300)
def final_state(case):
    system = np.zeros((SIZE + 1, SIZE + 1))
    system[:SIZE] = np.column_stack([np.tile(case.L * case.row / SIZE, (SIZE, 1)), case.U * case.push])
    x = np.abs(expm(case.T * system)[:SIZE, SIZE]).max()
    return verify.Observation(x, error=1e-10 * x, at={"L": case.L, "T": case.T, "U": case.U})
