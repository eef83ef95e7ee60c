"""What came of an attempt to prove a statement, and its file."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from boundcalc.core.errors import InputError
from boundcalc.core.files import PathLike, write_text
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.declarations import Definition
from boundcalc.core.formula.nodes import Condition
from boundcalc.core.formula.parameters import ListParam, Param
from boundcalc.core.formula.text import formula_text
from boundcalc.core.typeset.export import Typeset
from boundcalc.core.typeset.layout.breaking import Page
from boundcalc.core.typeset.sections import Explanation
from boundcalc.verify._proof_check.rules import Checked
from boundcalc.verify._witness import Witness

VERSION = 1


def should_fail(statement: Bound) -> bool:
    """Whether its author records that this step, with a formula on each side, is false."""
    return statement.standing in ("false as printed", "proof gap")


@dataclass(frozen=True, repr=False)
class Proof:
    """The outcome of `prove`. Its `verdict` is "proved", "refuted" or "open".

    "proved" means: the statement holds at every point that meets `hypotheses` and at which both sides are
    defined, provided that the `cited` lemmas are true and that no name in `unfolded` is given another value.

    witness: the counterexample, if it is refuted.
    reason, subgoal: why it is open, and the inequality at which the search stuck.
    warning: says so if no point is known at which the statement speaks, so that it may be empty.
    work: how much of the budget was spent.
    """

    statement: Bound
    witness: Witness | None = None
    reason: str = ""
    subgoal: str = ""
    work: int = 0
    warning: str = ""
    _checked: Checked | None = None
    _lines: Mapping[str, Any] | None = None

    @property
    def id(self) -> str:
        return self.statement.id

    @property
    def verdict(self) -> Literal["proved", "refuted", "open"]:
        return "proved" if self._checked else "refuted" if self.witness else "open"

    @property
    def hypotheses(self) -> tuple[str, ...]:
        """The domain of each parameter, and each side condition, its own or inherited."""
        domains = [
            f"{', '.join(item.name for item in items)}: {domain}" for domain, items in self._domains().items()
        ]
        return (*domains, *map(repr, self._conditions()))

    def _domains(self) -> dict[str, list[Param]]:
        found: dict[str, list[Param]] = {}
        for item in self._checked.claim.parameters.values() if self._checked else ():
            found.setdefault("each entry " * isinstance(item, ListParam) + str(item.domain), []).append(item)
        return found

    def _conditions(self) -> list[Condition]:
        sources = self._checked.claim.reader.hypotheses.values() if self._checked else ()
        return list({repr(item): item for item in sources if isinstance(item, Condition)}.values())

    @property
    def unfolded(self) -> tuple[str, ...]:
        """The named quantities that were replaced by their formulas."""
        return tuple(definition.name for definition in self._definitions())

    def _definitions(self) -> list[Definition]:
        nodes = [node for node, _ in self._checked.claim.reader.terms] if self._checked else []
        return list({node.name: node for node in nodes if isinstance(node, Definition)}.values())

    @property
    def cited(self) -> tuple[Bound, ...]:
        """The lemmas that it takes on trust. With any, the proof is conditional."""
        return tuple(self._checked.claim.lemmas) if self._checked else ()

    @property
    def undefined(self) -> tuple[str, ...]:
        """The parts of the statement that are not shown to be defined at every point of its domain."""
        if not self._checked:
            return ()
        from boundcalc.verify._prove.formulas import Formulas

        claim = self._checked.claim
        formulas = Formulas(claim, abbreviate=False)
        # Of the parts that fail at the same points, the first stands for all.
        first = {formulas.failing(guard): guard.node for guard in reversed(self._checked.unsettled)}
        places = [(node, where) for where, node in reversed(first.items())]
        places += [(node, "it has no finite value") for node, _, _ in claim.reader.opaque]
        return tuple(dict.fromkeys(f"{_short(formula_text(node))} where {_short(at)}" for node, at in places))

    @property
    def failure(self) -> str | None:
        """Why this did not end as the statement's standing says, or None."""
        if self.verdict == ("refuted" if should_fail(self.statement) else "proved"):
            return None
        claimed = f"\nIts author claims the standing '{self.statement.standing}'."
        return f"{self}{claimed * (self.verdict != 'open')}"

    def require(self) -> Proof:
        """Raise an AssertionError unless it is proved or, if its standing says that it is false, refuted."""
        __tracebackhide__ = True  # for pytest
        if self.failure:
            raise AssertionError(self.failure)
        return self

    def to_json(self) -> dict[str, Any]:
        """The verdict, as `boundcalc prove --json` prints it."""
        return {
            "id": self.id,
            "verdict": self.verdict,
            "standing": self.statement.standing,
            "as_recorded": self.failure is None,
            "conditional": bool(self.cited),
            "hypotheses": list(self.hypotheses),
            "unfolded": list(self.unfolded),
            "cited": [lemma.id for lemma in self.cited],
            "undefined": list(self.undefined),
            "warning": self.warning or None,
            "witness": self.witness and self.witness.to_json(),
            "reason": self.reason or None,
            "subgoal": self.subgoal or None,
            "work": self.work,
        }

    def _accepted(self, to: str) -> tuple[Checked, Mapping[str, Any]]:
        if not self._checked or not self._lines:
            instead = " Its counterexample is .witness." * bool(self.witness)
            raise InputError(f"{self.id} is {self.verdict}, so there is no proof to {to}.{instead}")
        return self._checked, self._lines

    def save(self, path: PathLike) -> None:
        """Write the proof, which `replay` checks again without any search."""
        head = {"format": "boundcalc.proof", "version": VERSION, "id": self.id}
        document = {**head, "cited": [lemma.id for lemma in self.cited], **self._accepted("save")[1]}

        def written(key: str, value: Any) -> str:
            if key not in ("atoms", "lines"):
                return json.dumps(value)
            return "[\n" + ",\n".join(json.dumps(record, separators=(",", ":")) for record in value) + "\n]"

        write_text(
            path,
            "{\n"
            + ",\n".join(f'"{key}": {written(key, value)}' for key, value in document.items())
            + "\n}\n",
        )

    def explain(self) -> Explanation:
        """The proof in numbered steps, after all that it rests on."""
        from boundcalc.verify._proof_text import as_text
        from boundcalc.verify._prove.narrative import narrative

        return as_text(self, narrative(*self._accepted("explain")))

    def latex(self, *, line_width: float = 345, font_size: float = 10, standalone: bool = False) -> Typeset:
        """The same as LaTeX, for a line of `line_width` points; with `standalone`, as a whole document."""
        from boundcalc.verify._proof_text import as_latex
        from boundcalc.verify._prove.narrative import narrative

        return as_latex(self, narrative(*self._accepted("typeset")), Page(line_width, font_size), standalone)

    def _terms(self) -> list[tuple[str, Sequence[str]]]:
        """All that a proved statement rests on, under headings."""
        lists: list[tuple[str, Sequence[str]]] = [
            ("warning", [self.warning] * bool(self.warning)),
            ("hypotheses", self.hypotheses),
            ("unfolded", self.unfolded),
            ("cited, and not proved here", [repr(lemma) for lemma in self.cited]),
            ("it says nothing at any point where these are undefined", self.undefined),
        ]
        return [(title, items) for title, items in lists if items]

    def __repr__(self) -> str:
        head = f"{self.statement.title}: {self.verdict}"
        if self.witness:
            return f"{head}\n  {self.witness}"
        if not self._checked:
            return f"{head}: {self.reason}" + f"\n  stuck at: {self.subgoal}" * bool(self.subgoal)
        head += ", if what it cites is true" * bool(self.cited) + ", PERHAPS OF NO POINT" * bool(self.warning)
        return "\n  ".join([head, *(f"{title}: {'; '.join(items)}" for title, items in self._terms())])


def _short(text: str) -> str:
    return text if len(text) <= 120 else f"{text[:117]}..."
