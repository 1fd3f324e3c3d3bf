"""Reading a judge's or a reviewer's verdict. Only a plain one counts, since a guess could approve what was rejected."""

import re

# A decision says what to do with the work. An opinion only describes it, and may be about something else.
_DECISIONS = dict.fromkeys(("accept", "accepted", "pass", "passed", "passes", "approve", "approved"), True)
_DECISIONS |= dict.fromkeys(("revise", "revision", "reject", "rejected", "fail", "failed", "fails"), False)
_OPINIONS = dict.fromkeys(("correct", "valid"), True) | dict.fromkeys(("incorrect", "invalid", "wrong"), False)
_VERDICTS = _DECISIONS | _OPINIONS
_PLAIN = re.compile(
    r"(?:(?:so|thus|hence|therefore|overall) )?"
    r"(?:i |(?:the |this )?(?:given |final )?(?:answer|verdict|program|attempt|claim|condition) is )?"
    rf"(?P<denied>not |cannot )?(?P<word>{'|'.join(_VERDICTS)})"
)
_OPENS_ON_A_REJECTION = re.compile(r"(?:revise|reject|incorrect)\b(?! ?(?:[/|]|or\b))")
_CLAUSE_END = re.compile(r"[,;.!()–—\n]| - |\b(?:because|since)\b")
_RESERVATION = re.compile(r"\b(?:but|however|although|except|if|unless|only|or|maybe|perhaps|partly|partially)\b|\?")
_REJECTION = re.compile(r"(?<!not )\b(?:incorrect|wrong)\b|\bif\b|\?")
_AGREEMENT = re.compile(r"\b(?:same|match\w*|equal\w*|equivalent|agree\w*|identical)\b")
_DISAGREEMENT = re.compile(
    r"\b(?:not|no|differ\w*|mismatch\w*|incorrect|wrong|should)\b|\b(?:doesnt|isnt|dont|arent)\b"
)
_MAX_CHARACTERS = 1_000


def read_verdict(field: str) -> bool | None:
    """Whether the field approves. None unless it opens or closes on a plain verdict that nothing contradicts."""
    text = re.sub(r"[*_`'\"#\[\]]", "", field[:_MAX_CHARACTERS].lower()).strip().partition("\n\n")[0]
    if text.rstrip(".!") in ("yes", "no"):
        return text.startswith("yes")
    if _OPENS_ON_A_REJECTION.match(text):
        return False
    clauses = [clause.strip() for clause in _CLAUSE_END.split(text) if clause.strip()]
    plain = [_PLAIN.fullmatch(clause) for clause in clauses]
    said = {_VERDICTS[found["word"]] != bool(found["denied"]) for found in plain if found}
    if len(said) != 1 or not (plain[0] or plain[-1]):
        return None
    if said == {False}:
        return False
    return True if _stands(clauses, plain) else None


def _stands(clauses: list[str], plain: list[re.Match[str] | None]) -> bool:
    """Whether the words round an approval leave it standing."""
    approval = plain[0] or plain[-1]
    if approval is None or approval["denied"]:
        return False
    reasons = " ".join(clause for clause, found in zip(clauses, plain, strict=True) if not found)
    is_a_decision = approval["word"] in _DECISIONS
    if approval is not plain[0]:
        # A bare "correct" at the end may describe the reference, as in "not 8 km (correct)".
        is_a_conclusion = is_a_decision or approval[0] != approval["word"]
        return is_a_conclusion and not _REJECTION.search(reasons)
    if _RESERVATION.search(reasons):
        return False
    return is_a_decision or not reasons or bool(_AGREEMENT.search(reasons) and not _DISAGREEMENT.search(reasons))
