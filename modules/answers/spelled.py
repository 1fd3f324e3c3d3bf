"""Numbers that are written out in English words, or in Chinese characters."""

import re
import unicodedata
from fractions import Fraction

SMALL_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split()
_VALUES = {word: value for value, word in enumerate(SMALL_NUMBERS)}
_VALUES |= {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_PLACES = {word: value for value, word in enumerate(_ORDINALS, start=1)}
_PARTS = {"half": 2, "halve": 2, "quarter": 4} | {word: value for word, value in _PLACES.items() if value > 2}

_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(SMALL_NUMBERS[1:10])}))?|{'|'.join(SMALL_NUMBERS)})\b"
_BELOW_1000 = rf"(?:(?:a|{_BELOW_100}) hundred(?: (?:and )?{_BELOW_100})?|{_BELOW_100})"
_CARDINAL = re.compile(rf"(?:a|{_BELOW_1000}) thousand(?:,? (?:and )?{_BELOW_1000})?|{_BELOW_1000}", re.IGNORECASE)
_FRACTION = re.compile(rf"(?:(?<=\d) and |^)(a|{'|'.join(SMALL_NUMBERS)})[ -]({'|'.join(_PARTS)})s?\b", re.IGNORECASE)
_ANY_NUMBER = re.compile(
    rf"\b(?:(?:(?P<tens>{'|'.join(_TENS)})-)?(?P<place>{'|'.join(_ORDINALS)})\b|{_CARDINAL.pattern})", re.IGNORECASE
)
_CHINESE = re.compile("[一二两三四五六七八九十][零〇一二两三四五六七八九十百千]*")
_DOZENS = re.compile(r"(half a|a|\d{1,9}) dozen\b", re.IGNORECASE)


def in_digits(text: str) -> str:
    """The text with a number that opens it in digits: "forty-two pens" is "42 pens", and "fourth" is "4th"."""
    if text.lower() == "half":
        return "1/2"
    if chinese := _CHINESE.match(text):
        return f"{_chinese_value(chinese[0])} {text[chinese.end() :]}".strip()
    text = with_parts_as_fractions(re.sub(r"^[Tt]he ", "", text))
    if spelled := _ANY_NUMBER.match(text):
        text = with_parts_as_fractions(_as_digits(spelled) + text[spelled.end() :])
    if dozens := _DOZENS.match(text):
        count = {"a": "1", "half a": "1/2"}.get(dozens[1].lower(), dozens[1])
        text = f"{12 * Fraction(count)}{text[dozens.end() :]}"
    return text


def with_digits(text: str) -> str:
    """The text with all its spelled whole numbers in digits."""
    return _ANY_NUMBER.sub(_as_digits, text)


def _as_digits(spelled: re.Match[str]) -> str:
    """Every ordinal gets the ending "th"."""
    if not spelled["place"]:
        return str(_value(spelled[0]))
    return f"{_value(spelled['tens'] or '') + _PLACES[spelled['place'].lower()]}th"


def _chinese_value(characters: str) -> int:
    total = 0
    digit = 0
    for character in characters.replace("两", "二"):
        value = int(unicodedata.numeric(character))
        if value >= 10:
            total += (digit or 1) * value
        digit = value if value < 10 else 0
    return total + digit


def with_parts_as_fractions(text: str) -> str:
    """Write "2 and a half" as "2 1/2", and an opening "two thirds" as "2/3"."""

    def as_fraction(found: re.Match[str]) -> str:
        space = " " if found.start() else ""
        return f"{space}{_value(found[1])}/{_PARTS[found[2].lower()]}"

    return _FRACTION.sub(as_fraction, text)


def _value(cardinal: str) -> int:
    thousands = 0
    rest = 0
    for word in re.findall("[a-z]+", cardinal.lower()):
        if word == "thousand":
            thousands = rest
            rest = 0
        elif word == "hundred":
            rest *= 100
        elif word != "and":
            rest += 1 if word == "a" else _VALUES[word]
    return 1000 * thousands + rest
