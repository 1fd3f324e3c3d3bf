"""Reading the words after a number: whether they leave it the same number, and which unit they name."""

import re
from collections import Counter
from typing import NamedTuple

from .words import words_in

# The name and the power of each factor: km/h is {("km", 1), ("h", -1)}. A number without a unit has the empty set.
Unit = frozenset[tuple[str, int]]

# The units by what they measure. Commas part the units, and the first spelling of each is its name.
_UNITS = {
    "length": "m meter metre, inch inches, ft foot feet, yd yard, mi mile, Å angstrom",
    "mass": "g gram gramme, lb lbs pound £ GBP, oz ounce, ton tonne",
    "time": "s sec second, min minute, h hr hour, day, week wk, month, year yr, decade, century centuries",
    "volume": "L l liter litre, gal gallon, quart qt, pint, cup, tbsp tablespoon, tsp teaspoon",
    "area": "acre, ha hectare",
    "money": "$ dollar USD, cent ¢, p pence penny, € euro EUR, ¥ yen yuan, ₹ rupee Rs",
    "angle": "° degree deg, rad radian",
    "temperature": "C Celsius coulomb, F Fahrenheit farad, K kelvin",
    "energy": "J joule, cal calorie, eV, Wh",
    "pressure": "Pa pascal, atm, bar, psi, mmHg",
    "data": "B byte, bit",
    "other": "% percent, N newton, W watt, V volt, A amp ampere, Ω ohm, Hz hertz, mol mole, M, T tesla, H, dB, rpm,"
    " S siemens, Wb weber, Gy, Sv, Bq, cd, lm, lx, ppm, hp, knot, ly, pc, AU",
}
# The symbol and the word of each metric prefix.
_PREFIXES = {"": "", "n": "nano", "μ": "micro", "m": "milli", "c": "centi", "d": "deci", "k": "kilo", "M": "mega"}
_PREFIXES |= {"G": "giga", "T": "tera", "p": "pico"}
# The units that take those prefixes.
_METRIC = "m g s L C F J cal eV Wh Pa B N W V A Ω Hz mol M T H".split()
# A spelling up to this length is a symbol, whose case counts. A longer one is a word.
_MAX_SYMBOL_LENGTH = 3

# Other ways to write a unit, each with its replacement.
_REWRITES = (
    # LaTeX: "^\circ", "\Omega", "\mu "
    (r"\^ ?\{?\\circ\}?|\\degree", "°"),
    (r"\\Omega", "Ω"),
    (r"\\AA\b", "Å"),
    (r"\\mu ?", "μ"),
    # An exclamation, which is no factorial: "apples!"
    (r"(?<=[a-z]{2})!$", ""),
    (r"\b([kMm]) Ω", r"\1Ω"),
    # Products and quotients: "N·m", "miles per hour", "dollars a day"
    (r"\\cdot|[·⋅]|(?<=[A-Za-z])\*(?=[A-Za-z])", " "),
    (r" (?:per|an?) (?=[A-Za-z])", "/"),
    # Their "m" is no metre.
    (r"\ba\.m\b", "morning"),
    (r"\bp\.m\b", "evening"),
    (r"mph\b", "mi/h"),
    (r"\b(?:mc|u)g\b", "μg"),
    (r"\bmm Hg\b", "mmHg"),
    (r" daily\b", "/day"),
    (r" (hour|week|month|year)ly\b", r"/\1"),
    (r"km?ph\b", "km/h"),
    # An "in" that is no preposition: "in.", "in^2", "in long"
    (r"(?<![A-Za-z])in\.?(?=$|[/^]| (?:long|wide|tall|high|deep)\b)", "inch"),
    # A point of the compass, which is no newton or watt: "°N", "km W"
    *(
        (rf"(?:(?<=°) ?|(?:(?<=km)|(?<=miles)) ){point[0].upper()}$", f" {point}")
        for point in ("north", "south", "east", "west")
    ),
    (r"(?<=[a-z]{2}) squared\b", "^2"),
)
# A word or a sign with its power, such as "cm^2" or "$", or else a slash.
_TOKEN = re.compile(r"(?P<word>[^\W\d]+|[$€£¥₹¢°%])(?: ?\^\{?(?P<power>-?\d)\}?)?|/")
# Words that make another number of the one before them: "squared", "dozen", "fifths", "pi", or variables such as "xy".
_CHANGES_THE_NUMBER = re.compile(
    r"\b(?:or|pi|sqrt|root|squared|cubed|factorial|plus|minus|over|halves|thirds|quarters of|half|hundreds?|dozen"
    r"|below zero|mn|[a-z]{1,6}illi[oó]n\w*|thousands?|millones|mil|bn|lakhs?|crores?"
    r"|(?:four|fif|six|seven|eigh|nin|ten|hundred|thousand)ths"
    r"|sin|cos|tan|log|ln|[xyzab]{2,3})\b|[π百千万萬亿億만억]",
    re.IGNORECASE,
)
# A letter that stands alone, such as the variable of "2 x".
_LONE_LETTER = re.compile(r"(?<![\w'.])[A-Za-zα-ω](?!\w|[.'-]\w)")
_FACTOR = r"[^\W\d]+(?:\^\{?\d\}?)?"
# What has the shape of one unit: "°C", " square feet", " km per hour", " m/s^2".
_ONE_UNIT = re.compile(rf" ?(?:°(?: ?[CF]\b)?|(?:square |cubic |degrees (?=[CF]))?{_FACTOR}(?:(?:/| per ){_FACTOR})?)")
# How the text after a number may start: with nothing, a sign such as "€", a space and a letter, "/day" or "个".
_STARTS_UNIT = re.compile(r"$| ?[$€£¥₹¢°]| [^\W\d]|/[^\W\d]{2}|[\u3041-\ud7a3]")
# What may be a unit although no space precedes it: two or more letters, as in "km", or one that is not Latin.
_JOINED_WORD = re.compile(r"[^\W\d]{2,}|[^\Wa-zA-Z\d]")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_POWER_WORDS = {"square": 2, "sq": 2, "cubic": 3}
# "How many more hours", "in metres", but not the start of a rate such as `in miles per hour`.
_ASKED_UNIT = re.compile(r"\b(?:[Hh]ow many (?:more |fewer )?|in )([A-Za-z]+)\b(?! per\b|[/^])")


class _KnownUnit(NamedTuple):
    """A unit's name, such as "km", and what it measures, such as "length"."""

    name: str
    measure: str


def _all_spellings() -> dict[str, _KnownUnit]:
    """Returns the unit of each spelling, with each prefix that it takes: "km", "kilometer" and "kilometre" are km."""
    units_by_spelling = {}
    for measure, units in _UNITS.items():
        for unit in units.split(", "):
            spellings = unit.split()
            name = spellings[0]
            prefixes = _PREFIXES if name in _METRIC else {"": ""}
            for prefix_symbol, prefix_word in prefixes.items():
                for spelling in spellings:
                    is_symbol = len(spelling) <= _MAX_SYMBOL_LENGTH
                    prefixed = prefix_symbol + spelling if is_symbol else prefix_word + spelling.lower()
                    units_by_spelling[prefixed] = _KnownUnit(prefix_symbol + name, measure)
    return units_by_spelling


_SPELLINGS = _all_spellings()


def _look_up(word: str) -> _KnownUnit | None:
    """Finds a word as it is written, which tells mW from MW; failing that, in lower case, and then in the singular."""
    if word in _SPELLINGS or len(word) == 1:
        return _SPELLINGS.get(word)
    lower_case = word.lower()
    return _SPELLINGS.get(lower_case) or _SPELLINGS.get(lower_case.removesuffix("s"))


def _measure_of(name: str) -> str | None:
    return _SPELLINGS[name].measure if name in _SPELLINGS else None


def known_unit(word: str) -> str | None:
    """Returns the name of the unit that a word spells, such as "km" for "kilometres"."""
    known = _look_up(word)
    return known.name if known else None


def _in_usual_spelling(after: str) -> str:
    for pattern, replacement in _REWRITES:
        after = re.sub(pattern, replacement, after)
    return after


def words_beside_unit(after: str) -> list[str]:
    """Returns the words after a number that are no part of its unit: "north" for " km north"."""
    return words_in(_TOKEN.sub(_blank_if_in_unit, _in_usual_spelling(after)))


def _blank_if_in_unit(token: re.Match[str]) -> str:
    word = token["word"]
    is_in_unit = token[0] == "/" or word in _POWER_WORDS or word in _ORDINAL_ENDINGS or _look_up(word)
    return " " if is_in_unit else token[0]


def read_unit(after: str, symbol: str = "") -> Unit | None:
    """Returns the unit in the text after a number, or None if that text changes the number.

    `symbol` is a currency or percent sign that was written as part of the number.
    """
    after = _in_usual_spelling(after)
    if _changes_the_number(after, symbol) or not _is_set_apart(after):
        return None
    return _unit_in(f"{symbol} {after}")


def _changes_the_number(after: str, symbol: str) -> bool:
    """Returns whether the text after a number has more than words: a digit, an operator, a variable or a scale."""
    beside_words = _TOKEN.sub("", after)
    if _CHANGES_THE_NUMBER.search(after) or re.search(r"[^ .'()-]", beside_words):
        return True
    if any(not _look_up(letter) for letter in _LONE_LETTER.findall(after)):
        return True
    # In `$5 M` and `5 B` the letter is a scale.
    scale_letter = r" [KMB]\b" if symbol else r" B\b"
    return bool(re.match(scale_letter, after))


def _is_set_apart(after: str) -> bool:
    """Returns whether the text after a number is no factor of it: `5 m` and `5km` are lengths, but `5m` a product."""
    if _STARTS_UNIT.match(after):
        return True
    joined = _JOINED_WORD.match(after)
    return joined is not None and (joined[0] in _ORDINAL_ENDINGS or bool(_look_up(joined[0])))


def _unit_in(words: str) -> Unit:
    """Returns the unit that the known words name together. Those after a slash have negative powers."""
    powers: Counter[str] = Counter()
    sign = 1
    spelled_power = 1
    for token in _TOKEN.finditer(words):
        if token[0] == "/":
            sign = -1
        elif token["word"] in _POWER_WORDS:
            spelled_power = _POWER_WORDS[token["word"]]
        elif name := known_unit(token["word"]):
            powers[name] = sign * int(token["power"] or spelled_power)
            spelled_power = 1
    return frozenset(powers.items())


def unit_text(unit: Unit) -> str:
    """Writes a unit as in "km h^-1"."""
    highest_power_first = sorted(unit, key=lambda factor: (-factor[1], factor[0]))
    return " ".join(name if power == 1 else f"{name}^{power}" for name, power in highest_power_first)


def leading_unit(text: str) -> str:
    """Returns the known unit that `text` starts with, as it is written there, or "" if there is none."""
    candidate = _ONE_UNIT.match(text)
    # In running text, " in" is a preposition.
    if not candidate or candidate[0] == " in":
        return ""
    return candidate[0] if read_unit(candidate[0]) else ""


def closing_unit(words: str) -> Unit:
    """Returns the known unit that follows an expression, as in "2 sqrt(3) cm"."""
    closing_words = re.search(r" [A-Za-z /]+(?:\^\{?\d\}?)?$", words[-40:])
    return _unit_in(leading_unit(closing_words[0])) if closing_words else frozenset()


def asked_unit(question: str, like: Unit) -> Unit:
    """Returns the unit that the end of a question asks for, if it is another of the same measure as `like`.

    For "How many hours?" and minutes, that is hours. Where none or several are asked for, the unit is empty.
    """
    if len(like) != 1:
        return frozenset()
    [(name, power)] = like
    measure = _measure_of(name)
    candidates = map(_look_up, _ASKED_UNIT.findall(question[-200:]))
    asked_names = {unit.name for unit in candidates if unit and unit.measure == measure}
    if name in asked_names or len(asked_names) != 1:
        return frozenset()
    return frozenset({(asked_names.pop(), power)})


def same_unit(gold: Unit, answer: Unit) -> bool:
    """Returns whether two units agree. Either may be left out, as may the C of °C and the "per day" of a price."""
    degrees = {("°", 1)}
    if not gold or not answer or gold - degrees == answer - degrees:
        return True
    shorter, longer = sorted([gold, answer], key=len)
    if shorter == degrees:
        return degrees <= longer
    is_price = all(_measure_of(name) == "money" for name, _ in shorter)
    longer_without_rate = {(name, power) for name, power in longer if power > 0}
    return is_price and shorter == longer_without_rate
