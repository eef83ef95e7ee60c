"""The search: random cases, local ascent from the best of them, then Hypothesis's shrinker.

Hypothesis builds every case. We answer its primitive draws through its interface for alternative back
ends, which is how the ascent works for any strategy.
"""

from __future__ import annotations

import contextlib
import math
import random
from collections.abc import Callable, Generator, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import hypothesis
from hypothesis.errors import HypothesisException, UnsatisfiedAssumption
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider
from hypothesis.strategies import SearchStrategy

from boundcalc.core.errors import InputError
from boundcalc.core.numbers import Exact
from boundcalc.verify._choices import Choice, Choices, continued, neighbour
from boundcalc.verify._probe import NotFinite, Probe, Skipped, Trial, run_trial

_RANDOM_SHARE = 0.15
_STARTS = 4  # climbs that begin; the worse half is dropped after each round
_TRIALS_AFTER_REFUTING = 150
_SHRINK_TRIALS = 150  # for each of its two stages
_BISECTIONS = 10
_SHRINK_MARGIN = math.log10(1.01)  # so that the smallest witness replays on any machine

Score = tuple[float, float]
_NO_SCORE: Score = (-math.inf, -math.inf)
_REFUTES: Score = (math.inf, math.inf)
Outcome = tuple[Score, Choices]
Plan = Generator[Choices, Outcome, Any]  # yields what to try, and is sent what came of it


@dataclass
class Findings:
    best: Trial | None = None
    best_choices: Choices = ()
    smallest: Trial | None = None
    log10_ratios: list[float] = field(default_factory=list)
    tried: int = 0
    skipped: str = ""  # why the last skipped case was skipped
    not_finite: str = ""  # the first case that gave nan or inf


class _Finished(BaseException):
    """Passes through Hypothesis, which treats an Exception as a failing case."""


class _Refuted(Exception):
    pass


class _Tape:
    """Answers draws from a proposed sequence, at random past its end, and records the answers."""

    def __init__(self, rng: random.Random, plan: Plan) -> None:
        self.rng, self.plan = rng, plan
        self.proposed = next(plan)
        self.recorded: list[Choice] = []
        self.score = _NO_SCORE
        self.is_playing = False

    def draw(self, blank: Choice, fresh: Callable[[], Choice] | None = None) -> Any:
        position = len(self.recorded)
        if position < len(self.proposed):
            choice = blank.like(self.proposed[position])
        else:
            choice = fresh() if fresh else blank.drawn(self.rng)
        self.recorded.append(choice)
        self.is_playing = True
        return choice.value

    def advance(self) -> None:
        if self.is_playing:
            try:
                self.proposed = self.plan.send((self.score, tuple(self.recorded)))
            except StopIteration:
                raise _Finished from None
        self.recorded, self.score, self.is_playing = [], _NO_SCORE, False


_tape: ContextVar[_Tape] = ContextVar("tape")


class _Provider(PrimitiveProvider):
    lifetime = "test_function"

    @contextlib.contextmanager
    def per_test_case_context_manager(self) -> Iterator[None]:
        _tape.get().advance()
        yield

    def draw_boolean(self, p: float = 0.5) -> bool:
        tape, blank = _tape.get(), Choice(0, int(p >= 1), int(p > 0), True)
        return bool(tape.draw(blank, lambda: blank.at(tape.rng.random() < p)))

    def draw_integer(self, min_value: int | None = None, max_value: int | None = None, **_: Any) -> int:
        low, high = (
            -math.inf if min_value is None else min_value,
            math.inf if max_value is None else max_value,
        )
        return int(_tape.get().draw(Choice(0, low, high, True)))

    def draw_float(
        self, *, min_value: float = -math.inf, max_value: float = math.inf, **limits: Any
    ) -> float:
        value = _tape.get().draw(Choice(0, min_value, max_value, False))
        return 0.0 if 0 < abs(value) < limits["smallest_nonzero_magnitude"] else value

    def _length(self, min_size: int, max_size: int) -> int:
        return self.draw_integer(min_size, min(max_size, min_size + 16))

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 16) -> str:
        length = self._length(min_size, max_size) if len(intervals) else 0
        return "".join(chr(intervals[self.draw_integer(0, len(intervals) - 1)]) for _ in range(length))

    def draw_bytes(self, min_size: int = 0, max_size: int = 16) -> bytes:
        return bytes(self.draw_integer(0, 255) for _ in range(self._length(min_size, max_size)))


AVAILABLE_PROVIDERS["boundcalc"] = f"{__name__}._Provider"


def _climb(start: Outcome, trials: int, rng: random.Random) -> Plan:
    score, choices = start
    momentum: Choices | None = None
    for _ in range(trials):
        new_score, new = yield momentum or neighbour(choices, rng)
        momentum = continued(choices, new) if new_score > score else None
        momentum = None if momentum == new else momentum
        if new_score >= score:  # ties drift across plateaus
            score, choices = new_score, new
    return score, choices


def _ascent(trials: int, rng: random.Random) -> Plan:
    outcomes = []
    for _ in range(math.ceil(trials * _RANDOM_SHARE)):
        outcomes.append((yield ()))
    while len(outcomes) < trials and max(score for score, _ in outcomes) == _NO_SCORE:
        outcomes.append((yield ()))
    rounds = _STARTS.bit_length()
    trials_a_round = (trials - len(outcomes)) // rounds
    for finished in range(rounds):
        leaders = sorted(outcomes, key=lambda outcome: outcome[0], reverse=True)[: _STARTS >> finished]
        outcomes = []
        for leader in leaders:
            outcomes.append((yield from _climb(leader, trials_a_round // len(leaders), rng)))


def _simplification(choices: Choices) -> Plan:
    """Move each choice in turn towards zero, by bisection, for as long as the case still refutes."""
    yield choices
    for index in range(len(choices)):
        too_far = None
        for _ in range(_BISECTIONS):
            if index >= len(choices):
                return
            kept = choices[index]
            nearer = kept.at(0 if too_far is None else kept.value / 2 + too_far.value / 2)
            if nearer in (kept, too_far) or not (nearer.whole or too_far is None):
                break
            score, tried = yield (*choices[:index], nearer, *choices[index + 1 :])
            choices, too_far = (tried, too_far) if score == _REFUTES else (choices, nearer)


def _repeat(choices: Choices) -> Plan:
    for _ in range(3):
        yield choices


def _run(cases: SearchStrategy[Any], tape: _Tape, visit: Callable[[Any], None], seed: int) -> None:
    @hypothesis.seed(seed)
    @hypothesis.settings(
        backend="boundcalc",
        max_examples=10**9,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
        derandomize=False,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
    )
    @hypothesis.given(cases)
    def search(case: Any) -> None:
        visit(case)

    token = _tape.set(tape)
    try:
        with contextlib.suppress(_Finished, _Refuted, hypothesis.errors.Unsatisfiable):
            search()
    finally:
        _tape.reset(token)


def search(
    tested: Probe, scale: Exact, seed: int, trials: int, shrink: bool, progress: Callable[[float], None]
) -> Findings:
    cases = (
        tested.cases
        if isinstance(tested.cases, SearchStrategy) or not callable(tested.cases)
        else tested.cases()
    )
    if not isinstance(cases, SearchStrategy):
        raise InputError(
            f"the probe {tested.name} needs a Hypothesis strategy as cases=, such as st.floats(0, 1)."
        )
    rng, found = random.Random(seed), Findings()
    tape = _Tape(rng, _ascent(trials, rng))
    last_trial, failure = trials, None

    def visit(case: Any) -> None:
        nonlocal last_trial, failure
        if found.tried >= last_trial:
            raise _Finished
        found.tried += 1
        progress(found.tried / trials)
        try:
            trial = run_trial(tested, case, scale)
        except (Skipped, UnsatisfiedAssumption) as reason:
            found.skipped = str(reason)
        except NotFinite as reason:
            found.not_finite = found.not_finite or f"{reason} on the case {case!r:.300}"
        except Exception as error:
            failure = error
            error.add_note(f"The probe {tested.name} was measuring the case {case!r:.1000}")
            raise _Finished from None
        else:
            tape.score = trial.score
            found.log10_ratios.append(tape.score[0])
            if found.best is None or tape.score > found.best.score:
                found.best, found.best_choices = trial, tuple(tape.recorded)
            if trial.refutes:
                last_trial = min(last_trial, found.tried + (_TRIALS_AFTER_REFUTING if shrink else 0))

    _run(cases, tape, visit, seed)
    if failure is not None:
        raise failure
    if found.best is not None and found.best.refutes:
        found.smallest = _shrink(tested, cases, scale, found, seed) if shrink else found.best
    return found


def _shrink(tested: Probe, cases: SearchStrategy[Any], scale: Exact, found: Findings, seed: int) -> Trial:
    """Simplify the choices one by one, sizes first, and let Hypothesis's shrinker finish."""
    assert found.best is not None
    smallest, choices = found.best, found.best_choices
    margin, remaining = min(_SHRINK_MARGIN, smallest.log10_ratio / 2), _SHRINK_TRIALS

    def still_refutes(case: Any) -> bool:
        nonlocal smallest, remaining
        if (remaining := remaining - 1) < 0:
            raise _Finished
        try:
            trial = run_trial(tested, case, scale)
        except Exception:  # a case that cannot be measured is no witness
            return False
        if keeps := trial.refutes and trial.log10_ratio >= margin:
            smallest = trial  # both stages offer only cases simpler than their best so far
        return keeps

    def simplify(case: Any) -> None:
        nonlocal choices
        if tape.is_playing and still_refutes(case):
            tape.score, choices = _REFUTES, tuple(tape.recorded)

    def fail_if_refuting(case: Any) -> None:
        if still_refutes(case):
            raise _Refuted

    rng = random.Random(seed)
    if choices:
        _run(cases, tape := _Tape(rng, _simplification(choices)), simplify, seed)
        remaining = _SHRINK_TRIALS
        with contextlib.suppress(HypothesisException):  # a probe that is not deterministic cannot be shrunk
            _run(cases, _Tape(rng, _repeat(choices)), fail_if_refuting, seed)
    return smallest
