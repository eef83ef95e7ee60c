"""Proves or refutes a statement that has a formula on each side."""

from collections.abc import Iterable
from contextlib import suppress

from boundcalc.core.errors import InputError, whole_number
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.nodes import Expr
from boundcalc.verify._comparing import compare
from boundcalc.verify._proof import Proof, should_fail
from boundcalc.verify._proof_check.claim import Claim
from boundcalc.verify._proof_check.polynomials import Exhausted, Rejected
from boundcalc.verify._replaying import checked, citable, weakened
from boundcalc.verify._report import check
from boundcalc.verify._witness import Witness

DEFAULT_BUDGET = 10_000_000
_MAX_BUDGET = 10**10
_TRIALS = (1000, 3000, 6000)  # of the searches for a counterexample


def prove(
    step: Bound, *, using: Iterable[Bound] = (), budget: int = DEFAULT_BUDGET, refute: bool = True
) -> Proof:
    """Prove a statement for all values of its parameters, or refute it, or say where the search stuck.

    It is "proved" only if a checker in exact arithmetic accepts what the search wrote.

    step: a bound whose `lhs` is a formula too.
    using: such bounds, to be taken on trust as lemmas. Those that the step `follows` are offered too.
    budget: the most work, in operations on terms; a million take about a second. It counts no time, so
        the verdict is the same on a slow machine.
    refute: False leaves out the search for a counterexample.

    >>> import boundcalc as bc
    >>> from boundcalc import verify
    >>> x = bc.param("x", at_least=0)
    >>> verify.prove(bc.Bound("tangent", bc.ln(1 + x), x))
    tangent: proved
      hypotheses: x: a number >= 0
    >>> verify.prove(bc.Bound("square", x, x**2)).verdict
    'refuted'
    """
    using = [using] if isinstance(using, Bound) else list(using)
    for item in (step, *using):
        if not isinstance(item, Bound) or not isinstance(item.lhs, Expr):
            raise InputError(
                f"{getattr(item, 'id', repr(item)[:60])} is no statement with a formula on each side, "
                "as in Bound('step', a + b, c). Only those can be proved or cited."
            )
    if refused := [item.id for item in using if item not in citable(step, using)]:
        raise InputError(
            f"{refused[0]} cannot be cited: it is recorded as false, or has the id of {step.id}."
        )
    whole_number("budget", budget, 1, _MAX_BUDGET)
    step.symbols  # noqa: B018 (it refuses two declarations of one name)
    if refute and should_fail(step) and (witness := _counterexample(step)):
        return Proof(step, witness)
    proof = _searched(step, citable(step, using), budget, refute)
    if refute and proof.verdict == "open" and (witness := _counterexample(step)):
        return Proof(step, witness, work=proof.work)
    return proof


def _searched(step: Bound, lemmas: list[Bound], budget: int, refute: bool) -> Proof:
    from boundcalc.verify._prove.attempt import Attempt, Failure

    try:
        claim = Claim(step, lemmas, budget)
    except Exhausted:
        return Proof(step, reason="the budget of work is spent", work=budget)
    except (Rejected, RecursionError) as reason:
        return Proof(step, reason=f"it is beyond the prover: {reason}")
    attempt = Attempt(claim)
    if refute and (suspects := attempt.suspects()) and (witness := _counterexample(step, suspects)):
        return Proof(step, witness, work=claim.ring.work)
    found = attempt.run()
    if isinstance(found, Failure):
        return Proof(step, reason=found.reason, subgoal=found.subgoal, work=found.work)
    facts = {record[2] for record in found["lines"] if record[0] == "fact"}
    return checked(step, [item for item in lemmas if f"cited {item.id}" in facts], found, claim.ring.work)


def _counterexample(step: Bound, suspects: Iterable[dict[str, float]] = ()) -> Witness | None:
    """From the whole domain, where it is also made small; or else from one of the points given."""
    searches: list[tuple[dict[str, float], int]] = [({}, trials) for trials in _TRIALS]
    searches += [(point, 1) for point in suspects]
    for seed, (over, trials) in enumerate(searches):
        with suppress(InputError):  # a rounded point may have left the domain
            if witness := check(compare(weakened(step), over=over), trials=trials, seed=seed).witness:
                return witness
    return None
