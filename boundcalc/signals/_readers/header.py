"""What the lines above a file's numbers state: a step, a count, a unit."""

import math
import re
from collections.abc import Iterator, Sequence

from boundcalc.core.errors import InputError
from boundcalc.signals._readers.contents import Timing
from boundcalc.signals._readers.names import RATE_NAME, STEP_NAME, in_seconds, in_si, step_from

_GIVE_DT = "Give the step in seconds with --dt (dt= in Python)."
_NUMBER = r"(?:0,\d++|\d++\.?\d*+|\.\d++)(?:[ed][+-]?\d++)?"
_IS = r"""["']?[ \t]*(?:[=:,;\t ]|\bis\b|\bof\b)[ \t"']*"""
# These words count only with a unit, which tells a step from a rate.
_LOOSE_NAME = r"sampled (?:at|every)|sampling|spacing|(?<![a-z] )(?:step|interval|rate)"
_SETTING = re.compile(
    rf"\b(?P<name>{STEP_NAME}|{RATE_NAME}|(?P<loose>{_LOOSE_NAME}))".replace("_?", "[_ -]?")
    + r"(?:[_ ]*[(\[]?(?P<before>s|sec|ms|us|µs|k?hz)\b[)\]]?)?"
    + rf"{_IS}(?P<value>{_NUMBER})(?: */ *(?P<over>{_NUMBER}))?(?![.,:'_-]?\d| \d{{3}} *(?:hz|$))"
    + r"(?: *[x×*·] *10 *(?:\^|\*\*|(?=-)) *[({]?(?P<power>[+-]?\d\d?)[)}]?)?"
    + r"""[ \t,;"(\[]*(?P<after>[a-zµ/]+(?![a-z]*"?\s*[=:]))?""",
    re.IGNORECASE,
)
_LONG_UNIT = re.compile(r"hours?|hrs?|min(ute)?s", re.IGNORECASE)  # as likely that of the test's length
_NO_UNIT = re.compile(r"and|with|npts|ndata|units?", re.IGNORECASE)
_COUNT = re.compile(
    r"\b(?:npts|ndata|(?:number|no\.?) of (?:data )?(?:data|points|values|samples|rows))"
    rf"{_IS}(\d++)(?![.,' ]\d)|\b(\d+) +points at\b",
    re.IGNORECASE,
)
_PER_SECOND_SQUARED = r"/ ?s(?:ec)? ?(?:/ ?s(?:ec)?|\^2|\*\*2|2|²|s)|[ ·*]?s\^?[-⁻][2²]"
_ACCELERATION = rf"%?m?g(?:'s)?|gals?|(?:[cm]?m|in|ft) ?(?:{_PER_SECOND_SQUARED})"
_UNIT_OF_ACCELERATION = re.compile(rf"(?<![\w/'%])(?:{_ACCELERATION})(?![\w/'])", re.IGNORECASE)
_UNITS = re.compile(
    r"\b(?<!time )(?<!time_)units?(?: +(?:of|are|is)(?: +in)? +| *[:=,;\t] *)(.*)", re.IGNORECASE
)
_INTRODUCES_UNIT = re.compile(r"(?:\bacc\w*[ \t:=,;/_]*|\bin +|[(\[] *)$", re.IGNORECASE)
_OF_SOMETHING_ELSE = re.compile(
    r"\b(pg[avd]|peak|max\w*|min\w*|rms|range|full.scale|sensitivity|mass|weight)(\b|_)", re.IGNORECASE
)
_HAS_VALUE = re.compile(r"""[)\]]?[\s"']*(?:=|[:,;]?[\s"']*[-+]?\.?\d)""")  # as 'Trigger (g): 0.1' has
_TIME_UNIT = re.compile(r"(?<![a-z] )\btime(?:[ _]units?\W+| *[(\[] *| +in +)(\w++)", re.IGNORECASE)


def stated_steps(path: str, lines: Sequence[str], *, beside_times: bool = False) -> dict[str, float]:
    """Steps in seconds, by where they stand. `beside_times` leaves out words that have other meanings too."""
    return {where: step for where, step in _steps(path, lines, beside_times).items() if step}


def _steps(path: str, lines: Sequence[str], beside_times: bool) -> dict[str, float | None]:
    """None stands for a number that is followed by words which may change its meaning."""
    steps: dict[str, float | None] = {}
    for number, match in _search(_SETTING, lines):
        name, after = match["name"], match["after"] or ""
        if beside_times and _may_be_of_something_else(match):
            continue
        if match["loose"]:
            after = match["before"] or after
            name = "dt" if in_seconds(after) else "fs"
            if not after or not step_from(name, 1, after) or _LONG_UNIT.fullmatch(after):
                continue
        value, over = (
            float(re.sub("[dD]", "e", text.replace(",", ".")))
            for text in (match["value"], match["over"] or "1")
        )
        if not (0 < value < 1e300 and 0 < over < 1e300):
            raise InputError(f"{path}, line {number}: {name} is {value:g}, and must be above zero.")
        unit = after if after and step_from(name, 1, after) and not _LONG_UNIT.fullmatch(after) else ""
        unknown = after and not unit and not match["before"] and not _NO_UNIT.fullmatch(after)
        goes_on = re.match(r" *(?:\d+ *(?:s|sec|ms|min)\b|%)", match.string[match.end() :])  # 1 min 30 s
        value *= 10.0 ** int(match["power"] or 0) / over
        step = step_from(name, value, unit or match["before"] or "", stated_time_unit(lines))
        where = f"{name} in line {number}" if f"line {number}" in steps else f"line {number}"
        steps[where] = None if unknown or goes_on else step
    return steps


def _may_be_of_something_else(setting: re.Match[str]) -> bool:
    """As are 'Ts', 'solver time step', and a rate that is followed by 'decimated by 10'."""
    before, rest = setting.string[: setting.start()], setting.string[setting.end() :]
    qualified = re.search("(?i)[a-z] +$", before) or re.match(r"(?i)[ ,(]*[a-z]+ +[a-z\d]", rest)
    return bool(qualified or setting["loose"] or re.fullmatch(r"(?i)ts|fs|.*(time|period)", setting["name"]))


def steps_or_doubt(
    path: str, lines: Sequence[str], mark: str | None, *, beside_times: bool
) -> tuple[dict[str, float], Timing | None]:
    """As `stated_steps`, with a question where a number such as 1,000 has two readings.

    1.000 has two as well, if the decimal `mark` of the rows is a comma.
    """
    marks, unit = ".," if mark == "," else ",", r"k?hz|[kmuµ]?s(?:ec|ps)?\b|samples/"
    either = re.compile(rf'(?i)(?<![\d.,])([1-9]\d{{0,2}})[{marks}](\d{{3}})(?=[ \t;"]*(?:{unit}|,*$))')
    thousands, decimals = (
        stated_steps(path, [either.sub(form, line[:500]) for line in lines], beside_times=beside_times)
        for form in (r"\1\2", r"\1.\2")
    )
    sure = {where: step for where, step in thousands.items() if decimals.get(where) == step}
    if not (unsure := [where for where in thousands if where in decimals and where not in sure]):
        unclear = [where for where, step in _steps(path, lines, beside_times).items() if step is None]
        question = f"{path}, {''.join(unclear[:1])}: the unit of this step is not clear. {_GIVE_DT}"
        return sure, Timing(question=question, rounded_from=(0, math.inf)) if unclear else None
    one, other = thousands[unsure[0]], decimals[unsure[0]]
    question = (
        f"{path}, {unsure[0]} is ambiguous: the step is {one:g} s if the mark in its number is for "
        f"thousands, and {other:g} s if it is for decimals. {_GIVE_DT}"
    )
    return sure, Timing(None, (one, other), question)


def stated_count(lines: Sequence[str]) -> tuple[int, int] | None:
    """The line that gives the number of values, and that number."""
    return next(((number, int(match[1] or match[2])) for number, match in _search(_COUNT, lines)), None)


def stated_unit(lines: Sequence[str]) -> str:
    """The unit of the values, or "". Lines that disagree give a text such as 'g or cm/s2'."""
    for _, match in _search(_UNITS, lines):
        if units := _UNIT_OF_ACCELERATION.findall(re.split(r"(?i)\bpg[avd]\b|\. ", match[1])[0]):
            return _one_of(units)
        words = re.findall(r"""[^\s(),;"\[\]]+""", match[1])
        if words and (len(words) == 1 or " of " in match[0].lower()) and not in_seconds(words[0]):
            return "" if words[0].lower() in ("si", "metric", "mks") else words[0].rstrip(".")
    return _one_of(
        [match[0] for _, match in _search(_UNIT_OF_ACCELERATION, lines) if _is_of_the_values(match)]
    )


def _is_of_the_values(unit: re.Match[str]) -> bool:
    before = unit.string[: unit.start()]
    if _OF_SOMETHING_ELSE.search(before) or _HAS_VALUE.match(unit.string, unit.end()):
        return False
    return bool(_INTRODUCES_UNIT.search(before)) and (unit[0] != "G" or "acc" in before.lower())


def mentioned_units(lines: Sequence[str]) -> list[str]:
    """Units of acceleration anywhere, as beside a peak. They do not say what the values are in."""
    return [match[0] for _, match in _search(_UNIT_OF_ACCELERATION, lines)]


def stated_time_unit(lines: Sequence[str]) -> str:
    matches = (match for _, match in _search(_TIME_UNIT, lines) if in_seconds(match[1]))
    named = (match[1] for match in matches if not _HAS_VALUE.match(match.string, match.end()))
    listed = (word for _, match in _search(_UNITS, lines) for word in re.split("[,;\t]", match[1]))
    return next(named, "") or next((word.strip() for word in listed if in_seconds(word)), "")


def _one_of(units: list[str]) -> str:
    return " or ".join({in_si(unit): unit for unit in units}.values())


def _search(pattern: re.Pattern[str], lines: Sequence[str]) -> Iterator[tuple[int, re.Match[str]]]:
    return ((number, match) for number, line in enumerate(lines, 1) for match in pattern.finditer(line[:500]))
