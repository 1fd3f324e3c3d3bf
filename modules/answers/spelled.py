"""Turning numbers that are written out in English words, or in Chinese characters, into digits."""

import re
import unicodedata
from fractions import Fraction

SMALL_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split()
_CARDINAL_VALUES = {word: value for value, word in enumerate(SMALL_NUMBERS)}
_CARDINAL_VALUES |= {word: 10 * tens for tens, word in enumerate(_TENS, start=2)}
_ORDINAL_VALUES = {word: value for value, word in enumerate(_ORDINALS, start=1)}
_DENOMINATORS = {"half": 2, "halve": 2, "quarter": 4}
_DENOMINATORS |= {word: value for word, value in _ORDINAL_VALUES.items() if value > 2}

# "forty-two", "nine"
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(SMALL_NUMBERS[1:10])}))?|{'|'.join(SMALL_NUMBERS)})\b"
# "a hundred and five"
_BELOW_1000 = rf"(?:(?:a|{_BELOW_100}) hundred(?: (?:and )?{_BELOW_100})?|{_BELOW_100})"
# "two thousand, three hundred"
_CARDINAL = re.compile(rf"(?:a|{_BELOW_1000}) thousand(?:,? (?:and )?{_BELOW_1000})?|{_BELOW_1000}", re.IGNORECASE)
# An opening "two thirds", or a fraction that follows digits: "2 and a half".
_FRACTION = re.compile(
    rf"(?:(?<=\d) and |^)(?P<numerator>a|{'|'.join(SMALL_NUMBERS)})[ -](?P<denominator>{'|'.join(_DENOMINATORS)})s?\b",
    re.IGNORECASE,
)
# An ordinal such as "twenty-first", or a cardinal.
_ANY_NUMBER = re.compile(
    rf"\b(?:(?:(?P<tens>{'|'.join(_TENS)})-)?(?P<ordinal>{'|'.join(_ORDINALS)})\b|{_CARDINAL.pattern})", re.IGNORECASE
)
# "四十二"
_CHINESE = re.compile("[一二两三四五六七八九十][零〇一二两三四五六七八九十百千]*")
# "half a dozen", "3 dozen"
_DOZENS = re.compile(r"(half a|a|\d{1,9}) dozen\b", re.IGNORECASE)


def with_opening_number_in_digits(text: str) -> str:
    """Writes a number that opens the text in digits: "forty-two pens" is "42 pens", and "fourth" is "4th"."""
    if text.lower() == "half":
        return "1/2"
    if chinese := _CHINESE.match(text):
        return f"{_chinese_value(chinese[0])} {text[chinese.end() :]}".strip()
    text = with_parts_as_fractions(re.sub(r"^[Tt]he ", "", text))
    if spelled := _ANY_NUMBER.match(text):
        # Only once "two" is in digits does "two and a half" show its fraction.
        text = with_parts_as_fractions(_as_digits(spelled) + text[spelled.end() :])
    if dozens := _DOZENS.match(text):
        count = {"a": "1", "half a": "1/2"}.get(dozens[1].lower(), dozens[1])
        text = f"{12 * Fraction(count)}{text[dozens.end() :]}"
    return text


def with_digits(text: str) -> str:
    """Writes all the spelled whole numbers of a text in digits."""
    return _ANY_NUMBER.sub(_as_digits, text)


def with_parts_as_fractions(text: str) -> str:
    """Writes "2 and a half" as "2 1/2", and an opening "two thirds" as "2/3"."""
    return _FRACTION.sub(_as_fraction, text)


def _as_fraction(spelled: re.Match[str]) -> str:
    numerator = _cardinal_value(spelled["numerator"])
    denominator = _DENOMINATORS[spelled["denominator"].lower()]
    space = " " if spelled.start() > 0 else ""
    return f"{space}{numerator}/{denominator}"


def _as_digits(spelled: re.Match[str]) -> str:
    """Writes a cardinal or an ordinal in digits. Every ordinal gets the ending "th", even 21th."""
    if not spelled["ordinal"]:
        return str(_cardinal_value(spelled[0]))
    value = _ORDINAL_VALUES[spelled["ordinal"].lower()]
    if spelled["tens"]:
        value += _cardinal_value(spelled["tens"])
    return f"{value}th"


def _cardinal_value(cardinal: str) -> int:
    thousands = 0
    below_thousand = 0
    for word in re.findall("[a-z]+", cardinal.lower()):
        if word == "thousand":
            thousands = below_thousand
            below_thousand = 0
        elif word == "hundred":
            below_thousand *= 100
        elif word == "a":
            below_thousand += 1
        elif word != "and":
            below_thousand += _CARDINAL_VALUES[word]
    return 1000 * thousands + below_thousand


def _chinese_value(characters: str) -> int:
    """Adds up a numeral in which a digit multiplies the power of ten after it: 四十二 is 4 * 10 + 2."""
    total = 0
    digit = 0
    for character in characters.replace("两", "二"):
        value = int(unicodedata.numeric(character))
        if value < 10:
            digit = value
        else:
            # A power of ten with no digit before it counts once.
            total += max(digit, 1) * value
            digit = 0
    return total + digit
