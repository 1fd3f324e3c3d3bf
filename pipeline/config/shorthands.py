"""Translates between the short keys that a user types and the keys that Hydra needs.

Typed                   For Hydra
voter=pot               strategy@voter=pot
+experiment=demo        experiment=demo
tracking.tags.team=a    ++tracking.tags.team=a
stages.review=tiny      ++stages.review.preset=tiny
judge=tiny              ++stages.judge.preset=tiny
model.revision=1.10     model.revision='1.10'
"""

import re

from ..engine.settings import JUDGE

VOTER = "strategy@voter"  # Hydra's name for the choice of a strategy that is put under the key `voter`
PRESET = "preset"  # the key of a stage under which `stages.STAGE=PRESET` stands

# The keys in these mappings are the user's to invent, so they need no leading plus.
_OPEN_MAPPINGS = ("model.extra_body", "model.headers", "stages", "tracking.tags", "dataset.where", "dataset.config")
# Matches the plus signs, if any, before a key that is one of them or lies in one.
_BEFORE_OPEN_MAPPING = re.compile(rf"^\+*(?=(?:{'|'.join(map(re.escape, _OPEN_MAPPINGS))})[.=])")
# Matches `stages.review=`, unless the value is a mapping in braces.
_STAGE_SET_TO_PRESET = re.compile(r"^(?P<key>\+*stages\.[^.=]+)=(?!\{)")
# Matches a revision, or a sweep of them, that has no quotes. Hydra would read 1.10 as 1.1, and 12e34 as a number too.
_BARE_REVISIONS = re.compile(r"^(?P<key>\+*(?:model|stages\.\w+)\.revision)=(?P<values>[\w.,+-]+)$")


def expand_shorthand(override: str) -> str:
    """Returns a typed override as Hydra needs it."""
    override = re.sub(r"^\+*judge(?=[.=])", f"stages.{JUDGE}", override)
    override = re.sub(r"^\+experiment=", "experiment=", override)
    override = re.sub(r"^voter=", f"{VOTER}=", override)
    override = _STAGE_SET_TO_PRESET.sub(rf"\g<key>.{PRESET}=", override)
    override = _BARE_REVISIONS.sub(_with_quotes, override)
    return _BEFORE_OPEN_MAPPING.sub("++", override)


def _with_quotes(match: re.Match[str]) -> str:
    values = [value if value == "null" else f"'{value}'" for value in match["values"].split(",")]
    return f"{match['key']}={','.join(values)}"


def as_typed(key: str) -> str:
    """Returns the key of an expanded override as a user would type it."""
    key = key.lstrip("+").replace(VOTER, "voter")
    if key.startswith("stages."):
        key = key.removesuffix(f".{PRESET}")
    return re.sub(rf"^stages\.{JUDGE}\b", "judge", key)
