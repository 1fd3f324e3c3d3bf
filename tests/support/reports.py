"""Making a report, and reading its files."""

import csv
import re


def reported(project, *arguments):
    result = project.command("report", *arguments)
    assert result.status == 0, result.err
    return result, project.folder / re.search(r"The page is (.*)/report.html", result.err)[1]


def records(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
