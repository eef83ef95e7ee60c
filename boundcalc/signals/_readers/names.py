"""What the names and units in people's files mean."""

import re
import unicodedata
from collections.abc import Sequence

Channel = tuple[str, str]  # a name, and a unit or ""

STANDARD_GRAVITY = 9.80665

_SECONDS = {"s": 1.0, "sec": 1.0, "secs": 1.0, "second": 1.0, "seconds": 1.0, "min": 60.0, "h": 3600.0}
_SECONDS |= {"ms": 1e-3, "msec": 1e-3, "milliseconds": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9}
_SECONDS |= {"millis": 1e-3, "micros": 1e-6, "microseconds": 1e-6, "usec": 1e-6}
_SECONDS |= {"mins": 60.0, "minutes": 60.0, "hr": 3600.0, "hrs": 3600.0, "hours": 3600.0, "nanoseconds": 1e-9}
_SECONDS |= {f"milli{word}": 1e-3 for word in ("sec", "secs", "second")}
_SECONDS |= {f"micro{word}": 1e-6 for word in ("sec", "secs", "second")}
_SECONDS |= {"sekunden": 1.0, "secondes": 1.0, "segundos": 1.0, "secondi": 1.0}
_SECONDS |= {"с": 1.0, "сек": 1.0, "мс": 1e-3, "秒": 1.0}
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_GRAVITIES = {"g": 1.0, "g's": 1.0, "%g": 0.01, "mg": 0.001}

_ROLES = {
    "time": r"t|times?|secs?|seconds|time_?stamp|date_?time|tout",
    "sample": r"(sample|record|run|trial|case)(_?(id|no|number|index))?|id",
    "group": r"groups?(_?(id|no|number|label))?",
    "counter": r"steps?|index|idx|row|no",
    "input": r"(u|inputs?|in)(_?\d+)?",
    "target": r"(y|outputs?|out|targets?|responses?)(_?\d+)?",
    "labelled input": r"(u|input)_\w+",
    "labelled target": r"(y|output|target|response)_\w+",
}


# These count only where nothing has a name from above.
LIKE_TIME = (
    r"(sampl(e|ing)|elapsed|rel(ative)?|abs(olute)?|sim)_?time|elapsed|ts|epoch|zeit|temps|ti?empo|tijd|tid"
)
LIKE_SAMPLE = r"(experiment|episode|trajectory)(_?(id|no|number|index))?"

STEP_NAME = r"dt|ts|delta_?t|time_?(step|increment|interval)|sampl(e|ing)_?(interval|period|time|step)"
RATE_NAME = r"fs|sampl(e|ing)_?(rate|freq|frequency)"
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")
_HERTZ = {
    "hz": 1.0,
    "khz": 1e3,
    "s/s": 1.0,
    "ks/s": 1e3,
    "sps": 1.0,
    "ksps": 1e3,
    "hertz": 1.0,
    "samples/s": 1.0,
    "1/s": 1.0,
}
_HERTZ |= {f"{what}/{per}": 1 / _SECONDS[per] for what in ("", "1", "samples") for per in _SECONDS}


def channel_of(label: str) -> Channel:
    """'Force (kN)' gives ('Force', 'kN'), and 'time_ms' gives ('time', 'ms')."""
    text = unicodedata.normalize("NFC", label[:200]).translate(_WIDE_BRACKETS).strip()
    parts = re.fullmatch(r"(.*)[(\[]([^()\[\]]*)[)\]]|(.*?)[(\[](.*)[)\]]", text, re.DOTALL)
    if parts:
        name, unit = (part.strip() for part in parts.groups() if part is not None)
        return name.removesuffix("(t)"), "" if unit.casefold() == "t" else unit  # u(t) has no unit
    if parts := re.fullmatch(r"(.+?)(?: in |[_ /,:]+)(\S+)", text, re.IGNORECASE):
        is_time = re.fullmatch(f"{_ROLES['time']}|{LIKE_TIME}", _folded(parts[1]))
        if (in_seconds if is_time else in_si)(parts[2]):
            return parts[1], parts[2]
    return text, ""


def split_unit(label: str) -> Channel:
    """A label's name and unit, in a form for comparing: 'Time (ms)' and 'time_ms' give ('time', 'ms')."""
    name, unit = channel_of(_folded(label[:200]))
    return re.sub(r"\W+", "_", name).strip("_"), unit


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _role_of_name(name: str) -> str | None:
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, name)), None)


def role_of(label: str) -> str | None:
    """What a label says that its column is. 'Zeit (s)' is a time by its unit."""
    name, unit = split_unit(label)
    return _role_of_name(name) or ("time" if name and unit in ("s", "sec", "ms") else None)


def stem_for(label: str, signal: str) -> str:
    """The rest of a label that is named after a signal: 't', of 't_val' for 'u_val' or of 't_y' for 'y'."""
    name, whole = split_unit(label)[0], split_unit(signal)[0]
    tags = (
        f"_{whole}",
        whole[whole.find("_") :] if "_" in whole else "",
        whole[1:] * (len(whole) > 3 and whole[0] in "uy"),
    )
    return next((name.removesuffix(tag) for tag in tags if tag and name.endswith(tag)), "")


def is_time_of(label: str, signal: str) -> bool:
    return _role_of_name(stem_for(label, signal)) == "time" and not label.startswith("T_")  # a temperature


def in_seconds(unit: str) -> float | None:
    return _SECONDS.get(_folded(unit).strip(" []()"))


def in_si(unit: str) -> float | None:
    """The size of a unit of acceleration in m/s^2, or None if it is not one that we know."""
    text = re.sub(r"[\s^*·]", "", _folded(unit)).replace("sec", "s").replace("−", "-")
    if text in _GRAVITIES:
        return _GRAVITIES[text] * STANDARD_GRAVITY
    if text in ("gal", "gals"):
        return 0.01
    length = re.fullmatch(r"([a-z]+?)(/s/s|[/_]s2|/ss|s-2)", text)
    return _METRES.get(length[1]) if length else None


def states_step(label: str) -> bool:
    """Whether a name is that of a step or a rate, such as dt, 'Ts (ms)' or sample_rate_hz."""
    return bool(_step_parts(label))


def step_from(label: str, value: float, unit: str = "", time_unit: str = "") -> float | None:
    """The step in seconds that a setting gives, or None if its unit is not known.

    `time_unit` is that of the whole file, and serves a step that has none of its own.
    """
    parts = _step_parts(label)
    assert parts
    unit = _folded(unit or split_unit(label)[1] or parts["unit"] or "")
    unit = unit or ("hz" if parts["rate"] else _folded(time_unit) or "s")
    if unit in _HERTZ:  # the unit decides, since loggers write 'sampling rate: 10 ms'
        return 1 / (value * _HERTZ[unit])
    return value * size if (size := in_seconds(unit)) else None


def _step_parts(label: str) -> re.Match[str] | None:
    pattern = rf"(?:{STEP_NAME}|(?P<rate>{RATE_NAME}))(?:_(?P<unit>s|sec|ms|us|k?hz))?"
    return re.fullmatch(pattern, split_unit(label)[0])


def listing(labels: Sequence[str]) -> str:
    labels = [label for label in labels if label]
    shown = ", ".join(repr(label[:40]) for label in labels[:12])
    return f"{shown}, ..." if len(labels) > 12 else shown or "none"


def natural_order(name: str) -> list[str]:
    """A key by which u2 comes before u10."""
    return [part.zfill(30) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
