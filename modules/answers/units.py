"""The words after a number: whether they leave it the same number, and which unit they name."""

import re
from collections import Counter

from .words import words_in

Unit = frozenset[tuple[str, int]]  # each name with its power

# By what they measure. Commas part the units, and the first spelling of each is its name.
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
_PREFIXES = {"": "", "n": "nano", "μ": "micro", "m": "milli", "c": "centi", "d": "deci", "k": "kilo", "M": "mega"}
_PREFIXES |= {"G": "giga", "T": "tera", "p": "pico"}
_METRIC = "m g s L C F J cal eV Wh Pa B N W V A Ω Hz mol M T H".split()
_REWRITES = (
    (r"\^ ?\{?\\circ\}?|\\degree", "°"),
    (r"\\Omega", "Ω"),
    (r"\\AA\b", "Å"),
    (r"\\mu ?", "μ"),
    (r"(?<=[a-z]{2})!$", ""),
    (r"\b([kMm]) Ω", r"\1Ω"),
    (r"\\cdot|[·⋅]|(?<=[A-Za-z])\*(?=[A-Za-z])", " "),
    (r" (?:per|an?) (?=[A-Za-z])", "/"),
    (r"\ba\.m\b", "morning"),
    (r"\bp\.m\b", "evening"),
    (r"mph\b", "mi/h"),
    (r"\b(?:mc|u)g\b", "μg"),
    (r"\bmm Hg\b", "mmHg"),
    (r" daily\b", "/day"),
    (r" (hour|week|month|year)ly\b", r"/\1"),
    (r"km?ph\b", "km/h"),
    (r"(?<![A-Za-z])in\.?(?=$|[/^]| (?:long|wide|tall|high|deep)\b)", "inch"),
    *(
        (rf"(?:(?<=°) ?|(?:(?<=km)|(?<=miles)) ){point[0].upper()}$", f" {point}")
        for point in ("north", "south", "east", "west")
    ),
    (r"(?<=[a-z]{2}) squared\b", "^2"),
)
_WORD = re.compile(r"([^\W\d]+|[$€£¥₹¢°%])(?: ?\^\{?(-?\d)\}?)?|/")
_NOT_A_UNIT = re.compile(
    r"\b(?:or|pi|sqrt|root|squared|cubed|factorial|plus|minus|over|halves|thirds|quarters of|half|hundreds?|dozen"
    r"|below zero|mn|[a-z]{1,6}illi[oó]n\w*|thousands?|millones|mil|bn|lakhs?|crores?"
    r"|(?:four|fif|six|seven|eigh|nin|ten|hundred|thousand)ths"
    r"|sin|cos|tan|log|ln|[xyzab]{2,3})\b|[π百千万萬亿億만억]",
    re.IGNORECASE,
)
_FACTOR = r"[^\W\d]+(?:\^\{?\d\}?)?"
_ONE_UNIT = re.compile(rf" ?(?:°(?: ?[CF]\b)?|(?:square |cubic |degrees (?=[CF]))?{_FACTOR}(?:(?:/| per ){_FACTOR})?)")
_STARTS_UNIT = re.compile(r"$| ?[$€£¥₹¢°]| [^\W\d]|/[^\W\d]{2}|[\u3041-\ud7a3]")
_ORDINALS = ("st", "nd", "rd", "th")
_POWERS = {"square": 2, "sq": 2, "cubic": 3}
_ASKED = re.compile(r"\b(?:[Hh]ow many (?:more |fewer )?|in )([A-Za-z]+)\b(?! per\b|[/^])")


def _spellings() -> dict[str, tuple[str, str]]:
    """Each spelling's unit, and what that measures."""
    spellings = {}
    for measure, units in _UNITS.items():
        for name, *others in map(str.split, units.split(", ")):
            for symbol, prefix in _PREFIXES.items() if name in _METRIC else [("", "")]:
                for other in (name, *others):
                    spellings[prefix + other.lower() if len(other) > 3 else symbol + other] = (symbol + name, measure)
    return spellings


_SPELLINGS = _spellings()


def _known(word: str) -> tuple[str, str] | None:
    """Case matters in a symbol, as in mW and MW, before it is overlooked, as in KM."""
    forms = (word, word.lower(), word.lower().removesuffix("s")) if len(word) > 1 else (word,)
    return next((_SPELLINGS[form] for form in forms if form in _SPELLINGS), None)


def known_unit(word: str) -> str | None:
    """The name of the unit that a word spells, such as "km" for "kilometres"."""
    known = _known(word)
    return known[0] if known else None


def _rewritten(after: str) -> str:
    for pattern, replacement in _REWRITES:
        after = re.sub(pattern, replacement, after)
    return after


def words_beside_unit(after: str) -> list[str]:
    """The words after a number that are no part of its unit."""

    def unless_of_unit(word: re.Match[str]) -> str:
        is_of_unit = word[0] == "/" or word[1] in (*_POWERS, *_ORDINALS) or _known(word[1])
        return " " if is_of_unit else word[0]

    return words_in(_WORD.sub(unless_of_unit, _rewritten(after)))


def read_unit(after: str, symbol: str = "") -> Unit | None:
    """The unit that follows a number, with a currency or percent `symbol`. None if what follows changes the number."""
    after = _rewritten(after)
    if _NOT_A_UNIT.search(after) or re.search(r"[^ .'()-]", _WORD.sub("", after)):
        return None
    if any(not _known(letter) for letter in re.findall(r"(?<![\w'.])[A-Za-zα-ω](?!\w|[.'-]\w)", after)):
        return None
    # In `$5 M` and `5 B` the letter is a scale.
    if re.match(r" [KMB]\b" if symbol else r" B\b", after):
        return None
    # A lone letter is a unit only after a space: `5 m` is a length and `5m` a product.
    joined = re.match(r"[^\W\d]{2,}|[^\Wa-zA-Z\d]", after)
    if not (_STARTS_UNIT.match(after) or (joined and (_known(joined[0]) or joined[0] in _ORDINALS))):
        return None
    return _unit_named(f"{symbol} {after}")


def _unit_named(words: str) -> Unit:
    powers: Counter[str] = Counter()
    sign = 1
    power = 1
    for word in _WORD.finditer(words):
        if word[0] == "/":
            sign = -1
        elif word[1] in _POWERS:
            power = _POWERS[word[1]]
        elif name := known_unit(word[1]):
            powers[name] = sign * int(word[2] or power)
            power = 1
    return frozenset(powers.items())


def unit_text(unit: Unit) -> str:
    """Write a unit as in "km h^-1"."""
    by_power = sorted(unit, key=lambda part: (-part[1], part[0]))
    return " ".join(name if power == 1 else f"{name}^{power}" for name, power in by_power)


def leading_unit(text: str) -> str:
    """The known unit that `text` starts with, as it is written there; empty if there is none."""
    found = _ONE_UNIT.match(text)
    return found[0] if found and found[0] != " in" and read_unit(found[0]) else ""


def closing_unit(words: str) -> Unit:
    """The known unit after an expression, such as a root."""
    found = re.search(r" [A-Za-z /]+(?:\^\{?\d\}?)?$", words[-40:])
    return _unit_named(leading_unit(found[0]) if found else "")


def asked_unit(question: str, like: Unit) -> Unit:
    """The unit that the end of a question asks for, if it is another of the same measure as `like`."""
    if len(like) != 1:
        return frozenset()
    [(name, power)] = like
    measure = _SPELLINGS.get(name, ("", ""))[1]
    asked = {known[0] for word in _ASKED.findall(question[-200:]) if (known := _known(word)) and known[1] == measure}
    return frozenset() if name in asked or len(asked) != 1 else frozenset({(asked.pop(), power)})


def same_unit(gold: Unit, answer: Unit) -> bool:
    """A unit may be left out. So may the scale of degrees, and the "per day" of a price or a count."""
    degrees = {("°", 1)}
    if not gold or not answer or gold - degrees == answer - degrees:
        return True
    shorter, longer = sorted([gold, answer], key=len)
    if shorter == degrees:
        return degrees <= longer
    is_price = all(_SPELLINGS.get(name, ("", ""))[1] == "money" for name, _ in shorter)
    return is_price and shorter == {part for part in longer if part[1] > 0}
