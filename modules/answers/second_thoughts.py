"""What a reply says round its marked answer: it may take the answer back, offer another, or qualify it."""

import re

from .closing import SENTENCE_END, word_count
from .marks import CHECKS, Mark
from .markup import unwrap
from .remarks import alternative_in, before_any_remark, taking_back
from .words import NEGATION

_READ_CHARACTERS = 2_000
_MARKUP = r"(?:[\s$*}>]|\\[()\[\]])*"
_OPENING_MARKUP = r"[\s$*\\(]*(?:boxed\{)?$"
_DENIED = re.compile(rf"(?:\bnot|n't)(?: be)?{_OPENING_MARKUP}")
_QUALIFIED_BEFORE = re.compile(rf"(?:\b(?:than|at least|at most|either)|\d\$? or){_OPENING_MARKUP}")
_QUALIFIED_AFTER = re.compile(r"\b(?:if|unless|but|although|or)\b")
_UNSURE = re.compile(r"\b(?:not (?:sure|certain)|unsure|can(?:not|'t) decide|(?:a|my best) guess)\b", re.IGNORECASE)
_CORRECTED_TO = re.compile(
    r"\b(?:is|are|be|it's|that's|meant?|make that|wait|no|sorry|oops|actually|really|correction"
    r"|thoughts?|get|find|only|so|leaves|gives|makes)"
    r"\b[,:]? |= ",
    re.IGNORECASE,
)


def reconsidered(mark: Mark, truncated: bool) -> tuple[str, str | None]:
    """The answer that the reply stands by in the end, and the doubt that its other words cast on that."""
    after = re.sub(rf"^{_MARKUP}(?<![ \n])", "", mark.after[:_READ_CHARACTERS])
    own, *later = (part for line in after.split("\n") for part in SENTENCE_END.split(line))
    later = [sentence.strip() for sentence in later if re.search(r"\w", sentence)]
    if retracting := _from_the_retraction(mark.answer + own, later):
        is_read_to_the_end = not truncated and len(mark.after) <= _READ_CHARACTERS
        return _corrected(mark.answer, retracting) if is_read_to_the_end else (mark.answer, "hedge")
    if _DENIED.search(mark.before[-40:]):
        return f"not {mark.answer}", "words"
    for sentence in (own, *later[:1]):
        offered = alternative_in(sentence[:1].lower() + sentence[1:])
        if offered and _are_alike(_opening(offered), mark.answer):
            return f"{mark.answer} or {_opening(offered)}", None
    if _QUALIFIED_AFTER.search(own) or _UNSURE.search(" ".join([own, *later[:1]])):
        return mark.answer, "hedge"
    return mark.answer, "words" if _QUALIFIED_BEFORE.search(mark.before[-40:]) else None


def _from_the_retraction(own: str, later: list[str]) -> list[str]:
    """The sentences from the one that takes the answer back. Further on, such words count only if they open one."""
    if (cue := taking_back(own)) and cue.start():
        return [own[cue.start() :], *later]
    for number, sentence in enumerate(later):
        cue = taking_back(f". {sentence}")
        if cue and (number == 0 or cue.start() <= len(". Hmm, but ")):
            return later[number:]
    return []


def _corrected(answer: str, sentences: list[str]) -> tuple[str, str | None]:
    """The value on which the last sentence ends takes the answer's place, if it is of the same sort."""
    last = sentences[-1]
    leads = list(_CORRECTED_TO.finditer(last))
    candidates = [_opening(last[lead.end() :]) for lead in reversed(leads)]
    cue = taking_back(answer)
    old = _opening(answer[: cue.start()].rstrip(". ") if cue else answer)
    new = next((one for one in candidates if _are_alike(one, old)), None)
    if new == old:
        return old, None
    if new is None or CHECKS.search(" ".join(sentences)) or (NEGATION.search(new) and _sort_of(new) != "yes or no"):
        return answer, "hedge"
    return new, "hedge"


def _opening(text: str) -> str:
    """The text up to the first remark."""
    return before_any_remark(unwrap(text)).rstrip("!?,")


def _are_alike(one: str, other: str) -> bool:
    return _sort_of(one) is not None and _sort_of(one) == _sort_of(other)


def _sort_of(answer: str) -> str | None:
    """A rough sort, by which a second answer is told from other words. None for a clause or a sentence."""
    if re.fullmatch(r"\(?[A-Z]\)?", answer):
        return "option"
    if answer.casefold() in ("yes", "no", "true", "false"):
        return "yes or no"
    if re.match(r"\W*\d|\\", answer):
        return "value" if word_count(answer) <= 2 else None
    if answer[:1].isupper():
        return "name" if len(answer.split()) <= 3 else None
    return "word" if answer.isalpha() else None
