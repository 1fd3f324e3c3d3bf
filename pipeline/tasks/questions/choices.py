"""Decides what each multiple-choice question asks for, and writes its gold answer as letters."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from thinkrun.modules.answers.asking import asks_for_order

from .drafts import Draft
from .golds import Golds
from .keys import AnswerKey, right_options
from .options import LETTERS, Options
from .reading import Reading


class ChoiceFormat(StrEnum):
    """What a question asks for. The value is the answer format that the model is told."""

    ONE = "the letter of the right option"
    SEVERAL = "the letters of all the right options, which may be one or more, in any order"
    RANKED = "the letters of the options, in that order"


class Choice(NamedTuple):
    """A question's options, the indices of the right ones in the gold's order, and what it asks for.

    Without a gold answer, none is right.
    """

    options: Options
    right: list[int]
    answer_format: ChoiceFormat

    def golds(self, order: Sequence[int]) -> list[str]:
        """Returns the gold and any other accepted answers, when the options are shown in this order."""
        if not self.right:
            return [""]
        letter_of = {index: LETTERS[position] for position, index in enumerate(order)}
        letters = [letter_of[index] for index in self.right]
        if self.answer_format is ChoiceFormat.RANKED:
            return [", ".join(letters)]
        if self.answer_format is ChoiceFormat.SEVERAL:
            return [", ".join(sorted(letters))]
        # Two options with one text are both right.
        right_texts = {self.options.texts[index] for index in self.right}
        for index, text in enumerate(self.options.texts):
            if text in right_texts and index not in self.right:
                letters.append(letter_of[index])
        return letters


def find_choices(drafts: Sequence[Draft], golds: Golds, reading: Reading) -> dict[str, Choice]:
    """Returns the choice of each draft that has options, by its row's place.

    If any question has several right options, then all but the rankings ask for "one or more".
    """
    if not reading.has_gold:
        return {draft.row.place: Choice(draft.options, [], ChoiceFormat.ONE) for draft in drafts if draft.options}
    keys = [
        AnswerKey(draft.row.place, golds.key_items(draft.row, draft.gold), draft.options)
        for draft in drafts
        if draft.options
    ]
    places = [key.place for key in keys]
    right = dict(zip(places, right_options(keys, reading.answer_is), strict=True))
    rankings = {draft.row.place for draft in drafts if draft.options and _is_ranking(draft, right[draft.row.place])}
    has_several_right = any(len(right[place]) > 1 for place in places if place not in rankings)
    usual_format = ChoiceFormat.SEVERAL if has_several_right and reading.lists != "any" else ChoiceFormat.ONE

    choices = {}
    for key in keys:
        answer_format = ChoiceFormat.RANKED if key.place in rankings else usual_format
        choices[key.place] = Choice(key.options, right[key.place], answer_format)
    return choices


def _is_ranking(draft: Draft, right: list[int]) -> bool:
    """Returns whether the gold puts all the options in an order, and does not just pick some."""
    names_all = draft.options is not None and len(right) == len(draft.options.texts)
    return names_all and (right != sorted(right) or asks_for_order(draft.stem))
