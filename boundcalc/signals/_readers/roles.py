"""Which of a file's columns or variables are the time, the inputs and the targets."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from boundcalc.core.errors import InputError, hint
from boundcalc.signals._readers.contents import Choice
from boundcalc.signals._readers.names import (
    LIKE_SAMPLE,
    LIKE_TIME,
    channel_of,
    is_time_of,
    listing,
    role_of,
    split_unit,
)


@dataclass
class Roles:
    """Positions in a list of names."""

    inputs: list[int] = field(default_factory=list)
    targets: list[int] = field(default_factory=list)
    time: int | None = None
    sample: int | None = None
    group: int | None = None
    sure_of_time: bool = True  # False if its name only suggests times


def assign_roles(path: str, noun: str, labels: Sequence[str], numeric: set[int], choice: Choice) -> Roles:
    """Decide which of a file's columns or variables are the time, the inputs and the targets."""

    position = partial(find, path, noun, labels)

    if is_as_usual := choice.inputs is None and choice.targets is None:
        choice = _as_usual(labels, choice)
    roles = Roles(
        [position(name) for name in choice.inputs or ()],
        [position(name) for name in choice.targets or ()],
        None if choice.time is None or choice.has_no_time else position(choice.time),
        None if choice.sample is None else position(choice.sample),
        None if choice.group is None else position(choice.group),
    )
    taken = {*roles.inputs, *roles.targets, roles.time, roles.sample}
    named = {i: role_of(label) for i, label in enumerate(labels) if i not in taken}
    if choice.targets_alone:
        named = {i: role and role.replace("target", "input") for i, role in named.items()}
    if roles.group is None:
        roles.group = next((i for i in named if named[i] == "group"), None)
    elif named.get(roles.group) != "sample":  # one column may name both the sample and its group
        named.pop(roles.group, None)

    def having(role: str) -> list[int]:
        found = [i for i in named if named[i] == role]
        repeated = len({labels[i].casefold() for i in found}) < len(found)
        if repeated or (len(found) > 1 and role in ("time", "sample")):
            raise InputError(
                f"{path} is ambiguous: the {noun}s {listing([labels[i] for i in found])} all look like "
                f"the {role}. Rename all but one; several inputs are u1, u2, ... and targets y1, y2, ..."
            )
        return found

    def resembling(pattern: str, among: set[int]) -> int | None:
        found = [i for i in named if i in among and re.fullmatch(pattern, split_unit(labels[i])[0])]
        if not found or len(among) == 1:
            return None
        del named[found[0]]
        return found[0]

    if choice.time is None:
        own = [i for i in named if roles.inputs and is_time_of(labels[i], labels[roles.inputs[0]])]
        roles.time = next(iter(having("time")), None)
        if own and (roles.time is None or "input" in named.values()):  # t is then that of u, and not u_val
            roles.time, roles.sure_of_time = own[0], False
        if roles.time is None:
            roles.time, roles.sure_of_time = resembling(LIKE_TIME, numeric), False
    if roles.sample is None:
        roles.sample = next(iter(having("sample")), None)
        if roles.sample is None and noun == "column":
            roles.sample = resembling(LIKE_SAMPLE, set(range(len(labels))))
    if choice.targets is None:
        roles.targets = having("target") or having("labelled target")
        if is_as_usual and not roles.targets:
            _warn_of_missing_targets(path, noun, labels, choice.usual[1])
    if choice.inputs is not None:
        return roles

    roles.inputs = having("input") or having("labelled input")
    unnamed = [i for i in named if named[i] is None and labels[i]]
    unknown = [i for i in named if named[i] is None and i in numeric]
    if not roles.inputs and len(unknown or unnamed) == 1:
        roles.inputs, unknown = unknown or unnamed, []
        if (lone := channel_of(labels[roles.inputs[0]])[0]) in set(choice.usual[1]) - set(choice.usual[0]):
            raise InputError(f"{path} has the target {lone!r}, but no input. Add {listing(choice.usual[0])}.")
    pairs = [(i, j) for i in unknown[:100] for j in unknown[:100] if _pair_up(labels[i], labels[j])]
    if not roles.inputs and not roles.targets and choice.targets is None and len(pairs) == 1:
        roles.inputs, roles.targets = [pairs[0][0]], [pairs[0][1]]
    if not roles.inputs and not unknown:
        raise InputError(f"{path} has no input: its {noun}s are {listing(labels)}. Add one, and name it u.")
    if not roles.inputs or (unknown and not roles.targets and choice.targets is None):
        raise InputError(
            f"{path} is ambiguous: its {noun}s are {listing(labels)}, and their names do not say which are "
            "inputs and which are targets. Choose them with --inputs and --targets (inputs= and targets= in "
            "Python). Name the inputs u (or u1, u2, ...) and the targets y to do without these."
        )
    return roles


def _pair_up(first: str, second: str) -> bool:
    """uEst and yEst are an input and its target."""
    one, other = split_unit(first)[0], split_unit(second)[0]
    return len(one) > 2 and (one[0], other) == ("u", f"y{one[1:]}")


def _as_usual(labels: Sequence[str], choice: Choice) -> Choice:
    """The names that a model was trained on, if the file has its inputs. 'x.2' is a channel of 'x'."""
    present = {name.casefold() for label in labels for name in (label, channel_of(label)[0])}

    def found(names: Sequence[str]) -> list[str] | None:
        whole = [n if n.casefold() in present else re.sub(r"\.\d+$", "", n) for n in names]
        known = names and all(name.casefold() in present for name in whole)
        return list(dict.fromkeys(whole)) if known else None

    inputs, targets = map(found, choice.usual)
    return replace(choice, inputs=inputs, targets=targets) if inputs else choice


def _warn_of_missing_targets(path: str, noun: str, labels: Sequence[str], targets: Sequence[str]) -> None:
    present = {name.casefold() for label in labels for name in (label, channel_of(label)[0])}
    if 0 < len(missing := [name for name in targets if name.casefold() not in present]) < len(targets):
        warnings.warn(
            f"{path} has only some of the targets, so none is read. Add a {noun} for {listing(missing)}.",
            stacklevel=2,
        )


def find(path: str, noun: str, labels: Sequence[str], wanted: str | int) -> int:
    if not isinstance(wanted, str):
        if isinstance(wanted, int | np.integer) and -len(labels) <= wanted < len(labels):
            return int(wanted) % len(labels)
        raise InputError(f"{path} has {len(labels)} {noun}s, counted from 0, so there is no {wanted!r}.")
    matches = [i for i, label in enumerate(labels) if label == wanted]
    matches = matches or [i for i, label in enumerate(labels) if channel_of(label)[0] == wanted]
    matches = matches or [
        i for i, label in enumerate(labels) if split_unit(label)[0] == split_unit(wanted)[0]
    ]
    if len(matches) > 1:
        raise InputError(f"{path} has {len(matches)} {noun}s called {wanted!r}. Give a position instead.")
    if not matches:
        fix = hint(wanted, labels, f"It has {listing(labels)}.")
        if wanted.isdecimal():
            fix = f"For the position {wanted}, counted from 0, give a number without quotes."
        raise InputError(f"{path} has no {noun} {wanted!r}. {fix}")
    return matches[0]
