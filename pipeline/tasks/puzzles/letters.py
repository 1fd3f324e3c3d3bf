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
from .reading import plain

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
_COUNT = re.compile(
    r"\bcount\b[^\d\n]{0,40}(\d{1,4})|(\d{1,4}) (?:times?|occurrences?)\b|\b(once|twice|three|four|five)\b", re.I
)
_POSITIONS = re.compile(
    r"\b(?:positions?|ind[ie]\w+)\b(?: \(1[^)]*\))?[^\d\n]{0,25}\n?[\s\[{(]*(\d{1,4}(?:(?:,|\s|and){1,8}\d{1,4})*)",
    re.I,
)
_PAIR = re.compile(r"(\d{1,4})[,;\s]+[\[({]([\d,\s]*)[\])}]")
_SPELLED = {"once": 1, "twice": 2, "three": 3, "four": 4, "five": 5}


class LettersChecker(Checker):
    def read(self, text: str) -> tuple[int, list[int]] | None:
        text = plain(text)
        counts, lists, pairs = (list(pattern.finditer(text)) for pattern in (_COUNT, _POSITIONS, _PAIR))
        if pairs and (not lists or pairs[-1].end() > lists[-1].end()):
            count, positions = int(pairs[-1][1]), pairs[-1][2]
        elif counts and lists:
            said = counts[-1]
            count, positions = _SPELLED[said[3].lower()] if said[3] else int(said[1] or said[2]), lists[-1][1]
        else:
            return None
        return count, sorted({int(position) for position in re.findall(r"\d{1,4}", positions)})

    def write(self, plan: tuple[int, list[int]]) -> str:
        return f"Count: {plan[0]}, Positions: {plan[1]}"

    def check(self, plan: tuple[int, list[int]], state: Mapping[str, Any]) -> Grade:
        return Grade(float(plan == _occurrences(state["word"], state["letter"])))


def _occurrences(word: str, letter: str) -> tuple[int, list[int]]:
    return word.count(letter), [position for position, found in enumerate(word, start=1) if found == letter]


@validate_call
def letters(
    lengths: Annotated[list[tuple[Length, Length]], Field(min_length=1)], size: PositiveInt, data_seed: int
) -> list[Instance]:
    """Ranges of word length take turns, and so do counts from 1 to 5. Real words are used while they last."""
    checker, instances, used = LettersChecker(), [], set[tuple[str, str]]()
    for index in range(size):
        draw = random.Random(f"letters {data_seed} {index}")
        (shortest, longest), count = sorted(lengths[index % len(lengths)]), 1 + index // len(lengths) % 5
        real = {(w, c) for w in _WORDS if shortest <= len(w) <= longest for c in w if w.count(c) == count} - used
        word, letter = draw.choice(sorted(real)) if real else _random_word(draw, draw.randint(shortest, longest), count)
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


def _random_word(draw: random.Random, length: int, count: int) -> tuple[str, str]:
    letter = draw.choice(string.ascii_lowercase)
    characters = [letter] * count + draw.choices(string.ascii_lowercase.replace(letter, ""), k=length - count)
    return "".join(draw.sample(characters, length)), letter
