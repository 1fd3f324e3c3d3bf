"""Golds of several items: a list, or a row or grid of numbers."""

import re
from dataclasses import dataclass

from ..asking import (
    allows_any_order,
    asks_for_interval,
    asks_for_list,
    asks_for_names,
    asks_for_order,
    hints_at_a_sequence,
    order_counts,
)
from ..quantities import read_number
from ..sequences import labelled_out_of_order, read_grid, read_items
from .choice import YesOrNo
from .expression import Expression
from .gold import RIGHT, WRONG, Gold, Match, together
from .number import Quantity

# Pairing items in any order takes time that grows with the square of their number.
_MOST_UNORDERED_ITEMS = 100


@dataclass(frozen=True)
class Grid(Gold):
    """Numbers with only space between them, which are compared one by one and row by row."""

    kind = "list"

    def describe(self) -> str:
        return "these numbers, row by row and in this order"

    def match(self, answer: str) -> Match:
        given = read_grid(answer)
        if given is None:
            return Match(False, "form")
        return Match(given == read_grid(self.text))


@dataclass(frozen=True)
class ItemList(Gold):
    """The same items, each compared by its own kind.

    Attributes:
        brackets: The two signs round the list, if it has any.
        whole: The gold read as one value, where it may be that too: "Smith, John", or "3,25" with a decimal comma.
    """

    kind = "list"
    items: tuple[Gold, ...]
    brackets: str
    whole: Gold | None

    def describe(self) -> str:
        order = "in this order" if self._is_ordered() else "in any order"
        return f"{len(self.items)} items ({', '.join(dict.fromkeys(item.kind for item in self.items))}), {order}"

    def match(self, answer: str) -> Match:
        brackets, given = read_items(answer)
        if (brackets, given) == (self.brackets, [item.text for item in self.items]):
            return RIGHT
        match = self._match_of_items(brackets, self._parted(given))
        if match.right:
            return match
        # As mathematics, "x = 1 or x = 2" and a matrix are lists too. But a bare list loses its order there.
        keeps_order = self.brackets and not read_number(answer)
        if self._is_mathematics() and (keeps_order or not self._is_ordered()):
            as_mathematics = Expression(self.text, self.rules).match(answer)
            return as_mathematics.doubting(None if as_mathematics.right else match.doubt)
        of_whole = self.whole.match(answer) if self.whole else WRONG
        if of_whole.right and isinstance(self.whole, Quantity):
            return of_whole.doubting("ambiguous")
        return of_whole if of_whole.right else match.doubting(of_whole.doubt if len(given) == 1 else None)

    def _parted(self, given: list[str]) -> list[str]:
        """Labels and words may have only spaces between them."""
        by_spaces = given[0].split(" ")
        is_parted_so = len(given) == 1 and len(by_spaces) == len(self.items) and not self._is_mathematics()
        return by_spaces if is_parted_so else given

    def _is_mathematics(self) -> bool:
        return all(isinstance(item, Quantity | Expression) for item in self.items)

    def _is_ordered(self) -> bool:
        question = self.rules.question
        if allows_any_order(question):
            return False
        if self._is_mathematics():
            return bool(self.brackets) or order_counts(question)
        # A set has no repeats, and is not made of yes and no: such a list answers several questions in turn.
        has_repeats = len({item.text for item in self.items}) < len(self.items)
        if has_repeats or any(isinstance(item, YesOrNo) for item in self.items):
            return True
        return asks_for_order(question) or hints_at_a_sequence(question) or not question

    def _match_of_items(self, brackets: str, given: list[str]) -> Match:
        if len(given) != len(self.items):
            return WRONG
        if self._is_another_interval(brackets):
            return Match(False, "form")
        in_turn = together(item.compare(other) for item, other in zip(self.items, given, strict=True))
        is_mislabelled = not re.search("[a-z]", self.text) and labelled_out_of_order(given, self.rules.question)
        if in_turn.right and not (is_mislabelled and self._is_ordered()):
            return in_turn
        in_any_order = self._match_in_any_order(given)
        if not in_any_order.right:
            return in_turn
        if self._is_ordered():
            return Match(False, "order")
        is_plainly_a_set = self._is_mathematics() or asks_for_names(self.rules.question)
        return in_any_order.doubting(None if is_plainly_a_set or allows_any_order(self.rules.question) else "order")

    def _is_another_interval(self, brackets: str) -> bool:
        """[2, 9] and (2, 9) differ if they are intervals."""
        if len(self.items) != 2 or not self.brackets or brackets == self.brackets or not self._is_mathematics():
            return False
        question = self.rules.question
        may_be_one = self.rules.is_mathematics or not order_counts(question)
        return asks_for_interval(question) or bool(brackets and may_be_one and not asks_for_list(question))

    def _match_in_any_order(self, given: list[str]) -> Match:
        if sorted(given) == sorted(item.text for item in self.items):
            return RIGHT
        if len(given) > _MOST_UNORDERED_ITEMS:
            return WRONG
        unpaired = list(given)
        matches = []
        for item in self.items:
            for other in unpaired:
                match = item.compare(other)
                if match.right:
                    break
            else:
                return WRONG
            unpaired.remove(other)
            matches.append(match)
        return together(matches)
