"""Reading a reviewer's verdict from its own field."""

import re

_APPROVALS = {"accept", "accepted", "pass", "passed", "correct", "valid", "yes"}
_REJECTIONS = {"revise", "revised", "reject", "rejected", "fail", "failed", "incorrect", "invalid", "no", "not"}


def read_verdict(field: str) -> bool | None:
    """Whether the field opens by approving; None if it says neither, or both."""
    words = re.findall(r"[a-z]+", field.strip().partition("\n")[0].lower())
    if not words or (words[1:2] == ["or"] and len(words) > 2):
        return None
    return True if words[0] in _APPROVALS else False if words[0] in _REJECTIONS else None
