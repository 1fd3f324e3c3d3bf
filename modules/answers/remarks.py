"""Parting an answer from the words before and after it, as in "I think it is 86, and we are done"."""

import re
from itertools import islice

from .words import NEGATION, changes_a_value

_MOST_CUTS = 4
_MOST_OPENING_WORDS = 8
_CONNECTIVES = (
    "because|since|as|which|who|so|although|though|but|not|given|where|while|whereas|when|if|unless|assuming|rather"
    "|instead|after|before|for|in|at|on|by|to|from|with|out of|each|every|during|than|weil|denn|car|parce|porque"
)
_OR = r"(?:or|oder|ou|или)\b|或者?"
_PERHAPS = r"(?:maybe|perhaps|possibly|alternatively|otherwise|(?:could|might|may) (?:also |well |equally )?be)\b"
_REMARK = re.compile(
    rf"[,;]? (?:(?:{_CONNECTIVES})\b|{_OR}|{_PERHAPS}|i\.e\.)"
    r"|[,;]? ?(?:因为|由于|而不是|\[解析\]|ので|です|입니다)"
    r"|[,;]? (?:and )?(?:I|we|it|that|this|there|he|she|they|hence|thus|the)\b|[,;] (?:an?|no(?= ))\b"
    # A clause in any language, unlike a further item of a list, has several words.
    r"|[,;] ?(?:[^\W\dA-Z]+ ){2}[^\W\d]|[,;] ?[\u3041-\ud7a3]{4}| - [A-Za-z]{2,} [A-Za-z]{2}"
    # Brackets that hold a variable or LaTeX are a factor.
    r"| \((?![^)]*(?:\\|(?<![\w.'])[b-z](?![\w.])))| ?(?:≈|\\approx)| ?[✅✓✔\U0001f300-\U0001faff]"
)
_ALTERNATIVE = re.compile(rf"^[,;]? ?\(?(?:{_OR}|≈|\\approx)|\b{_PERHAPS}")
_SOFTENERS = re.compile(rf"(?:[ ,]|{_PERHAPS}|(?:it|about|approximately|roughly|equivalently|even)\b)*")
_TAKEN_BACK = re.compile(
    r"\b(?:wait|actually(?=,| it| the| there| \W*\d| \(?[A-Z]\b)|sorry|oops|correction"
    r"|scratch that|on second thoughts?|I meant?|(?:it is|it's) really"
    r"|my mistake|I made an? \w+"
    r"|I mis\w+|I forgot|(?:that|this|which|it|I)(?: is| was|'s) (?:wrong|incorrect|a mistake|not (?:right|correct))"
    r"|(?:which|that|it) (?:does not|doesn't|cannot|can't) (?:fit|match|work|apply|hold|be))\b"
    r"|(?<=[.!?] )no[,:]|(?<=, )no, (?=it|\d)",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"[^=]{0,200}?\b(?:is|are|was|were|be|it's|equals|ist|est|es|é|è|это)\b:? "
    r"|(?:(?:clearly|probably|(?:most )?likely|definitely|exactly|simply|approximately|about|in|on|at|I think),? )+",
    re.IGNORECASE,
)


def without_remarks(answer: str) -> list[tuple[str, str]]:
    """Each way to read it as an answer and a remark that follows, the shortest answer first."""
    cuts = islice(_REMARK.finditer(answer, 1, 5_000), _MOST_CUTS)
    return [(answer[: cut.start()], answer[cut.start() :]) for cut in cuts]


def before_any_remark(answer: str) -> str:
    parts = without_remarks(answer)
    return parts[0][0] if parts else answer


def without_lead_in(answer: str) -> list[tuple[str, str]]:
    """The words up to a verb such as "is", and the rest. Empty if there are none, or if they deny the answer."""
    lead_in = _LEAD_IN.match(answer)
    if not lead_in or NEGATION.search(lead_in[0]):
        return []
    return [(lead_in[0], answer[lead_in.end() :])]


def without_opening_words(answer: str) -> list[tuple[str, str]]:
    """Each way to drop a few opening words, as long as they leave what follows as it is: "before" does not."""
    words = answer.split(" ", _MOST_OPENING_WORDS)
    parts = []
    for count, word in enumerate(words[:-1], start=1):
        if not word.isalpha() or changes_a_value(word):
            break
        parts.append((" ".join(words[:count]), " ".join(words[count:])))
    return parts


def alternative_in(remark: str) -> str | None:
    """What a remark offers in place of the answer, as in "or maybe 70", or as another form of it, as in "≈ 0.75"."""
    offer = _ALTERNATIVE.search(remark)
    if not offer:
        return None
    offered = remark[offer.end() :]
    if offered.count(")") > offered.count("("):
        offered = offered.rpartition(")")[0]
    softeners = _SOFTENERS.match(offered)
    return offered[softeners.end() if softeners else 0 :].strip(" .?") or None


def taking_back(text: str) -> re.Match[str] | None:
    """The first words that take back what was said, such as "wait" or "that is wrong"."""
    return _TAKEN_BACK.search(text)
