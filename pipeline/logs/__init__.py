"""Reads the results that other tools have stored: Inspect's logs, lm-evaluation-harness's logs, and plain tables.

Each reader gives a `Log`, which `config/importing.py` turns into runs. Nothing that a file holds is executed.
"""
