"""The extreme pair of dense networks, simulated with no code from the package."""

import math

import numpy as np
from scipy.integrate import solve_ivp


def _mlp(sizes, weight, bias, slope):
    def apply(z):
        for depth, size in enumerate(sizes):
            z = np.full((size, len(z)), weight) @ z + bias
            z = np.where(z > 0, z, slope * z) if depth < len(sizes) - 1 else z
        return z

    return apply


def _final(v, shift, heun):
    """Every entry is its bound less `shift`. With learned slopes, signals are negative and slopes near 1."""
    sign, slope = (-1, 1 - shift) if v.get("prelu") else (1, 0)
    r, u = v["r"], np.full(v["p"], sign * v["B_K"])
    field = _mlp([v["w_Gamma"], r], v["B_W"] - shift, sign * (v["B_b"] - shift), slope)
    readout = _mlp(
        [v["w_Pi"]] * (v["h_Pi"] - 1) + [v["q"]], v["B_Wt"] - shift, sign * (v["B_bt"] - shift), slope
    )

    def rate(_, z):
        return np.concatenate([z[r:], field(np.concatenate([z, u]))])

    z = np.zeros(2 * r)
    if heun:
        for _ in range(math.ceil(v["T"] / v["dt"])):
            z = z + v["dt"] / 2 * (rate(0, z) + rate(0, z + v["dt"] * rate(0, z)))
    else:
        z = solve_ivp(rate, (0, v["T"]), z, method="DOP853", rtol=1e-13, atol=1e-15).y[:, -1]
    return z[0], z[r], readout(np.concatenate([z[:r], u, [sign * v["T"]]]))[0]


def aligned_pair(values, *, heun):
    """The left sides of the sharp bounds at the final time. All entries of a vector are equal."""
    (x, v, y), (other_x, _, other_y) = (_final(values, shift, heun) for shift in (0, values["varsigma"]))
    sizes = {"state": x, "velocity": v, "output": y}
    changes = {"state_perturbation": x - other_x, "output_perturbation": y - other_y}
    return {name: abs(value) for name, value in (sizes | changes).items()}
