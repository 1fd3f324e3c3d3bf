"""Reading numbers as other countries write them: 1.234,5 and 12,50,000 and 1'234.5."""

import re

# One locale for each way to group digits.
_LOCALES = ("en_IN", "de", "fr", "de_CH")
# Digits with separators between them: "1 234,5", "1.234,5", "1'234.5".
_SEPARATED = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3}){1,5},\d{1,9}|(?<![\d.,])\d{1,9}(?:[.,']\d{1,9}){1,5}(?!\d)")
# In brackets or dollar signs, "(2,4)" is a pair and no decimal.
_PAIR = re.compile(r"[(\[{$]\s*-?\d+,\d+\s*[)\]}$]")


def local_readings(text: str) -> list[str]:
    """Returns the text with its one number in plain digits, once for each way in which some country would read it."""
    numbers = _SEPARATED.findall(text)
    if len(numbers) != 1 or _PAIR.search(text):
        return []
    number = numbers[0]
    readings = dict.fromkeys(_in_plain_digits(number, locale) for locale in _LOCALES)
    return [text.replace(number, reading) for reading in readings if reading]


def _in_plain_digits(number: str, locale: str) -> str | None:
    """Writes a number such as 1.234,5 as 1234.5. Returns None if this locale would not write it so."""
    # Imported here, since most runs never meet such a number.
    from babel.numbers import NumberFormatError, get_group_symbol, parse_decimal

    separator = get_group_symbol(locale)
    # These locales group with a narrow space or a curly apostrophe, for which people type the plain one.
    if separator not in ",.":
        typed_separator = " " if separator.isspace() else "'"
        number = number.replace(typed_separator, separator)
    try:
        return f"{parse_decimal(number, locale, strict=True):f}"
    except (NumberFormatError, ArithmeticError):
        return None
