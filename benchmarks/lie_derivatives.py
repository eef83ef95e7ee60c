"""All iterated Lie derivatives to depth 6 (n = 3, m = 2), against plain SymPy.

Run: python benchmarks/lie_derivatives.py    (about two and a half minutes)

Both sides start from the same SymPy fields with SymPy's cache empty, and compute each suffix once.
SymPy runs twice: expanding each derivative, as boundcalc does, and leaving it as a nested expression.
The ratio is to the faster of the two. Times are CPU times. The expanded results are compared exactly.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from sympy.core.cache import clear_cache

from boundcalc import series

DEPTH = 6
REPEATS = 21
STATES = sympy.symbols("x1:4")
OUTPUT = STATES[0] + 2 * STATES[1] - STATES[2]

Fields = list[list[sympy.Expr]]


def dense_fields(features: list[sympy.Expr], seed: int) -> Fields:
    """Each component combines all the features, with coefficients from -3 to 3 other than 0."""
    weights = np.random.default_rng(seed).choice([-3, -2, -1, 1, 2, 3], (2, 3, len(features)))
    return [list(sympy.Matrix(matrix) * sympy.Matrix(features)) for matrix in weights]


def with_sympy(fields: Fields, tidy: Callable[[sympy.Expr], sympy.Expr]) -> dict[tuple[int, ...], sympy.Expr]:
    found = level = {(): OUTPUT}
    for _ in range(DEPTH):
        gradients = {word: [form.diff(x) for x in STATES] for word, form in level.items()}
        level = {
            (letter, *word): tidy(sum(g * slope for g, slope in zip(field, gradient, strict=True)))
            for word, gradient in gradients.items()
            for letter, field in enumerate(fields, 1)
        }
        found = found | level
    return found


def with_boundcalc(fields: Fields) -> series.LieDerivatives:
    return series.lie_derivatives(series.System(STATES, fields, output=OUTPUT), DEPTH)


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    clear_cache()
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def main() -> None:
    cases = {
        "quadratic": dense_fields([x * y for i, x in enumerate(STATES) for y in STATES[i:]], 0),
        "W tanh(x)": dense_fields([sympy.tanh(x) for x in STATES], 1),
    }
    print(f"{'fields':<10} {'terms':>7} {'expanded':>9} {'nested':>9} {'boundcalc':>10} {'ratio':>7}")
    for name, fields in cases.items():
        ours = statistics.median(timed(with_boundcalc, fields)[0] for _ in range(REPEATS))
        nested = timed(with_sympy, fields, lambda form: form)[0]
        expanded, expected = timed(with_sympy, fields, sympy.expand)
        lie = with_boundcalc(fields)
        assert all(lie[word] == form for word, form in expected.items())
        terms = sum(len(form.args) for form in expected.values())
        times = f"{expanded:>7.1f} s {nested:>7.1f} s {1000 * ours:>7.1f} ms"
        print(f"{name:<10} {terms:>7} {times} {min(expanded, nested) / ours:>7.0f}", flush=True)


if __name__ == "__main__":
    main()
