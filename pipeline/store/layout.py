"""What a run's folder holds. docs/formats.md describes each file."""

FORMAT = 1
EDITION = 2  # of the rules by which replies are read and scored. Raise it in a release that raises a `version`.

CONFIG_FILE = "config.yaml"
RESULTS_FILE = "results.jsonl"
SUMMARY_FILE = "summary.json"
FIT_FILE = "fit.json"
POLICY_FILE = "policy.py"
VERSIONS_FOLDER = "versions"
