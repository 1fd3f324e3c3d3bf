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
from .gold import RIGHT, WRONG, Gold, Match, combine_matches
from .number import Quantity

# Pairing items in any order takes time that grows with the square of their number.
_MAX_UNORDERED_ITEMS = 100


@dataclass(frozen=True)
class Grid(Gold):
    """A gold of numbers with only space between them, which are compared one by one and row by row."""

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
    """A gold that a list of the same items matches. Each is compared by its own kind.

    Attributes:
        items: Each item, read as a gold of its own.
        brackets: The two signs around the list, if it has any.
        as_one_value: The gold read as one value, where it may be that too: "Smith, John", or the decimal "3,25".
    """

    kind = "list"
    items: tuple[Gold, ...]
    brackets: str
    as_one_value: Gold | None

    def describe(self) -> str:
        kinds = ", ".join(dict.fromkeys(item.kind for item in self.items))
        order = "in this order" if self._is_ordered() else "in any order"
        return f"{len(self.items)} items ({kinds}), {order}"

    def match(self, answer: str) -> Match:
        brackets, given = read_items(answer)
        if brackets == self.brackets and given == [item.text for item in self.items]:
            return RIGHT
        list_match = self._match_items(brackets, self._split_at_spaces(given))
        if list_match.right:
            return list_match
        if self._may_compare_as_mathematics(answer):
            match = Expression(self.text, self.rules).match(answer)
            return match if match.right else match.with_unsure(list_match.unsure)
        if self.as_one_value is None:
            return list_match
        match = self.as_one_value.match(answer)
        if match.right:
            return match.with_unsure("ambiguous") if isinstance(self.as_one_value, Quantity) else match
        return list_match.with_unsure(match.unsure) if len(given) == 1 else list_match

    def _split_at_spaces(self, given: list[str]) -> list[str]:
        """Splits a single item at its spaces, if that gives enough: labels and words need no commas between them."""
        if len(given) > 1 or self._is_mathematics():
            return given
        words = given[0].split(" ")
        return words if len(words) == len(self.items) else given

    def _is_mathematics(self) -> bool:
        return all(isinstance(item, Quantity | Expression) for item in self.items)

    def _may_compare_as_mathematics(self, answer: str) -> bool:
        """Returns whether the symbolic comparison applies, for which "x = 1 or x = 2" and a matrix are lists too.

        A list without brackets loses its order there, so it applies to one only if the order does not count.
        """
        if not self._is_mathematics():
            return False
        keeps_order = bool(self.brackets) and not read_number(answer)
        return keeps_order or not self._is_ordered()

    def _is_ordered(self) -> bool:
        """Returns whether the items must come in the gold's order. Mostly numbers must, and names need not."""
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

    def _match_items(self, brackets: str, given: list[str]) -> Match:
        """Compares the items in turn, and failing that in any order."""
        if len(given) != len(self.items):
            return WRONG
        if self._is_another_interval(brackets):
            return Match(False, "form")
        question = self.rules.question
        in_turn = combine_matches(item.compare(other) for item, other in zip(self.items, given, strict=True))
        # For the gold "2, 9", the answer "2 blue, 9 red" has the right numbers for the wrong things if red comes first.
        gold_has_labels = re.search("[a-z]", self.text)
        is_mislabelled = not gold_has_labels and labelled_out_of_order(given, question)
        if in_turn.right and not (is_mislabelled and self._is_ordered()):
            return in_turn
        in_any_order = self._match_in_any_order(given)
        if not in_any_order.right:
            return in_turn
        if self._is_ordered():
            return Match(False, "order")
        is_plainly_a_set = self._is_mathematics() or asks_for_names(question) or allows_any_order(question)
        return in_any_order if is_plainly_a_set else in_any_order.with_unsure("order")

    def _is_another_interval(self, brackets: str) -> bool:
        """Returns whether the answer's other brackets matter: [2, 9] and (2, 9) differ if they are intervals."""
        if len(self.items) != 2 or not self.brackets or brackets == self.brackets or not self._is_mathematics():
            return False
        question = self.rules.question
        if asks_for_interval(question):
            return True
        may_be_an_interval = self.rules.is_mathematics or not order_counts(question)
        return bool(brackets) and may_be_an_interval and not asks_for_list(question)

    def _match_in_any_order(self, given: list[str]) -> Match:
        """Pairs each of the gold's items with the first of the answer's that matches it and is still free."""
        if sorted(given) == sorted(item.text for item in self.items):
            return RIGHT
        if len(given) > _MAX_UNORDERED_ITEMS:
            return WRONG
        unpaired = list(given)
        matches = []
        for item in self.items:
            for candidate in unpaired:
                match = item.compare(candidate)
                if match.right:
                    unpaired.remove(candidate)
                    matches.append(match)
                    break
            else:
                return WRONG
        return combine_matches(matches)
