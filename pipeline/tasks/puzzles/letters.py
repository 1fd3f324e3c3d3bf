"""Letters: how often a letter occurs in a word, and where."""

import random
import re
import string
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, PositiveInt, validate_call

from thinkrun.modules import Problem

from ...grading.grade import Grade
from ...records import Instance
from .checker import Checker
from .reading import without_markup

Occurrences = tuple[int, list[int]]  # a count, and the positions from 1
Length = Annotated[int, Field(ge=5, le=1000)]

_WORDS = """accommodation acknowledgement administration antidisestablishmentarianism apprenticeship archaeological
autobiographical bookkeeper butterscotch characteristically circumference circumnavigation commemoration
compartmentalization conscientiousness counterrevolutionary crystallographically deinstitutionalization
disproportionately electrocardiogram electroencephalograph embarrassment entrepreneurship extraterrestrial
grasshopper hallucination hippopotamus immunohistochemistry incomprehensibility indistinguishable
institutionalization interchangeability internationalization kindergarten magnetohydrodynamics mediterranean
misunderstanding neurotransmitter onomatopoeia overintellectualization parallelogram photosynthesis possessiveness
psychopharmacological questionnaire refrigerator representativeness spectrophotometrically straightforwardness
strawberries telecommunications thermodynamically uncharacteristically unsuccessfully whippersnapper""".split()
_MAX_COUNT = 5
_COUNT = re.compile(
    r"\bcount\b[^\d\n]{0,40}(?P<labelled>\d{1,4})"  # Count: 2
    r"|(?P<times>\d{1,4}) (?:times?|occurrences?)\b"  # 2 times
    r"|\b(?P<word>once|twice|three|four|five)\b",
    re.IGNORECASE,
)
# "Positions: [3, 7]", "at indices 3 and 7" or "positions (1-based): 3, 7"
_POSITIONS = re.compile(
    r"\b(?:positions?|ind[ie]\w+)\b(?: \(1[^)]*\))?[^\d\n]{0,25}\n?[\s\[{(]*"
    r"(?P<positions>\d{1,4}(?:(?:,|\s|and){1,8}\d{1,4})*)",
    re.IGNORECASE,
)
# Both without labels, as a program returns them: 2, [3, 7]
_PAIR = re.compile(r"(?P<count>\d{1,4})[,;\s]+[\[({](?P<positions>[\d,\s]*)[\])}]")
_COUNT_WORDS = {"once": 1, "twice": 2, "three": 3, "four": 4, "five": 5}


class LettersChecker(Checker):
    """Scores 1 if both the count and all the positions are right, and else 0."""

    def read(self, text: str) -> Occurrences | None:
        """Returns the last count and positions in a text, whether they are labelled or a bare pair."""
        text = without_markup(text)
        pair = _last_match(_PAIR, text)
        positions = _last_match(_POSITIONS, text)
        if pair and (not positions or pair.end() > positions.end()):
            return int(pair["count"]), _numbers_in(pair["positions"])
        count = _last_match(_COUNT, text)
        if count and positions:
            return _count_in(count), _numbers_in(positions["positions"])
        return None

    def write(self, plan: Occurrences) -> str:
        count, positions = plan
        return f"Count: {count}, Positions: {positions}"

    def check(self, plan: Occurrences, state: Mapping[str, Any]) -> Grade:
        return Grade(float(plan == _occurrences(state["word"], state["letter"])))


def _last_match(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    matches = list(pattern.finditer(text))
    return matches[-1] if matches else None


def _count_in(match: re.Match[str]) -> int:
    if match["word"]:
        return _COUNT_WORDS[match["word"].lower()]
    return int(match["labelled"] or match["times"])


def _numbers_in(text: str) -> list[int]:
    """Returns the different numbers in a text, from the lowest."""
    return sorted({int(number) for number in re.findall(r"\d{1,4}", text)})


def _occurrences(word: str, letter: str) -> Occurrences:
    positions = [position for position, character in enumerate(word, start=1) if character == letter]
    return word.count(letter), positions


@validate_call
def letters(
    lengths: Annotated[list[tuple[Length, Length]], Field(min_length=1)], size: PositiveInt, data_seed: int
) -> list[Instance]:
    """Returns `size` seeded puzzles.

    Ranges of word length take turns, and so do counts from 1 to 5. Real words are used while they last.
    """
    checker = LettersChecker()
    instances = []
    used: set[tuple[str, str]] = set()
    for index in range(size):
        rng = random.Random(f"letters {data_seed} {index}")
        round_number, length_index = divmod(index, len(lengths))
        shortest, longest = sorted(lengths[length_index])
        count = 1 + round_number % _MAX_COUNT
        if unused := _real_words(shortest, longest, count) - used:
            word, letter = rng.choice(sorted(unused))
        else:
            word, letter = _random_word(rng, rng.randint(shortest, longest), count)
        used.add((word, letter))
        problem = Problem(
            f'How many times does the letter "{letter}" occur in "{word}", and at which positions, counting from 1?',
            "one line, such as Count: 2, Positions: [3, 7]",
            state={"word": word, "letter": letter},
            find_plan=checker.find_plan,
        )
        tags = {"level": f"{shortest}-{longest}", "count": str(count)}
        instances.append(Instance(str(index), problem, checker.write(_occurrences(word, letter)), tags))
    return instances


def _real_words(shortest: int, longest: int, count: int) -> set[tuple[str, str]]:
    """Returns each pair of a real word of such a length and a letter that it has `count` times."""
    words = [word for word in _WORDS if shortest <= len(word) <= longest]
    return {(word, letter) for word in words for letter in word if word.count(letter) == count}


def _random_word(rng: random.Random, length: int, count: int) -> tuple[str, str]:
    """Returns a string of random letters, and a letter that it has `count` times."""
    letter = rng.choice(string.ascii_lowercase)
    other_letters = rng.choices(string.ascii_lowercase.replace(letter, ""), k=length - count)
    characters = [letter] * count + other_letters
    return "".join(rng.sample(characters, length)), letter
