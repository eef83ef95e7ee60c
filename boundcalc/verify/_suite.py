"""Many checks as one outcome for each statement, in JSON and in JUnit's XML."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from boundcalc.core.declarations import Bound
from boundcalc.verify._report import Report

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Outcome:
    """All of one statement's probes. Any refutation decides; failing that, any inconclusive search."""

    reports: Sequence[Report]
    seconds: float

    @property
    def decisive(self) -> Report:
        weight = {"refuted": 2, "inconclusive": 1, "not_refuted": 0}
        return max(self.reports, key=lambda report: (weight[report.verdict], report.log10_ratio))

    def to_json(self) -> dict[str, Any]:
        report = self.decisive
        return {
            "id": report.id,
            "verdict": report.verdict,
            "ratio": report.ratio,
            "log10_ratio": report.log10_ratio if math.isfinite(report.log10_ratio) else None,
            "standing": report.statement.standing,
            "as_recorded": report.failure is None,
            "trials": sum(item.trials for item in self.reports),
            "admissible": sum(len(item.log10_ratios) for item in self.reports),
            "summary": str(report),
        }


def junit_xml(outcomes: Sequence[Outcome], unchecked: Sequence[tuple[Bound, str]]) -> str:
    suite = ElementTree.Element(
        "testsuite",
        name="boundcalc check",
        tests=str(len(outcomes) + len(unchecked)),
        failures=str(sum(outcome.decisive.failure is not None for outcome in outcomes)),
        errors="0",
        skipped=str(len(unchecked)),
    )
    for outcome in outcomes:
        report = outcome.decisive
        case = ElementTree.SubElement(suite, "testcase", classname="boundcalc", name=report.id)
        case.set("time", f"{outcome.seconds:.2f}")
        if report.failure:
            ElementTree.SubElement(
                case, "failure", message=report.failure.partition("\n")[0]
            ).text = report.failure
        ElementTree.SubElement(case, "system-out").text = str(report)
    for statement, reason in unchecked:
        case = ElementTree.SubElement(suite, "testcase", classname="boundcalc", name=statement.id)
        ElementTree.SubElement(case, "skipped", message=reason)
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        + _NOT_XML.sub("?", ElementTree.tostring(root, "unicode"))
        + "\n"
    )
