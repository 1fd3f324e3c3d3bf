"""Reading the decision that a judge or a reviewing stage gives in the `verdict` field of its reply.

Only a plain decision counts, since a guess could approve what was rejected.
"""

import re

# Each word maps to whether it approves. An action word says what to do with the work. An opinion word only
# describes it, and may be about something else.
_ACTION_WORDS = {
    **dict.fromkeys(("accept", "accepted", "pass", "passed", "passes", "approve", "approved"), True),
    **dict.fromkeys(("revise", "revision", "reject", "rejected", "fail", "failed", "fails"), False),
}
_OPINION_WORDS = {"correct": True, "valid": True, "incorrect": False, "invalid": False, "wrong": False}
_APPROVES = _ACTION_WORDS | _OPINION_WORDS

# A clause that is a decision and nothing more, such as "accept" or "so the given answer is not correct".
_CONNECTIVE = r"(?:(?:so|thus|hence|therefore|overall) )?"
_SUBJECT = r"(?:i |(?:the |this )?(?:given |final )?(?:answer|verdict|program|attempt|claim|condition) is )?"
_PLAIN_DECISION = re.compile(rf"{_CONNECTIVE}{_SUBJECT}(?P<negation>not |cannot )?(?P<word>{'|'.join(_APPROVES)})")
# Matches "revise the loop", but not a repeated list of the choices, such as "revise or accept".
_OPENS_ON_A_REJECTION = re.compile(r"(?:revise|reject|incorrect)\b(?! ?(?:[/|]|or\b))")
_CLAUSE_END = re.compile(r"[,;.!()–—\n]| - |\b(?:because|since)\b")
_MARKUP = re.compile(r"[*_`'\"#\[\]]")

# These are sought in the reasons that come with an approval. Apostrophes have gone with the markup.
_RESERVATION = re.compile(r"\b(?:but|however|although|except|if|unless|only|or|maybe|perhaps|partly|partially)\b|\?")
_REJECTION = re.compile(r"(?<!not )\b(?:incorrect|wrong)\b|\bif\b|\?")
_AGREEMENT = re.compile(r"\b(?:same|match\w*|equal\w*|equivalent|agree\w*|identical)\b")
_DISAGREEMENT = re.compile(
    r"\b(?:not|no|differ\w*|mismatch\w*|incorrect|wrong|should)\b|\b(?:doesnt|isnt|dont|arent)\b"
)

_MAX_CHARACTERS = 1_000


def read_decision(field: str) -> bool | None:
    """Returns whether the field approves; None unless it opens or closes on a plain, uncontradicted decision."""
    text = _first_paragraph(field)
    if text.rstrip(".!") in ("yes", "no"):
        return text.startswith("yes")
    if _OPENS_ON_A_REJECTION.match(text):
        return False

    clauses = [clause.strip() for clause in _CLAUSE_END.split(text) if clause.strip()]
    decisions = [_PLAIN_DECISION.fullmatch(clause) for clause in clauses]
    meanings = {_approves(decision) for decision in decisions if decision}
    if len(meanings) != 1:
        return None
    opening = decisions[0]
    decision = opening or decisions[-1]
    if not decision:
        return None
    if not _approves(decision):
        return False
    if decision["negation"]:
        # "Not wrong" is no plain approval.
        return None

    reasons = " ".join(clause for clause, match in zip(clauses, decisions, strict=True) if not match)
    stands = _opening_approval_stands(decision, reasons) if opening else _closing_approval_stands(decision, reasons)
    return True if stands else None


def _first_paragraph(field: str) -> str:
    """Returns the field's first paragraph in lower case, without markup or quotation marks."""
    text = _MARKUP.sub("", field[:_MAX_CHARACTERS].lower())
    return text.strip().partition("\n\n")[0]


def _approves(decision: re.Match[str]) -> bool:
    approves = _APPROVES[decision["word"]]
    return not approves if decision["negation"] else approves


def _opening_approval_stands(approval: re.Match[str], reasons: str) -> bool:
    """Returns whether an approval is left standing by the reasons that follow it."""
    if _RESERVATION.search(reasons):
        return False
    if approval["word"] in _ACTION_WORDS or not reasons:
        return True
    return bool(_AGREEMENT.search(reasons)) and not _DISAGREEMENT.search(reasons)


def _closing_approval_stands(approval: re.Match[str], reasons: str) -> bool:
    """Returns whether an approval is the conclusion of the reasons before it."""
    # A bare "correct" at the end may describe the reference, as in "not 8 km (correct)".
    is_bare_opinion = approval[0] in _OPINION_WORDS
    return not is_bare_opinion and not _REJECTION.search(reasons)
