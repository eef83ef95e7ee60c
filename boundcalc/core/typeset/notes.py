"""What boundcalc says about a statement, as against what the statement says."""

from boundcalc.core.evaluate.result import Result
from boundcalc.core.formula.bounds import FLAWS, Bound
from boundcalc.core.formula.declarations import Declaration
from boundcalc.core.formula.nodes import walk
from boundcalc.core.typeset import numerals
from boundcalc.core.typeset.blocks import Block, Comment, Math, Paragraph, Reference, Span, Strong
from boundcalc.core.typeset.prose import Prose

_STANDINGS = {
    "false as printed": "False as printed.",
    "proof gap": "The printed proof has a gap.",
}


def standing_notes(statement: Declaration) -> list[Block]:
    """A warning for the statement, and for each one in its formula, that is false or has a gap."""
    notes: list[Block] = []
    bounds = (node for node in walk([statement]) if isinstance(node, Bound))
    used = {(node.id, node.standing, node.correction): node for node in bounds}
    for flawed in reversed([bound for bound in used.values() if bound.standing in FLAWS]):
        spans: list[Span] = [Strong(_STANDINGS[flawed.standing])]
        if flawed is not statement:
            spans = [
                Strong("Warning."),
                " This uses ",
                Reference(flawed.id),
                f", which {FLAWS[flawed.standing]}.",
            ]
        elif flawed.remark:
            spans += [" ", *Prose(flawed).sentence(flawed.remark)]
        if flawed.correction:
            spans += [" Its correction is ", Reference(flawed.correction), "."]
        notes.append(Paragraph(spans, alert=True))
    return notes


def remarks(statement: Declaration) -> list[Block]:
    """Its standing, and what else its declaration says of it."""
    notes = standing_notes(statement)
    if isinstance(statement, Bound) and statement.standing not in FLAWS:
        spans: list[Span] = []
        if statement.standing == "cited only":
            spans += [Strong("Cited only:"), " it is taken from its source and not checked. "]
        spans += Prose(statement).sentence(statement.remark) if statement.remark else []
        notes += [Paragraph(spans)] if spans else []
    return notes


def against_trivial(result: Result) -> list[Span]:
    """A sentence that lacks only the trivial bound itself."""
    facing = result.statement.relation
    factor: list[Span] = ["no better than" if result.vacuous else "better than"]
    if result.over_trivial is not None:
        side = "about " if result.vacuous else "at least " if facing.from_below else "at most "
        factor = [side, Math(numerals.directed(result.over_trivial, 3, facing.outward)), " times"]
    return [
        Strong("Vacuous:" if result.vacuous else "Not vacuous:"),
        " it is ",
        *factor,
        " the trivial bound",
    ]


def unprinted_warnings(statement: Declaration, result: Result | None) -> list[Block]:
    """What plain mode does not print, and an author must still know."""
    bounds = (node for node in walk([statement]) if isinstance(node, Bound))
    texts = [f"{node.id} {FLAWS[node.standing]}." for node in bounds if node.standing in FLAWS]
    texts += ["at these values it does not beat the trivial bound."] * bool(result and result.vacuous)
    return [Comment(f"Note: {text}") for text in dict.fromkeys(texts)]
