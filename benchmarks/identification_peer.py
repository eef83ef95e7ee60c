"""jax-sysid's side of identification.py, which runs this file with the Python that has jax-sysid.

The settings are those of Bemporad's own script for the Bouc-Wen benchmark (21 February 2025): 3 states, a
linear model fitted first, 16 GELU units beside it in each function, 200 Adam steps and 5,000 L-BFGS-B
evaluations. That script keeps the best of one start a core, and this takes one start.
"""

import sys
import time
from pathlib import Path

import jax
import numpy as np
from jax_sysid.models import LinearModel, Model

STATES, UNITS, EVALUATIONS = 3, 16, 5000
SHAPES = {
    "state_in": (UNITS, STATES + 1),
    "state_out": (STATES, UNITS),
    "output_in": (UNITS, STATES),
    "output_out": (1, UNITS),
}


@jax.jit
def next_state(x, u, params):
    A, B, _, inner, outer, _, _, inner_bias, outer_bias, _, _ = params
    hidden = jax.nn.gelu(inner[:, :STATES] @ x + inner[:, STATES:] @ u + inner_bias)
    return A @ x + B @ u + outer @ hidden + outer_bias


@jax.jit
def output(x, u, params):
    _, _, C, _, _, inner, outer, _, _, inner_bias, outer_bias = params
    return C @ x + outer @ jax.nn.gelu(inner @ x + inner_bias) + outer_bias


def model_of(weights):
    model = Model(STATES, 1, 1, state_fcn=next_state, output_fcn=output)
    model.init(weights)
    model.loss(rho_x0=1e-8, rho_th=1e-12)
    return model


def fitted_weights(u, y):
    linear = LinearModel(STATES, 1, 1, feedthrough=False)
    linear.loss(rho_x0=1e-3, rho_th=1e-2)
    linear.optimization(adam_epochs=0, lbfgs_epochs=1000, iprint=-1)
    linear.fit(y, u)
    random = np.random.default_rng(0)
    matrices = [0.1 * random.standard_normal(shape) for shape in SHAPES.values()]
    model = model_of([*linear.params, *matrices, *(np.zeros(len(matrix)) for matrix in matrices)])
    model.optimization(adam_epochs=200, lbfgs_epochs=EVALUATIONS, iprint=-1)
    model.fit(y, u)
    return {f"weights{k}": np.asarray(matrix) for k, matrix in enumerate(model.params)}


def main(task, result):
    """`task` holds u and y to train on, and each test's inputs and the targets that may set its state."""
    jax.config.update("jax_enable_x64", True)
    arrays = np.load(task)
    u_size, y_size = arrays["u"].std(), arrays["y"].std()
    if not Path(result).exists():
        began = time.process_time()
        weights = fitted_weights(arrays["u"] / u_size, arrays["y"] / y_size)
        np.savez(result, seconds=time.process_time() - began, **weights)
    found = dict(np.load(result))
    model = model_of([matrix for name, matrix in found.items() if name.startswith("weights")])
    for k in range(arrays["tests"]):
        u, known = arrays[f"u{k}"] / u_size, arrays[f"y{k}"] / y_size
        start = model.learn_x0(u[: len(known)], known, RTS_epochs=10, verbosity=False, LBFGS_refinement=True)
        found[f"y{k}"] = np.asarray(model.predict(start, u)[0]) * y_size
    np.savez(result, **found)


if __name__ == "__main__":
    main(*sys.argv[1:])
