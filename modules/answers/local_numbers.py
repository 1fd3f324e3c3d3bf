"""Numbers as other countries write them: 1.234,5 and 12,50,000 and 1'234.5."""

import re

# One locale for each way to group digits.
_LOCALES = ("en_IN", "de", "fr", "de_CH")
_SEPARATED = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3}){1,5},\d{1,9}|(?<![\d.,])\d{1,9}(?:[.,']\d{1,9}){1,5}(?!\d)")


def local_readings(text: str) -> list[str]:
    """The text with its one number in plain digits, once for each way in which some country would read it."""
    found = _SEPARATED.findall(text)
    # In brackets, (2,4) is a pair.
    if len(found) != 1 or re.search(r"[(\[{$]\s*-?\d+,\d+\s*[)\]}$]", text):
        return []
    readings = (_plain(found[0], locale) for locale in _LOCALES)
    return [text.replace(found[0], reading) for reading in dict.fromkeys(readings) if reading]


def _plain(number: str, locale: str) -> str | None:
    # Imported here, since most runs never meet such a number.
    from babel.numbers import NumberFormatError, get_group_symbol, parse_decimal

    group = get_group_symbol(locale)
    # These locales group with a narrow space or a curly apostrophe, for which people type the plain one.
    if group not in ",.":
        number = number.replace(" " if group.isspace() else "'", group)
    try:
        return f"{parse_decimal(number, locale, strict=True):f}"
    except (NumberFormatError, ArithmeticError):
        return None
