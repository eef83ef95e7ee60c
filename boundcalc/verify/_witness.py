"""A counterexample that can be stored, and confirmed later without any search."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import mpmath
from flint import arb, fmpq

from boundcalc.core.decimals import Direction, exact_text, readable, rounded
from boundcalc.core.errors import InputError
from boundcalc.core.files import PathLike, read_document, write_document
from boundcalc.core.floats import nearest
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.parameters import entries_of, param
from boundcalc.core.formula.text import lhs_text
from boundcalc.core.numbers import Exact, exact, log10_size, point_to_mpf, precision, real
from boundcalc.verify import _case_codec
from boundcalc.verify._comparing import compare
from boundcalc.verify._probe import Probe
from boundcalc.verify._trial import Skipped, Trial, run_trial
from boundcalc.verify.probes import probes_of_theory

VERSION = 1
MAX_BYTES = 20_000_000
_MOST_DIGITS = 40
SCALE = param("scale", "factor on the bound", above=0)


def ratio_from(log10_ratio: float) -> float:
    """The ratio as a float, which stops at the largest one."""
    return sys.float_info.max if log10_ratio >= 308 else 10.0**log10_ratio


@dataclass(frozen=True, repr=False)
class Witness:
    """A case, as it was drawn, set against a bound.

    The left side is at least `observed`, and the right at most `bound`. For a lower bound, and for an
    equality whose left side falls short, it is the other way round.
    """

    _probe: Probe
    _trial: Trial
    _scale: Exact

    @property
    def id(self) -> str:
        return self._probe.bound.id

    @property
    def statement(self) -> Bound:
        return self._probe.bound

    @property
    def case(self) -> Any:
        return self._trial.case

    @property
    def at(self) -> Mapping[str, Any]:
        return self._trial.observation.at

    @property
    def trajectory(self) -> tuple[Any, Any] | None:
        return self._trial.observation.trajectory

    def _sides(self) -> tuple[tuple[arb, Direction], ...]:
        """The left and the right side, each with the way that it may be rounded."""
        ends: tuple[tuple[arb, Direction], ...] = (self._trial.least, "down"), (self._trial.most, "up")
        return ends[::-1] if self._trial.flipped else ends

    @property
    def observed(self) -> mpmath.mpf:
        """The measured value, with its error counted in favour of the statement."""
        return point_to_mpf(self._sides()[0][0])

    @property
    def bound(self) -> mpmath.mpf:
        """The right side times the check's scale, rounded in favour of the statement."""
        return point_to_mpf(self._sides()[1][0])

    @property
    def ratio(self) -> float:
        return ratio_from(self._trial.log10_ratio)

    @property
    def refutes(self) -> bool:
        return self._trial.refutes

    @property
    def falls_short(self) -> bool:
        """Whether it is a left side below the right that would refute, as for a lower bound."""
        return self._trial.flipped

    def to_json(self) -> dict[str, Any]:
        """What `save` writes. Only `id`, `probe`, `scale` and `case` are read back."""
        observed, bound = (str(rounded(end, 15, way)) for end, way in self._sides())
        return {
            "id": self.id,
            "probe": self._probe.name,
            "scale": exact_text(self._scale),
            "observed": observed,
            "bound": bound,
            "ratio": self.ratio,
            "at": {name: _in_full(value) for name, value in self.at.items()},
            "case": _case_codec.encode(self.case),
        }

    def save(self, path: PathLike) -> None:
        write_document(path, "witness", VERSION, self.to_json())

    def __repr__(self) -> str:
        left = lhs_text(self.statement)
        return self.in_words(left if len(left) < 100 else "the left side", "the bound")

    def in_words(self, left: str, right: str) -> str:
        """The two sides, under these names, and the values."""
        # Enough digits to show the excess, and to find it again from the values.
        digits, least, most = 6, self._trial.least, self._trial.most
        with precision(64):
            if self.refutes and least * most > 0:
                digits = int(min(max(digits, 3 - log10_size((least - most) / most)), _MOST_DIGITS))
            values = [f"{name}={_short(value, digits)}" for name, value in self.at.items()]
        observed, bound = (readable(end, digits, way) for end, way in self._sides())
        sign, limit = ("<=", "at least") if self._trial.flipped else (">=", "at most")
        scaled = "" if self._scale == 1 else f", times {exact_text(self._scale)},"
        return (
            f"{left} {sign} {observed}, "
            f"{'but' if self.refutes else 'and'} {right}{scaled} is {limit} {bound}"
            + (f" at {', '.join(values)}" if values else "")
        )


def _in_full(value: Any) -> str:
    entries = entries_of(value)
    return exact_text(exact(value) if entries is None else tuple(map(exact, entries)))


def _short(value: Any, digits: int) -> str:
    """Exact where that is short. A number that hugs a rounder one is shown as their sum."""
    if (entries := entries_of(value)) is not None:
        return f"[{', '.join(_short(entry, digits) for entry in entries)}]"
    number = exact(value)
    if len(text := exact_text(number)) < digits + 6:
        return text
    if isinstance(number, fmpq) and abs(number) < 10**300:
        base = real(exact(f"{nearest(number):.3g}"))
        rest = number - base
        is_noise = isinstance(value, float) and abs(rest) * 10**15 < abs(base)
        if 0 < abs(rest) * 10**digits < abs(base) and not is_noise:
            return f"{exact_text(base)}{'+' if rest > 0 else '-'}{readable(abs(rest), 3)}"
    return f"~{readable(real(number), digits)}"


def replay_witness(path: PathLike, probes: Sequence[Probe | Bound] | None) -> Witness:
    document = read_document(path, "witness", VERSION, max_bytes=MAX_BYTES)
    id, name = document.get("id"), document.get("probe")
    if not isinstance(id, str) or not isinstance(name, str) or not {"case", "scale"} <= document.keys():
        raise InputError(f"{path} is damaged: a witness has an id, a probe, a scale and a case.")
    given = probes_of_theory(id.partition(".")[0]) if probes is None else probes
    steps = [
        item for item in given if isinstance(item, Bound) and item.id == id and not isinstance(item.lhs, str)
    ]
    offered = [*(item for item in given if isinstance(item, Probe)), *map(compare, steps)]
    tested = next((item for item in offered if (item.bound.id, item.name) == (id, name)), None)
    if tested is None:
        raise InputError(
            f"{path} needs the probe {name[:60]!r} of {id[:60]!r}. "
            "Name the Python file that defines it with --from FILE.py (in Python, pass the probe)."
        )
    try:
        scale = SCALE.read(document["scale"])
        case = _case_codec.decode(document["case"], getattr(tested.measure, "__globals__", {}))
        return Witness(tested, run_trial(tested, case, scale), scale)
    except Skipped as reason:
        raise InputError(f"{path} is no witness: its case is outside the statement ({reason}).") from None
    except Exception as error:
        raise InputError(f"{path} is damaged: its case cannot be measured ({error!r:.200}).") from error
