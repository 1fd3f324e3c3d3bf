"""One spelling for the parts of a name or a label that people write in several ways, such as VIII and "the eighth"."""

import re

from .markup import as_plain_words
from .spelled import with_digits

# A Roman numeral up to 39 that follows a word, as in "Louis XIV".
_ROMAN = re.compile(r"(?<=[a-z] )(?=[IVX])(?P<tens>X{0,3})(?P<units>IX|IV|V?I{0,3})(?![\w'.-])")
_ROMAN_UNITS = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
_NUMBER = r"(?<![\d.,])([$€£]?\d[\d.,]{0,30}%?)"
_SPELLINGS = (
    (r"\\(?:left|right|mathrm|text|ce)\b", ""),
    (" & ", " and "),
    (r"\b(?:versus|vs)\b", "v"),
    # Grades, blood groups and notes: "A plus", "AB negative", "F sharp", "B-flat".
    (r"\b([A-Z]{1,3}) (?:plus|positive)\b", r"\1+"),
    (r"\b([A-Z]{1,3}) (?:minus|negative)\b", r"\1-"),
    (r"\b([A-G])(?:[ -]sharp\b|♯)", r"\1#"),
    (r"\b([A-G])(?:[ -]flat\b|♭)", r"\1b"),
    # Bounds: "at least 30", "30 or less", "over $5", "fewer than 15".
    (rf"(?i)(?:at least|>=|\\geq?) ?{_NUMBER}|{_NUMBER} or (?:more|higher|greater|above|over|older)", r"≥\1\2"),
    (rf"(?i)(?:at most|<=|\\leq?) ?{_NUMBER}|{_NUMBER} or (?:less|lower|fewer|below|under|younger)", r"≤\1\2"),
    (rf"(?i)(?:(?:more|greater) than|over|above) {_NUMBER}", r">\1"),
    (rf"(?i)(?:(?:less|fewer) than|under|below) {_NUMBER}", r"<\1"),
    # Ordinals: "Henry the 8th".
    (r"(?i)(?:(?<= )the )?\b(\d+)(?:st|nd|rd|th)\b", r"\1"),
)


def in_one_spelling(text: str) -> str:
    """Returns the text in plain characters, with digits for numbers and signs for words like "plus" and "at least"."""
    text = with_digits(as_plain_words(text))
    for pattern, replacement in _SPELLINGS:
        text = re.sub(pattern, replacement, text)
    return _ROMAN.sub(_roman_in_digits, text)


def _roman_in_digits(numeral: re.Match[str]) -> str:
    return str(10 * len(numeral["tens"]) + _ROMAN_UNITS.index(numeral["units"]))
