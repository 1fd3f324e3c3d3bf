"""Replaying recorded replies through the real command."""

import re


def replay(project, items, *overrides, reply=None):
    """Each item is (question, gold, reply). Returns the journal's rows in the same order."""
    # Numbered, because the recordings hold several replies to one question.
    rows = [
        {"id": n, "question": f"{question}\n(item {'-'.join(str(n))})", "answer": gold}
        for n, (question, gold, _) in enumerate(items)
    ]
    project.endpoint.reply = reply or (lambda request: items[item_number(request)][2])
    project.run(*project.questions(rows), *overrides)
    finished = project.rows()
    return [finished[str(n)] for n in range(len(items))]


def item_number(request):
    return int(re.search(r"\(item ([\d-]+)\)", request.text)[1].replace("-", ""))
