"""Sentences with formulas in them."""

from typing import Self


class Marked(str):
    """A sentence whose parts between backticks are typeset as formulas. As a string, it lacks the backticks.

    Certificates store assumptions as strings, so marking one up must leave its wording alone.
    """

    marked: str

    def __new__(cls, marked: str) -> Self:
        sentence = super().__new__(cls, marked.replace("`", ""))
        sentence.marked = marked
        return sentence
