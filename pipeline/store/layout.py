"""What a run's folder holds. docs/formats.md describes each file."""

import json
from pathlib import Path

from ..records import Fit, PolicyVersion

CONFIG_FILE = "config.yaml"
RESULTS_FILE = "results.jsonl"
SUMMARY_FILE = "summary.json"
FIT_FILE = "fit.json"
POLICY_FILE = "policy.py"
VERSIONS_FOLDER = "versions"
VERSION_SCORES_FILE = f"{VERSIONS_FOLDER}/scores.json"
LOCK_FILE = ".lock"


def read_fit(folder: Path) -> Fit | None:
    return Fit(**json.loads(path.read_bytes())) if (path := folder / FIT_FILE).exists() else None


def read_versions(folder: Path) -> list[PolicyVersion]:
    path = folder / VERSION_SCORES_FILE
    return [PolicyVersion(**version) for version in json.loads(path.read_bytes())] if path.exists() else []
