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


def ask_each(project, replies):
    """One question for each reply, with the reply's name as its id."""
    project.endpoint.reply = lambda request: replies[request.texts[-1].partition(":")[0]]
    return project.questions([{"id": name, "question": f"{name}: 3 + 4?", "answer": "7"} for name in replies])


def cached(project):
    return [path for path in project.folder.glob("outputs/cache/*/*") if path.stat().st_size]
