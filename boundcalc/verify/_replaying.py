"""Has a proof checked, whether new or stored; and replays either kind of file."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from boundcalc import catalogue
from boundcalc.core.errors import InputError
from boundcalc.core.files import PathLike, read_document, read_text
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.nodes import Expr
from boundcalc.core.formula.relations import Relation
from boundcalc.verify._comparing import compare
from boundcalc.verify._probe import Probe
from boundcalc.verify._proof import VERSION, Proof, should_fail
from boundcalc.verify._proof_check.polynomials import Rejected
from boundcalc.verify._proof_check.rules import check
from boundcalc.verify._report import Report
from boundcalc.verify._report import check as search
from boundcalc.verify._witness import replay_witness

MAX_BYTES = 20_000_000
_TRIALS = 600
_EMPTY = "no point was found that certainly meets the hypotheses and at which both sides are defined"


def citable(step: Bound, using: Iterable[Bound]) -> list[Bound]:
    """The lemmas that a proof of the step may use: those given, and the steps that it `follows`."""
    found = (item for item in (*using, *step.follows) if isinstance(item.lhs, Expr) and not should_fail(item))
    return [item for item in dict.fromkeys(found) if item.id != step.id]


def checked(step: Bound, lemmas: Sequence[Bound], lines: Mapping[str, Any], work: int = 0) -> Proof:
    """The one place where a statement becomes proved."""
    try:
        accepted = check(step, lemmas, lines)
    except Rejected as reason:
        return Proof(step, reason=f"the checker rejects the proof: {reason}", work=work)
    for lemma in lemmas:
        if (report := _compared(lemma, _TRIALS)) and report.witness:
            return Proof(
                step, reason=f"the proof cites {lemma.id}, which is false: {report.witness}", work=work
            )
    speaks = any((report := _compared(step, trials)) and report.log10_ratios for trials in (2, 30, _TRIALS))
    return Proof(step, work=work, warning="" if speaks else _EMPTY, _checked=accepted, _lines=lines)


def weakened(step: Bound) -> Bound:
    """A strict step with <= or >=, which is all that `compare` tests."""
    if step.relation not in (Relation.LESS, Relation.GREATER):
        return step
    twin = copy.copy(step)
    twin.relation = step.relation.after_rounding
    return twin


def _compared(step: Bound, trials: int) -> Report | None:
    try:
        return search(compare(weakened(step)), trials=trials, shrink=False)
    except InputError:
        return None


def _replay_proof(path: PathLike, offered: Sequence[Bound]) -> Proof:
    document = read_document(path, "proof", VERSION, max_bytes=MAX_BYTES)
    id, cited, parts = document.get("id"), document.get("cited"), ("atoms", "lines", "goals", "guards")
    if not isinstance(id, str) or not all(isinstance(document.get(key), list) for key in ("cited", *parts)):
        raise InputError(f"{path} is damaged: a proof has an id, and the lists cited, {', '.join(parts)}.")

    def named(id: object, among: Iterable[Bound]) -> Bound:
        if (found := next((item for item in among if item.id == id), None)) is None:
            raise InputError(
                f"{path} needs the statement {id!r:.80}. "
                "Name the Python file that declares it with --from FILE.py (in Python, pass the statement)."
            )
        return found

    step = named(id, offered or catalogue.statements())
    lemmas = [named(name, citable(step, offered or catalogue.statements())) for name in cited or ()]
    return checked(step, lemmas, {key: document[key] for key in parts})


def replay(path: PathLike, probes: Probe | Bound | Iterable[Probe | Bound] | None = None) -> Any:
    """Confirm a stored witness or proof, with no search for either.

    A witness's case is measured again, and the `Witness` returned says whether it `refutes`. A proof goes
    through the checker again, and the `Proof` returned is "proved", or "open" with the checker's reason.

    A witness to a user's own bound needs its probe, or the bound itself if its two sides are formulas.
    A proof of a user's own statement needs that statement, and any that it cites.
    Nothing in the file is imported or run.

    >>> import boundcalc as bc
    >>> from boundcalc import verify
    >>> x = bc.param("x", at_least=0)
    >>> wrong = verify.compare(bc.Bound("wrong", x, x**2))
    >>> verify.check(wrong).witness.save("wrong.json")
    >>> verify.replay("wrong.json", wrong).refutes
    True
    """
    given = None if probes is None else [probes] if isinstance(probes, Probe | Bound) else list(probes)
    if '"boundcalc.proof"' not in read_text(path, max_bytes=MAX_BYTES):
        return replay_witness(path, given)
    return _replay_proof(path, [item.bound if isinstance(item, Probe) else item for item in given or ()])
