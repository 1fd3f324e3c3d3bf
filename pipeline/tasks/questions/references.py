"""Recognises options that speak of other options, and so would change their meaning if the order changed."""

import re

# These stand for all the others wherever those are, as long as they themselves come last.
_SUMS_UP_OTHERS = re.compile(
    r"\b(?:none|all|both|neither|any|either)(?: of)? (?:the )?(?:above|previous|preceding|foregoing)\b"
    r"|^(?:none|all|both|neither|any|either) of (?:these|them|the other)|以上|上述|上記",
    re.IGNORECASE,
)
# A word such as "both", "above" or "option", in the languages of common benchmarks.
_REFERRING_WORD = re.compile(
    r"\b(?:none|all|both|neither|either|these|those|them|others?|above|below|previous|preceding|following|foregoing"
    r"|former|latter|options?|choices?|answers?|alternatives?|(?:first|last) (?:one|two|three|\d)"
    r"|alle|beide\w?|keine\w?|oben|tou(?:s|tes)|aucune?|ci-dessus|les deux|tod[ao]s|amb[ao]s|ningun[ao]|nenhuma?"
    r"|anteriores|acima|tutt[ei]|nessun[ao]|entramb[ei]|все|всё|оба|обе|ни один|выше\w*|semua|hepsi|hiçbiri|tất cả"
    r"|جميع|كل|सभी|दोनों|उपरोक्त|उपर्युक्त)(?!\w)"
    r"|以上|上述|上記|前两|两者|都|均|全部|选项|すべて|両方|いずれ|모두|위의|둘 다|[①-⑩]",
    re.IGNORECASE,
)
# A capital on its own, or a small letter in brackets. A lone "A" or "I" before a word is an article or a pronoun.
_LETTER = re.compile(r"(?<![A-Za-z\d'.°])(?:(?![AI] (?!and|or|only)[a-z]{2})[A-Z]|(?<=\()[a-z](?=\)))(?![A-Za-z\d'])")
_LABEL = r"(?:[a-z]|[1-9]|[ivx]{1,4})"
_LABELS = re.compile(
    rf"(?<![\w.,]){_LABEL}\)? ?(?:,|and|or|nor|&|\+|y|und|et|和) ?\(?{_LABEL}(?!\w|[.,]\d\d)"  # a and b
    rf"|(?<!\w)(?:[Oo]nly \(?{_LABEL}|{_LABEL}\)? only)(?!\w)"  # only ii
    r"|^A?B?C?D?E?(?<=\w\w)$"  # ACD
    r"|[(#][1-9](?!\d)"  # (1) or #2
)


def may_refer_to_another(option: str) -> bool:
    """Returns whether the option may speak of another.

    It errs towards yes, since a question that is not shuffled is still scored rightly.
    """
    return any(pattern.search(option) for pattern in (_REFERRING_WORD, _LETTER, _LABELS))


def sums_up_the_others(option: str) -> bool:
    """Returns whether it is an option such as "None of the above"."""
    return bool(_SUMS_UP_OTHERS.search(option))
