"""What each of our kinds of number gets from its sum and its product."""

from typing import Any


class Signed:
    __slots__ = ()

    def __neg__(self: Any) -> Any:
        return self * -1

    def __sub__(self: Any, other: Any) -> Any:
        return self + -other

    def __rsub__(self: Any, other: Any) -> Any:
        return -self + other
