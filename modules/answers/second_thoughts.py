"""Reading what a reply says around its marked answer: it may take the answer back, offer another, or qualify it."""

import re

from .marks import Mark
from .markup import unwrap
from .phrases import CHECKS
from .remarks import alternative_in, before_any_remark, find_retraction
from .sentences import split_sentences, word_count
from .words import NEGATION

_CHARACTERS_BEFORE = 40
_CHARACTERS_AFTER = 2_000
# How far into a later sentence a retraction may start.
_MAX_RETRACTION_START = len(". Hmm, but ")

# The markup that closes an answer, such as "}$" or "**".
_CLOSING_MARKUP = re.compile(r"^(?:[\s$*}>]|\\[()\[\]])*(?<![ \n])")
_OPENING_MARKUP = r"[\s$*\\(]*(?:boxed\{)?$"
# Right before the answer: "It is not \boxed{"
_DENIED_BEFORE = re.compile(rf"(?:\bnot|n't)(?: be)?{_OPENING_MARKUP}")
# Right before the answer: "more than $", "either **", "6 or "
_QUALIFIED_BEFORE = re.compile(rf"(?:\b(?:than|at least|at most|either)|\d\$? or){_OPENING_MARKUP}")
# In the rest of its sentence: " if none is lost"
_QUALIFIED_AFTER = re.compile(r"\b(?:if|unless|but|although|or)\b")
# "I am not sure", "this is my best guess"
_ADMITS_UNCERTAINTY = re.compile(
    r"\b(?:not (?:sure|certain)|unsure|can(?:not|'t) decide|(?:a|my best) guess)\b", re.IGNORECASE
)
# Words after which a corrected answer may stand: "it should be ", "sorry, ", "= ".
_CORRECTED_TO = re.compile(
    r"\b(?:is|are|be|it's|that's|meant?|make that|wait|no|sorry|oops|actually|really|correction"
    r"|thoughts?|get|find|only|so|leaves|gives|makes)"
    r"\b[,:]? |= ",
    re.IGNORECASE,
)


def apply_second_thoughts(mark: Mark, truncated: bool) -> tuple[str, str | None]:
    """Returns the answer that the reply stands by in the end, and why its other words make that unsure, if they do.

    "It is 70. Wait, it is 75" gives 75, unsure. "It is 75. Or 70" gives "75 or 70", which then matches no gold.
    """
    before = mark.before[-_CHARACTERS_BEFORE:]
    after = _CLOSING_MARKUP.sub("", mark.after[:_CHARACTERS_AFTER])
    same_sentence, *later_parts = split_sentences(after)
    later_sentences = [part.strip() for part in later_parts if re.search(r"\w", part)]
    if retraction := _sentences_from_retraction(mark.answer + same_sentence, later_sentences):
        is_read_to_the_end = not truncated and len(mark.after) <= _CHARACTERS_AFTER
        if is_read_to_the_end:
            return _corrected_answer(mark.answer, retraction)
        return mark.answer, "hedge"
    if _DENIED_BEFORE.search(before):
        return f"not {mark.answer}", "words"
    nearby_sentences = [same_sentence, *later_sentences[:1]]
    if alternative := _offered_alternative(mark.answer, nearby_sentences):
        return f"{mark.answer} or {alternative}", None
    if _QUALIFIED_AFTER.search(same_sentence) or _ADMITS_UNCERTAINTY.search(" ".join(nearby_sentences)):
        return mark.answer, "hedge"
    if _QUALIFIED_BEFORE.search(before):
        return mark.answer, "words"
    return mark.answer, None


def _sentences_from_retraction(answer_sentence: str, later_sentences: list[str]) -> list[str]:
    """Returns the sentences from the one that takes the answer back, or none.

    Beyond the sentence after the answer, words such as "wait" count only if they open a sentence.
    """
    retraction = find_retraction(answer_sentence)
    if retraction and retraction.start() > 0:
        return [answer_sentence[retraction.start() :], *later_sentences]
    for index, sentence in enumerate(later_sentences):
        # "No," is a retraction only after the end of a sentence, so that is put back.
        retraction = find_retraction(f". {sentence}")
        if retraction and (index == 0 or retraction.start() <= _MAX_RETRACTION_START):
            return later_sentences[index:]
    return []


def _offered_alternative(answer: str, sentences: list[str]) -> str | None:
    """Returns a second answer of the same category that these sentences offer, as "Or perhaps 70" does."""
    for sentence in sentences:
        offer = alternative_in(sentence[:1].lower() + sentence[1:])
        if not offer:
            continue
        alternative = _bare_answer(offer)
        if _same_category(alternative, answer):
            return alternative
    return None


def _corrected_answer(answer: str, sentences: list[str]) -> tuple[str, str | None]:
    """Returns the value on which a retraction ends, if it can take the answer's place, and why that is unsure."""
    retraction = find_retraction(answer)
    before_retraction = answer[: retraction.start()].rstrip(". ") if retraction else answer
    original = _bare_answer(before_retraction)
    correction = _last_value_like(original, sentences[-1])
    if correction == original:
        return original, None
    # The figures of a check are no new answer.
    if correction is None or CHECKS.search(" ".join(sentences)):
        return answer, "hedge"
    if NEGATION.search(correction) and _category(correction) != "yes or no":
        return answer, "hedge"
    return correction, "hedge"


def _last_value_like(answer: str, sentence: str) -> str | None:
    """Returns the last value of the answer's category that the sentence gives after a word such as "is"."""
    for lead_in in reversed(list(_CORRECTED_TO.finditer(sentence))):
        candidate = _bare_answer(sentence[lead_in.end() :])
        if _same_category(candidate, answer):
            return candidate
    return None


def _bare_answer(text: str) -> str:
    """Returns the text up to its first remark, without markup."""
    return before_any_remark(unwrap(text)).rstrip("!?,")


def _same_category(first: str, second: str) -> bool:
    category = _category(first)
    return category is not None and category == _category(second)


def _category(answer: str) -> str | None:
    """Returns a rough category, by which a second answer is told from other words. A clause or a sentence has none."""
    if re.fullmatch(r"\(?[A-Z]\)?", answer):
        return "option"
    if answer.casefold() in ("yes", "no", "true", "false"):
        return "yes or no"
    if re.match(r"\W*\d|\\", answer):
        return "value" if word_count(answer) <= 2 else None
    if answer[:1].isupper():
        return "name" if len(answer.split()) <= 3 else None
    return "word" if answer.isalpha() else None
