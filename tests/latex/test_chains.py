"""Chains, macros, the catalogue and the `latex` command."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import boundcalc as bc
from boundcalc import report
from boundcalc.theories import oscillator, sharp

x = bc.param("x", "an input", above=0)


def statements_of(latex):
    found = re.findall(
        r"\\label\{(?:lem|thm|def):([^}]*)\}(.*?)\\end\{(?:lemma|theorem|definition)\}", latex, re.S
    )
    return {id: " ".join(body.split()) for id, body in found}


def test_the_catalogue_is_current():
    stored = (Path(__file__).parents[2] / "docs" / "catalogue.md").read_text(encoding="utf-8")
    is_current = stored == report.latex("all").markdown
    assert is_current, (
        "docs/catalogue.md is stale. Run: boundcalc latex all --markdown --out docs/catalogue.md"
    )


def test_a_chain_is_in_dependency_order():
    first = bc.Bound("first", "u", x)
    cited = bc.Bound("cited", "v", 2 * x)
    last = bc.Bound("last", "w", bc.define("h", first) + 1, follows=[cited], kind="theorem")
    latex = report.latex([last, first])
    assert list(statements_of(latex)) == ["cited", "first", "last"]
    assert r"\begin{theorem}\label{thm:last}" in latex
    assert r"It rests on Lemma~\ref{lem:cited} and Lemma~\ref{lem:first}." in latex
    assert re.search(r"\$x\$ &.*an input &.*\(0, \\infty\)", latex)


def test_one_name_with_two_meanings_is_defined_twice():
    stated = statements_of(report.latex(sharp))
    assert r"a &= \bigl[e^{T A_{0}}\bigr]_{1,3}" in stated["sharp.state"]
    assert "a &= c g g_{2}" in stated["sharp.state_closed"]
    assert re.search(r"\$a\$[^;]* as in Lemma~\\ref\{lem:sharp.state_heun\}", stated["sharp.output_heun"])
    stated = statements_of(report.latex(oscillator.theorem1))
    assert (
        r"L_{\mathcal{F}_{\Gamma}} &= w_{\max}^{2} B_{\max}^{2}" in stated["oscillator.theorem1_estimation"]
    )
    assert re.search(
        r"\\Delta[^;]* as in Lemma~\\ref\{lem:oscillator.theorem1_estimation", stated["oscillator.theorem1"]
    )


def test_a_chain_copes_with_missing_values_and_refuses_wrong_ones():
    chain = [bc.Bound("known", "u", 2 * x), bc.Bound("open", "v", x * bc.param("z"))]
    latex = report.latex(chain, x=3)
    assert r"u \le 2 x = 2 \cdot 3 = 6" in latex
    assert "Not evaluated: missing z." in latex
    for values, message in [
        ({"x": -1}, "must be a number > 0"),
        ({"q": 1}, "unknown"),
        ({"preset": "p"}, "no preset"),
    ]:
        with pytest.raises(bc.InputError, match=message):
            report.latex(chain, **values)
    with pytest.raises(bc.InputError, match="two different statements"):
        report.latex([chain[0], bc.Bound("known", "u", x)])


def test_macros_round_outward_and_never_collide():
    bound = bc.Bound("my.lemma2", "y", bc.param("k_0") / bc.param("k0"))
    found = dict(
        re.findall(r"newcommand\{\\(\w+)\}\{\\ensuremath\{(.*)\}\} %", report.macros(bound(k_0=1, k0=3)))
    )
    assert found == {
        "bcMyLemmaTwo": "0.333334",
        "bcMyLemmaTwoLower": "0.333333",
        "bcMyLemmaTwoAtkZero": "1",
        "bcMyLemmaTwoAtkZeroX": "3",
    }


def test_a_sweep_as_a_table():
    bound = bc.Bound("third", "y", x / 3, trivial=1, requires=[x < 5])
    rows = [
        line for line in bound.sweep({"x": [1, 4, 6]}).latex().markdown.splitlines() if line.startswith("| ")
    ]
    assert rows[1:] == [
        "| $1$ | $0.3334$ | $1$ | no |",
        "| $4$ | $1.334$ | $1$ | yes |",
        "| $6$ | none | $1$ |  |",
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("oscillator.lemma6", r"\label{eq:oscillator.lemma6}"),
        ("oscillator.lemma5 r=2 w_Gamma=3 B_W=4 --standalone", "= 96"),
        ("oscillator.lemma7 --chain", r"\label{lem:oscillator.lemma5}"),
        ("oscillator.lemma6 --bibtex", "@misc{huang2026upper,"),
        (
            "oscillator.lemma5 --preset case1 --macros",
            r"\newcommand{\bcOscillatorLemmaFive}{\ensuremath{40000}}",
        ),
        ("oscillator.lemma6 --preset case1 --macros --chain", r"\bcOscillatorLemmaFive}"),
        ("oscillator.lemma5 --preset case1 --over r=1:2:2 --markdown", "| $2$ | $8000$ |"),
    ],
)
def test_the_command(cli, arguments, expected):
    assert expected in cli("latex", *arguments.split()).stdout
    assert expected in cli("latex", *arguments.split(), "--json").json["text"]


def test_a_users_file_and_a_failure_that_keeps_the_old_output(cli, tmp_path):
    source, out = tmp_path / "mine.py", tmp_path / "out.tex"
    source.write_text("import boundcalc as bc\nlemma = bc.Bound('lemma', 'y', 2 * bc.param('L'))\n")
    assert cli("latex", f"{source}:lemma", "L=4", "--out", out).status == 0
    assert "= 8" in (written := out.read_text())
    assert r"\begin{lemma}" in cli("latex", source).stdout
    for wrong in (["L=x"], ["--macros", "--bibtex"], ["--line-width", "1"], ["--chain", "--over", "L=1:2:2"]):
        assert cli("latex", f"{source}:lemma", *wrong, "--out", out).status == 2
    assert out.read_text() == written


def test_typesetting_loads_nothing_slow():
    script = (
        "import sys, boundcalc.report as r; r.latex('oscillator.lemma6', preset='case1');"
        "print(*{'torch', 'hypothesis', 'matplotlib', 'sympy', 'numba', 'scipy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
