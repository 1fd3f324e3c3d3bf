"""What is stored of each call."""

from dataclasses import fields

from tests.support.project import read_jsonl
from thinkrun.modules.tokens import Tokens
from thinkrun.pipeline.models.cache import entry_path, read_entry
from thinkrun.pipeline.records.usage import Usage


def test_usage_sums_every_token_count_of_a_call():
    summed = {name for name in Usage.model_fields if name.endswith("_tokens")}
    assert summed == {count.name for count in fields(Tokens)}


def test_a_step_has_the_cache_key_of_its_reply_whether_it_was_paid_for_or_cached(project):
    project.run("strategy=cot", "limit=1")
    [paid_row] = project.rows().values()
    [paid] = paid_row["steps"]
    settled = read_jsonl(project.only_run() / "spend.jsonl")[-1]
    assert (paid["cached"], paid["cache_key"]) == (False, settled["key"])
    entry = entry_path(project.folder / "outputs", paid["cache_key"])
    assert read_entry(entry.read_bytes()).text == paid["reply"]

    (project.only_run() / "results.jsonl").unlink()
    project.run("strategy=cot", "limit=1")
    [cached_row] = project.rows().values()
    [cached] = cached_row["steps"]
    assert (cached["cached"], cached["cache_key"]) == (True, paid["cache_key"])
