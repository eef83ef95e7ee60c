"""For each bound on the complexity: its statement and its values on one system, or why it does not apply."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flint import arb, fmpq

from boundcalc.certify._systems.measures import DoesNotApply, Measures, above, level_suprema
from boundcalc.core.decimals import readable, rounded
from boundcalc.core.errors import InputError
from boundcalc.core.evaluate.refusals import Inadmissible
from boundcalc.core.evaluate.result import Result
from boundcalc.core.floats import binary
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.numbers import Exact, exact
from boundcalc.series import LieDerivatives
from boundcalc.series.internals import (
    Floats,
    Interval,
    Objects,
    activation_of,
    norms,
    root,
    root_mean_squares,
)
from boundcalc.theories import chen_fliess

# Without a depth from the caller, words are added until the tail is this small beside them, or until:
_SMALL_TAIL = fmpq(1, 10_000)
_MAX_DEPTH = 30
_MAX_TERMS = 20_000
_MAX_TERMS_TIMES_SAMPLES = 20_000_000


@dataclass(frozen=True)
class Candidate:
    statement: Bound
    values: dict[str, Any]
    first_term: fmpq | None = None  # the part of H_data that the empty word gives

    def __call__(self, **more: Any) -> Result:
        return self.statement(**self.values | more)

    def one_sided(self) -> Result:
        """Without the term of the empty word, where that stands apart. It is the same for every control."""
        if self.first_term is not None:
            return self(H_data=self.values["H_data"] - self.first_term)
        return self(Lambda_0=0) if "Lambda_0" in self.values else self()


class Candidates:
    def __init__(
        self, measures: Measures, N: Exact, sample: Objects | None, lie: LieDerivatives | None
    ) -> None:
        self.measures, self.sample, self._given_lie = measures, sample, lie
        self.common: dict[str, Any] = measures.common | {"N": N}
        self.horizons: dict[str, float] = {}
        self.depth: int | None = None

    def all(self) -> dict[str, Callable[[], Candidate]]:
        """The paper's bounds first."""
        methods = [
            *(self.theorem1, self.bilinear, self.analytic, self.hopfield),
            *(self.wordwise, self.wordwise_data, self.majorant, self.analytic_sharp, self.hopfield_sharp),
            *(self.log_norm, self.log_norm_data, self.smooth_flow),
        ]
        return {method.__name__: method for method in methods}

    def _short_time(self, statement: Bound, values: dict[str, Any]) -> Candidate:
        """A statement whose side condition limits T. Note the limit, which is also the reason to refuse."""
        candidate = Candidate(statement, self.common | values)
        until = self._note_horizon(candidate)
        try:
            candidate()
        except Inadmissible:
            raise DoesNotApply(f"it is shown to converge only until T = {until}.") from None
        return candidate

    def _note_horizon(self, candidate: Candidate) -> str:
        """Each condition reads (a multiple of T) <= (a constant), so any admissible T gives the limit."""
        early = fmpq(1, 10**900)
        result = candidate(T=early)
        (condition,) = candidate.statement.conditions
        left, right = (arb(result.enclosure_of(side)) for side in (condition.left, condition.right))
        until = "inf" if left == 0 else str(rounded(early * right / left * (1 - arb(2) ** -60), 6, "down"))
        self.horizons[candidate.statement.id.partition(".")[2]] = float(until)
        return f"{float(until):.6g}"

    def _best_of(self, candidates: Iterable[Candidate]) -> Candidate | None:
        found: list[tuple[Any, int, Candidate]] = []
        for candidate in candidates:
            with contextlib.suppress(Inadmissible):
                found.append((candidate().upper, len(found), candidate))
        return min(found)[2] if found else None

    # The three families

    def bilinear(self) -> Candidate:
        return Candidate(
            chen_fliess.bilinear, self.common | {"a": self.measures.largest(self.measures.norms)}
        )

    def log_norm(self) -> Candidate:
        return Candidate(chen_fliess.log_norm, self.common | {"mu": self._mu})

    def log_norm_data(self) -> Candidate:
        values = self.log_norm().values
        sample = self._require_sample()
        r_data = above(self.measures.gain * root((sample**2).sum() / len(sample)))
        return Candidate(chen_fliess.log_norm, values | {"r_data": r_data})

    @cached_property
    def _mu(self) -> fmpq:
        return above(norms.log_norm(self.measures.matrices, self.measures.bounds))

    def analytic(self) -> Candidate:
        if self.measures.radius == 0:
            raise DoesNotApply("it needs r > 0, and the domain is the origin.")
        if (discs := self.measures.on_polydiscs(2 * self.measures.radius)) is None:
            size = readable(2 * self.measures.radius)
            raise DoesNotApply(f"the fields are not shown to continue to polydiscs of radius 2r = {size}.")
        return self._short_time(chen_fliess.analytic, discs)

    def analytic_sharp(self) -> Candidate:
        if not (discs := self.measures.polydiscs):
            raise DoesNotApply("the fields are not shown to continue to any polydiscs about the domain.")
        longest = self._short_time(chen_fliess.analytic_sharp, min(discs, key=lambda d: d["a"] / d["rho"]))
        return self._best_of(Candidate(longest.statement, self.common | disc) for disc in discs) or longest

    @cached_property
    def _sigmoid(self) -> dict[str, fmpq]:
        if (activation := activation_of(self.measures.system)) is None:
            raise DoesNotApply("the system is not x' = u sigma(x) with tanh or the logistic function.")
        a, b = (
            above(Bound(name, "", value)().enclosure)
            for name, value in chen_fliess.sigmoid_constants(activation).items()
        )
        return {"a": a / self.measures.gain, "b": b * self.measures.gain}

    def hopfield(self) -> Candidate:
        return self._short_time(chen_fliess.hopfield, self._sigmoid)

    def hopfield_sharp(self) -> Candidate:
        return self._short_time(chen_fliess.hopfield_sharp, self._sigmoid)

    # Any system

    def majorant(self) -> Candidate:
        measures = self.measures
        if not measures.converges_always:
            self.horizons["majorant"] = float(str(rounded(measures.majorant_flow.horizon(), 6, "down")))
        Z = above(measures.majorant_split(0)["Z"])
        return Candidate(chen_fliess.majorant, self.common | {"Lambda_0": measures.Lambda_0, "Z": Z})

    @cached_property
    def _words(self) -> tuple[LieDerivatives, list[Floats], list[fmpq]]:
        """The Lie derivatives, and for each length their suprema and their term of the series."""
        measures = self.measures
        lie = self._given_lie or LieDerivatives(measures.system, _MAX_DEPTH)
        samples = 1 if self.sample is None else len(self.sample)
        allowance = min(_MAX_TERMS, max(_MAX_TERMS_TIMES_SAMPLES // samples, 200))
        sizes, terms = [level_suprema(lie, 0, measures.domain)], [measures.Lambda_0]
        while len(sizes) <= lie.depth or (
            not self._given_lie and self._is_worth_deepening(lie, terms) and lie.deepen(allowance)
        ):
            sizes.append(level_suprema(lie, len(sizes), measures.domain))
            terms.append(measures.level_sum(lie, len(terms), sizes[-1]))
        self.depth = lie.depth
        return lie, sizes, terms

    def _is_worth_deepening(self, lie: LieDerivatives, terms: list[fmpq]) -> bool:
        if lie.depth == _MAX_DEPTH or not lie.levels[-1]:
            return False
        try:
            return not self.measures.tail(lie.depth).enclosure <= _SMALL_TAIL * sum(terms[1:])
        except InputError:  # no tail is known, so stop when the terms are negligible or grow
            return len(terms) < 4 or _SMALL_TAIL * sum(terms[1:]) < terms[-1] < terms[-3]

    @cached_property
    def _wordwise(self) -> dict[str, Any]:
        self.measures.tail(0)  # refuse before the costly part
        lie, _, terms = self._words
        tail = above(self.measures.tail(lie.depth).enclosure) if lie.levels[-1] else 0
        return self.common | {"Lambda_0": terms[0], "H": above(sum(terms[1:], fmpq(0))), "tail": tail}

    def wordwise(self) -> Candidate:
        return Candidate(chen_fliess.wordwise, self._wordwise)

    def _require_sample(self) -> Objects:
        if self.sample is None:
            raise DoesNotApply("it needs the initial states: give sample= in place of N=.")
        return self.sample

    def wordwise_data(self) -> Candidate:
        values = self._wordwise
        points = Interval.around(self._require_sample().T)
        lie = self._words[0]
        terms = [
            self.measures.level_sum(lie, depth, root_mean_squares(lie.ring, list(level.values()), points))
            for depth, level in enumerate(lie.levels)
        ]
        return Candidate(chen_fliess.wordwise_data, values | {"H_data": above(sum(terms))}, terms[0])

    def _growths(self) -> list[dict[str, Any]]:
        """Constants with Lambda_k <= Lambda C^k (k!)^s for all k >= 1."""
        measures = self.measures
        if measures.is_bilinear:
            return [{"Lambda": self.common["r"], "C": measures.largest(measures.norms), "s": 0}]
        results = [chen_fliess.analytic_growth(**self.common, **disc, k=1) for disc in measures.polydiscs]
        # Any time until which the majorant ODE lasts gives constants.
        last = measures.majorant_flow.horizon()
        for share in ("0.01", "0.1", "0.3", "0.5", "0.7", "0.9", "0.99"):
            if (until := last * exact(share)) > 0 and (split := measures.majorant_flow.split(until, 0)):
                results.append(chen_fliess.majorant_growth(Z=above(split[0]), M=measures.M, T=until, k=1))
        growths = [
            {"Lambda": above(steps["Lambda_g"].enclosure), "C": above(steps["C_g"].enclosure), "s": 1}
            for steps in (result.steps for result in results)
        ]
        if not growths:
            raise DoesNotApply("no bound on the growth of Lambda_k was found.")
        self._short_time(chen_fliess.theorem1, min(growths, key=lambda growth: growth["C"]))
        return growths

    def theorem1(self) -> Candidate:
        growths = self._growths()
        lie, sizes, _ = self._words
        Lambdas = [self.measures.Lambda_0]
        for depth in range(1, len(sizes)):
            pairs = zip(self.measures.weights(lie, depth), sizes[depth].tolist(), strict=True)
            largest = max((weight * binary(size) for weight, size in pairs), default=fmpq(0))
            Lambdas.append(above(largest / self.measures.M**depth))
        statement = chen_fliess.theorem1_for(Lambdas, complete=not lie.levels[-1])
        best = self._best_of(Candidate(statement, self.common | growth) for growth in growths)
        assert best is not None
        return best

    def smooth_flow(self) -> Candidate:
        measures = self.measures
        reachable = measures.reachable.swept
        lie, _, terms = self._words
        found: list[Candidate] = []
        for depth in range(1, lie.depth + 1):
            E = measures.level_sum(lie, depth, level_suprema(lie, depth, reachable))
            values = {"Lambda_0": terms[0], "H": above(sum(terms[1:depth], fmpq(0))), "E": E}
            found.append(Candidate(chen_fliess.smooth_flow, self.common | values))
            if len(found) > 2 and found[-3].values["E"] <= E:
                break
        if (best := self._best_of(found)) is None:
            raise DoesNotApply(f"the first Lie derivatives already pass {_MAX_TERMS:,} terms. Give depth=.")
        return best
