"""Separating an answer from the words before and after it, as in "I think it is 86, and we are done"."""

import re
from itertools import islice

from .words import NEGATION, changes_a_value

_MAX_CHARACTERS = 5_000
_MAX_CUTS = 4
_MAX_OPENING_WORDS = 8
_CONNECTIVES = (
    "because|since|as|which|who|so|although|though|but|not|given|where|while|whereas|when|if|unless|assuming|rather"
    "|instead|after|before|for|in|at|on|by|to|from|with|out of|each|every|during|than|weil|denn|car|parce|porque"
)
_OR = r"(?:or|oder|ou|или)\b|或者?"
_PERHAPS = r"(?:maybe|perhaps|possibly|alternatively|otherwise|(?:could|might|may) (?:also |well |equally )?be)\b"
# Where a remark after an answer starts.
_REMARK_START = re.compile(
    # "7, because", "7 or", "7, maybe", and the same in Chinese, Japanese and Korean
    rf"[,;]? (?:(?:{_CONNECTIVES})\b|{_OR}|{_PERHAPS}|i\.e\.)"
    r"|[,;]? ?(?:因为|由于|而不是|\[解析\]|ので|です|입니다)"
    # A new clause: "7, and we are done", "7, a prime"
    r"|[,;]? (?:and )?(?:I|we|it|that|this|there|he|she|they|hence|thus|the)\b|[,;] (?:an?|no(?= ))\b"
    # A clause in any language, unlike a further item of a list, has several words: "7, wie oben gezeigt"
    r"|[,;] ?(?:[^\W\dA-Z]+ ){2}[^\W\d]|[,;] ?[\u3041-\ud7a3]{4}| - [A-Za-z]{2,} [A-Za-z]{2}"
    # "7 (3 + 4)", "3/4 ≈ 0.75", "7 ✅". Brackets that hold a variable or LaTeX are a factor: `2 (x + 1)`.
    r"| \((?![^)]*(?:\\|(?<![\w.'])[b-z](?![\w.])))| ?(?:≈|\\approx)| ?[✅✓✔\U0001f300-\U0001faff]"
)
# The words of a remark that offer another answer: ", or", " (≈", "though it could also be".
_ALTERNATIVE = re.compile(rf"^[,;]? ?\(?(?:{_OR}|≈|\\approx)|\b{_PERHAPS}")
# What may stand between those words and that answer: "perhaps even", "about".
_SOFTENERS = re.compile(rf"(?:[ ,]|{_PERHAPS}|(?:it|about|approximately|roughly|equivalently|even)\b)*")
_RETRACTION = re.compile(
    # "wait", "actually, it is 8", "scratch that", "my mistake", "I made an error"
    r"\b(?:wait|actually(?=,| it| the| there| \W*\d| \(?[A-Z]\b)|sorry|oops|correction"
    r"|scratch that|on second thoughts?|I meant?|(?:it is|it's) really"
    r"|my mistake|I made an? \w+"
    # "I misread", "that is wrong", "which does not fit"
    r"|I mis\w+|I forgot|(?:that|this|which|it|I)(?: is| was|'s) (?:wrong|incorrect|a mistake|not (?:right|correct))"
    r"|(?:which|that|it) (?:does not|doesn't|cannot|can't) (?:fit|match|work|apply|hold|be))\b"
    # "7. No, 8", "7, no, it is 8"
    r"|(?<=[.!?] )no[,:]|(?<=, )no, (?=it|\d)",
    re.IGNORECASE,
)
# Words that lead up to an answer: "The largest town is ", "probably about ".
_LEAD_IN = re.compile(
    r"[^=]{0,200}?\b(?:is|are|was|were|be|it's|equals|ist|est|es|é|è|это)\b:? "
    r"|(?:(?:clearly|probably|(?:most )?likely|definitely|exactly|simply|approximately|about|in|on|at|I think),? )+",
    re.IGNORECASE,
)


def splits_before_a_remark(answer: str) -> list[tuple[str, str]]:
    """Returns each way to read the text as an answer and a remark that follows, the shortest answer first."""
    cuts = islice(_REMARK_START.finditer(answer, 1, _MAX_CHARACTERS), _MAX_CUTS)
    return [(answer[: cut.start()], answer[cut.start() :]) for cut in cuts]


def before_any_remark(answer: str) -> str:
    """Returns the text up to its first remark: "7" for "7, because 3 + 4 = 7"."""
    remark = _REMARK_START.search(answer, 1, _MAX_CHARACTERS)
    return answer[: remark.start()] if remark else answer


def splits_after_a_lead_in(answer: str) -> list[tuple[str, str]]:
    """Returns the words up to a verb such as "is", with what follows. Empty if there are none, or they deny it."""
    lead_in = _LEAD_IN.match(answer)
    if not lead_in or NEGATION.search(lead_in[0]):
        return []
    return [(lead_in[0], answer[lead_in.end() :])]


def splits_after_opening_words(answer: str) -> list[tuple[str, str]]:
    """Returns each way to split off a few opening words that leave what follows as it is, which "before" does not."""
    words = answer.split(" ", _MAX_OPENING_WORDS)
    splits = []
    for count, word in enumerate(words[:-1], start=1):
        if not word.isalpha() or changes_a_value(word):
            break
        splits.append((" ".join(words[:count]), " ".join(words[count:])))
    return splits


def alternative_in(remark: str) -> str | None:
    """Returns what a remark offers in place of the answer ("or maybe 70"), or as another form of it ("≈ 0.75")."""
    offer = _ALTERNATIVE.search(remark)
    if not offer:
        return None
    alternative = remark[offer.end() :]
    # In "(or 70)", the bracket that closes the remark is no part of the alternative.
    if alternative.count(")") > alternative.count("("):
        alternative = alternative.rpartition(")")[0]
    if softeners := _SOFTENERS.match(alternative):
        alternative = alternative[softeners.end() :]
    return alternative.strip(" .?") or None


def find_retraction(text: str) -> re.Match[str] | None:
    """Returns the first words that take back what was said, such as "wait" or "that is wrong"."""
    return _RETRACTION.search(text)
