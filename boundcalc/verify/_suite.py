"""Chooses the probes of many statements, runs them, and reports in JSON and in JUnit's XML."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from boundcalc import catalogue
from boundcalc.core.errors import InputError
from boundcalc.core.files import PathLike, file_stem, make_folder
from boundcalc.core.formula.bounds import Bound, statements_in
from boundcalc.verify._comparing import compare
from boundcalc.verify._junit import Case, junit_xml
from boundcalc.verify._probe import Probe, probes_in
from boundcalc.verify._proof import Proof
from boundcalc.verify._proving import prove
from boundcalc.verify._report import Report, check, range_texts
from boundcalc.verify.probes import checked_through, declared_reason, probes_of_theory

Subject = str | ModuleType | Bound | Probe
_PROOF_BUDGET = 4_000_000
_NO_PROBE = "it has no probe"


@dataclass(frozen=True)
class Outcome:
    """All of one statement's probes. Any refutation decides; failing that, any inconclusive search."""

    reports: Sequence[Report]
    seconds: float
    proof: Proof | None = None  # if the statement is a step that the prover has proved, on no lemma

    @property
    def decisive(self) -> Report:
        weight = {"refuted": 2, "inconclusive": 1, "not_refuted": 0}
        return max(self.reports, key=lambda report: (weight[report.verdict], report.log10_ratio))

    def to_json(self) -> dict[str, Any]:
        report = self.decisive
        return {
            "id": report.id,
            "verdict": report.verdict,
            "proved": self.proof is not None,
            "ratio": report.ratio,
            "log10_ratio": report.log10_ratio if math.isfinite(report.log10_ratio) else None,
            "standing": report.statement.standing,
            "changes": list(report.statement.changes),
            "as_recorded": report.failure is None,
            "trials": sum(item.trials for item in self.reports),
            "admissible": sum(len(item.log10_ratios) for item in self.reports),
            "skipped": dict(sum((Counter(item.skipped) for item in self.reports), Counter())),
            "ranges": {name: range_texts(*ends) for name, ends in report.ranges.items()},
            "known_witness": report.is_known_witness,
            "summary": str(report),
        }


@dataclass(frozen=True)
class Suite:
    """What `check_all` found: an outcome for each statement searched, and why each other is unchecked."""

    outcomes: Sequence[Outcome]
    unchecked: Sequence[tuple[Bound, str]]

    @property
    def reports(self) -> list[Report]:
        """The deciding report of each statement that was searched."""
        return [outcome.decisive for outcome in self.outcomes]

    @property
    def failures(self) -> list[str]:
        """Why each check that did not end as recorded fails."""
        return [report.failure for report in self.reports if report.failure]

    def save_witnesses(self, folder: PathLike) -> list[Path]:
        """Write each refutation's smallest and worst witness, and return the paths."""
        make_folder(Path(folder))
        paths = []
        for report in self.reports:
            for kind, witness in (("smallest", report.witness), ("worst", report.worst)):
                if witness:
                    paths.append(Path(folder, f"{file_stem(report.id)}.{kind}.json"))
                    witness.save(paths[-1])
        return paths

    def to_json(self) -> dict[str, Any]:
        skipped = [{"id": statement.id, "reason": reason} for statement, reason in self.unchecked]
        return {"checks": [outcome.to_json() for outcome in self.outcomes], "unchecked": skipped}

    def junit_xml(self) -> str:
        cases = [
            Case(report.id, str(report), report.failure or "", seconds=outcome.seconds)
            for outcome, report in zip(self.outcomes, self.reports, strict=True)
        ]
        return junit_xml([*cases, *(Case(item.id, skipped=reason) for item, reason in self.unchecked)])


def _offered(subject: Subject) -> tuple[list[Bound], list[Probe]]:
    """The statements that a subject names, and the probes to look among."""
    if isinstance(subject, str):
        named = catalogue.statements(subject) if subject in catalogue.THEORIES else [catalogue.find(subject)]
        return named, probes_of_theory(subject.partition(".")[0])
    if isinstance(subject, Bound):
        return [subject], probes_of_theory(subject.id.partition(".")[0])
    if isinstance(subject, Probe):
        return [subject.bound], [subject]
    probes = probes_in(subject)
    return [*statements_in(subject), *(probe.bound for probe in probes)], probes


def _select(subjects: Iterable[Subject]) -> tuple[dict[Bound, list[Probe]], list[tuple[Bound, str]]]:
    """The probes of each statement named, and the statements that have none, with the reason."""
    chosen: dict[Bound, list[Probe]] = {}
    named: dict[Bound, None] = {}
    for subject in subjects:
        statements, offered = _offered(subject)
        named |= dict.fromkeys(statements)
        for item in (step for statement in statements for step in checked_through(statement) or [statement]):
            if probes := [p for p in offered if p.bound is item and p not in chosen.get(item, ())]:
                chosen.setdefault(item, []).extend(probes)
    chosen |= {
        item: [compare(item)] for item in named if item not in chosen and not isinstance(item.lhs, str)
    }
    unchecked = [(item, _why_unchecked(item)) for item in named if item not in chosen]
    # A file whose lemmas were never probed must not pass CI.
    if not chosen and (forgotten := [item.id for item, reason in unchecked if reason == _NO_PROBE]):
        raise InputError(
            f"nothing to check: {forgotten[0]} has no probe. Add one with @verify.probe, "
            "or make its lhs a formula."
        )
    return chosen, unchecked


def _why_unchecked(statement: Bound) -> str:
    if checked_through(statement):
        return "checked through the steps of its proof"
    if statement.standing == "cited only":
        return "cited only"
    if statement.kind == "definition":
        return "a definition"
    return declared_reason(statement) or _NO_PROBE


def _proof(statement: Bound, reports: Sequence[Report]) -> Proof | None:
    if isinstance(statement.lhs, str) or any(
        (item.verdict, item.scale) != ("not_refuted", "1") for item in reports
    ):
        return None
    proof = prove(statement, budget=_PROOF_BUDGET, refute=False)
    return proof if proof.verdict == "proved" and not proof.cited else None


def check_all(
    *subjects: Subject,
    scale: Any = 1,
    seed: int = 0,
    trials: int | None = None,
    progress: Callable[[float, str], None] = lambda fraction, id: None,
) -> Suite:
    """Check many statements, as `boundcalc check` does. With no subject, all that are built in.

    subjects: built-in ids or theories, modules that hold bounds and probes, bounds, or probes.
        A bound whose two sides are formulas needs no probe, and if it is not refuted a proof is sought.
    scale, seed, trials: as for `check`. progress: is given the share done and the id at hand.

    >>> from boundcalc import verify
    >>> suite = verify.check_all("oscillator.lemma4", "oscillator.lemma1", trials=20)
    >>> [report.verdict for report in suite.reports], suite.failures
    (['not_refuted'], [])
    >>> [(statement.id, reason) for statement, reason in suite.unchecked]
    [('oscillator.lemma1', 'cited only')]
    """
    chosen, unchecked = _select(subjects or catalogue.THEORIES)
    outcomes, done, total = [], 0, sum(map(len, chosen.values()))

    def advance(fraction: float) -> None:
        progress((done + fraction) / total, statement.id)

    for statement, probes in chosen.items():
        reports, start = [], time.monotonic()
        for probe in probes:
            try:
                reports.append(check(probe, scale=scale, seed=seed, trials=trials, progress=advance))
            except InputError:
                raise
            except Exception as error:
                notes = " ".join(getattr(error, "__notes__", ()))
                raise InputError(f"{statement.id}: its probe raised {error!r}. {notes}") from error
            done += 1
        proof = _proof(statement, reports)
        outcomes.append(Outcome(reports, time.monotonic() - start, proof))
    return Suite(outcomes, unchecked)
