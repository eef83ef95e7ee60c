"""What we print is read back with its value, and nothing makes the parser crash."""

import contextlib
import math
import random
import re

import pytest

import boundcalc as bc
from boundcalc import catalogue
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.declarations import Definition, Inlined
from boundcalc.core.formula.nodes import walk
from boundcalc.core.formula.parameters import Item, Named
from boundcalc.core.formula.substitution import rewritten
from boundcalc.core.formula.text import formula_text
from boundcalc.core.numbers import exact
from boundcalc.core.typeset.printer import Printer, shown_below
from tests.latex.random_formulas import PARAMETERS, VALUES, built


def at_point(formula, rng):
    """Its value, with each named quantity at a value of its own, so that no side condition is in the way."""

    def free(node):
        if isinstance(node, Item):
            return (
                random.Random(f"{rng}{node.of.name}").randint(2, 9) + rewritten(node.index, free)[node.index]
            )
        if isinstance(node, Named) and not node.shape and not node.misuse and not node.variables:
            own = random.Random(f"{rng}{node.name}")
            wholes = [number for number in (0, 1, 2, 3, 4) if exact(number) in node.domain][-3:] or [9]
            return bc.formula(own.choice(wholes) if node.domain.integer else f"0.{own.randint(11, 39)}")
        if isinstance(node, Bound | Inlined | Definition):
            return rewritten(node.formula, free)[node.formula]
        return None

    plain = rewritten(formula, free)[formula]
    plain = bc.entry(plain, plain.shape[0], 1) + bc.entry(plain, 1, 2) if plain.shape else plain
    try:
        return Bound("value", "y", plain)().upper
    except bc.InputError:
        return None


@pytest.mark.parametrize("theory", catalogue.THEORIES)
def test_every_built_in_formula_keeps_its_value(theory):
    seen, unevaluated = set(), []
    for statement in catalogue.statements(theory):
        defined = [item.formula for item in statement.symbols.values() if isinstance(item, Definition)]
        for formula in [
            statement.rhs,
            *([] if isinstance(statement.lhs, str) else [statement.lhs]),
            *defined,
        ]:
            for text in {str(Printer(room)(formula)) for room in (math.inf, 60)} - seen:
                seen.add(text)
                again = bc.parse(text, statement)
                if formula_text(again) == formula_text(formula):  # the same operations on the same names
                    continue
                names = [
                    {node.name for node in walk([side], shown_below) if isinstance(node, Named)}
                    for side in (again, formula)
                ]
                assert names[0] == names[1], text
                seed = next((seed for seed in range(20) if at_point(formula, seed) is not None), None)
                if seed is None:
                    unevaluated.append(text)
                else:
                    assert at_point(again, seed) == pytest.approx(at_point(formula, seed), rel=1e-14), text
    assert seen
    assert unevaluated == []


def value_of(formula):
    return bc.Bound("random", "y", formula, setting=bc.Setting(PARAMETERS.values()))(**VALUES).upper


def test_random_formulas_keep_their_value():
    rng = random.Random(0)
    for _ in range(200):
        case = built(rng.choice, rng.randint(2, 14))
        text = str(Printer(rng.choice([math.inf, 50]))(case.formula))
        assert abs(value_of(bc.parse(text, PARAMETERS.values())) - case.value) <= 1e-12 * (
            1e-9 + abs(case.value)
        ), text


def test_so_do_whole_displays_with_broken_lines():
    rng = random.Random(1)
    for _ in range(15):
        case = built(rng.choice, 20)
        typeset = bc.Bound("random", "y", case.formula).latex(line_width=150)
        display = re.search(r"\\begin\{(equation|align)\}.*?\\end\{\1\}", typeset, re.DOTALL)[0]
        relation = bc.parse(display, [*PARAMETERS.values(), bc.param("y")])
        assert abs(value_of(relation.right) - case.value) <= 1e-12 * (1e-9 + abs(case.value)), display


_FRAGMENTS = r"""
a b x i n d e 0 1 23 .5 + - / ! ' , ; . = < \le \in & \\ _ ^ { } { } ( ) ( ) [ ] \{ \} | \| \left \right \big
\frac \sqrt \log \exp \max \sum \prod \int \inf \infty \cdot \dots \hat \mathbb \text \operatorname \rm \over
\begin{cases} \end{cases} \begin{pmatrix} \end{pmatrix} \begin \end \underbrace \stackrel \quad \, $ % # \ \pi
\def\p \newcommand \p #1 \let \lceil \rceil _{i=1}^n _{x>0} _0^1 \,dx \text{if} \Gamma I_2 O \iffalse \label é
"""
FRAGMENTS = _FRAGMENTS.split()


def mutated(rng, text):
    pieces = re.findall(r"\\[A-Za-z]+|\\.|.", text)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(pieces) + 1)
        pieces[place : place + rng.randint(0, 2)] = rng.choices(FRAGMENTS, k=rng.randint(0, 2))
    return " ".join(pieces)


def test_fuzzing_gives_a_formula_or_a_refusal():
    rng = random.Random(2)
    symbols = [*PARAMETERS.values(), bc.param("n"), bc.param("x", length=3)]
    read = 0
    for _ in range(3000):
        if rng.random() < 0.5:
            text = " ".join(rng.choices(FRAGMENTS, k=rng.randint(1, 9)))
        else:
            text = mutated(rng, str(Printer()(built(rng.choice, 3).formula)))
        with contextlib.suppress(bc.InputError):
            bc.parse(text, rng.choice([None, symbols]))
            read += 1
    assert read > 100


L, i, j = bc.param("L", integer=True, at_least=1), bc.param("i", integer=True), bc.param("j", integer=True)
s, w = bc.param("s", length=L, above=0), bc.param("w_in", length=L)
a, x, eps = bc.param("a"), bc.param("x"), bc.param("epsilon", above=0)
total, gain = bc.sum(s[i], (i, 1, L)), bc.product(s[i], (i, 1, L))
cover, layer = bc.define("H", bc.ln(1 + a / eps)), bc.define("G", s[i] * j + 1)


@pytest.mark.parametrize("room", [math.inf, 20])
@pytest.mark.parametrize(
    "formula",
    [
        s[2] ** 2 * w[1] - a * total * a + gain * total**2,
        bc.product(s[i] * a, (i, 1, L)) + bc.product(a / s[i], (i, 1, L)) + bc.product(a * w[i], (i, 1, L)),
        bc.sum(layer, (j, 1, i), (i, 1, L)) / bc.sum(x**i / bc.factorial(i), (i, 0, bc.oo)),
        bc.integral(cover, (eps, 0, 1)) * a - bc.integral(bc.exp(x) * a, (x, -bc.oo, 1)),
        bc.inf(eps + a / eps, (eps, 0, 9)) + bc.max(s) * bc.min(a * i, (i, 0, L)),
        bc.inf((i - a) ** 2, (i, 0, bc.oo)),
        bc.sum(a * i, (i, 1, L)).where(a=a + i),
        2 * bc.cases((a, bc.equal(x, 0), a > 1), (x + 1, x < 1), otherwise=1 / x),
        a + bc.big_o(1 / x, logarithms=True),
        bc.log2(x) + bc.tanh(x) * bc.erf(x) + bc.gamma(x) * bc.binomial(L + 1, 2) * bc.exprel(a),
    ],
    ids=repr,
)
def test_so_do_lists_binders_and_cases(formula, room):
    statement = bc.Bound("printed", "y", formula)
    again = bc.Bound("again", "y", bc.parse(str(Printer(room)(formula)), statement))
    values = {"L": 3, "s": [2, 3, 5], "w_in": [7, 1, 4], "a": "1.3", "x": "0.7", "i": 11, "C": 2}
    values = {name: values[name] for name in statement.symbols if name in values}
    assert again(**values).upper == pytest.approx(statement(**values).upper, rel=1e-9)
