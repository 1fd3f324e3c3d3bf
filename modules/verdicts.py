"""Reading a reviewer's verdict from its own field."""

import re

# A decision says what to do with the work. An opinion only describes it.
_DECISIONS = dict.fromkeys(("accept", "accepted", "pass", "passed", "passes", "approve", "approved"), True)
_DECISIONS |= dict.fromkeys(("revise", "revised", "revision", "reject", "rejected", "fail", "failed", "fails"), False)
_OPINIONS = dict.fromkeys(("correct", "valid", "yes"), True) | dict.fromkeys(("incorrect", "invalid", "wrong"), False)
_FAULTS = re.compile(r"(?:issue|error|mistake|bug|flaw|change|fix|correction)(?:e?s)?|problems")
_NEGATIONS = {"no", "not", "never", "cannot", "without", "nothing"}
_CLAUSE_END = re.compile(r"[,;:.!()–—]| - |\b(?:so|but|and|because|since|therefore|hence|thus)\b")
_DOUBT = re.compile(r"\b(?:if|whether|unless|maybe|perhaps|partly|partially|almost|unsure|sure|uncertain)\b|\?")
_MAX_CHARACTERS = 1_000


def read_verdict(field: str) -> bool | None:
    """Whether the field's first line approves; None if it says neither, or both."""
    line = re.sub("n['’]t", " not", field.strip().partition("\n")[0][:_MAX_CHARACTERS].lower())
    words = re.findall("[a-z]+", line)
    if not words or (words[1:2] == ["or"] and len(words) > 2) or re.match(r"\W*[a-z]+ ?[/|] ?[a-z]", line):
        return None
    if words[0] in _DECISIONS and words[1:2] != ["not"]:
        return _DECISIONS[words[0]]
    clauses = [found for clause in _CLAUSE_END.split(line) if (found := re.findall("[a-z]+", clause))]
    stated = {_DECISIONS[word] for word, *rest in clauses if word in _DECISIONS and not rest}
    if not stated and (words[0] in _OPINIONS or clauses[:1] == [["no"]]):
        return _OPINIONS.get(words[0], False)
    said = stated or (set() if _DOUBT.search(line) else {_leaning(clause) for clause in clauses} - {None})
    return said.pop() if len(said) == 1 else None


def _leaning(clause: list[str]) -> bool | None:
    """By the first word that takes a side, which a negation before it reverses."""
    for place, word in enumerate(clause):
        approves = False if _FAULTS.fullmatch(word) else (_DECISIONS | _OPINIONS).get(word)
        if approves is not None:
            return approves != bool(_NEGATIONS & {*clause[:place], *clause[place + 1 : place + 2]})
    return False if clause[0] in ("no", "not") else None
