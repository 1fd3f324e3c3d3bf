"""What the readers make of logs and tables, and what they refuse. Nothing here is stored."""

import json
import random

import pandas
import pytest
from backports.zstd import zipfile

from tests.support.logs import lm_eval_row, sample, table_rows, write_inspect_log, write_lm_eval_log, write_table
from thinkrun.pipeline import InputError
from thinkrun.pipeline.logs.files import read_logs
from thinkrun.pipeline.logs.log import ReadingOptions
from thinkrun.pipeline.text import for_spreadsheet, from_spreadsheet


def answers(path, scorer=None):
    [log] = read_logs([path], ReadingOptions(scorer), path / "outputs")
    return log.answers


def scored(value):
    return {"scores": {"match": {"value": value}}}


def test_the_scores_of_inspect_are_counted_as_it_counts_them(tmp_path):
    values = {"C": 1, "P": 0.5, "I": 0, "N": 0, "yes": 1, "False": 0, "0.25": 0.25, True: 1, 7: 7, None: None}
    samples = [sample(n, **scored(value)) for n, value in enumerate([*values, float("nan")])]
    read = answers(write_inspect_log(tmp_path / "a.eval", samples))
    assert [answer.score for answer in read] == [*values.values(), None]
    with pytest.raises(InputError, match="gave sample 1 the score GOOD, which is no number"):
        answers(write_inspect_log(tmp_path / "b.eval", [sample(1, **scored("GOOD"))]))


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"input_tokens": 60, "input_tokens_cache_read": 40, "output_tokens": 10, "total_tokens": 110}, (100, 40, 10)),
        ({"input_tokens": 100, "input_tokens_cache_read": 40, "output_tokens": 10, "total_tokens": 110}, (100, 40, 10)),
        ({"input_tokens": 100, "output_tokens": 10, "reasoning_tokens": 50, "total_tokens": 160}, (100, 0, 60)),
        ({}, (None, 0, None)),
    ],
)
def test_tokens_mean_the_same_whichever_way_inspect_counted_them(tmp_path, usage, expected):
    [answer] = answers(write_inspect_log(tmp_path / "a.json", [sample(1, usage=usage)]))
    used = answer.stages["answer"]
    assert (used.input_tokens, used.cached_tokens, used.output_tokens) == expected


def test_calls_within_a_scorer_are_left_out_wherever_it_comes(tmp_path):
    [call] = sample(1)["events"]
    in_a_span = [{"event": "span_begin", "type": "scorer", "id": "s"}, call | {"span_id": "s"}, call]
    step = {"event": "step", "type": "scorer"}
    in_a_step = [step | {"action": "begin"}, call, step | {"action": "end"}, call]
    log = write_inspect_log(tmp_path / "a.eval", [sample(1, events=in_a_span), sample(2, events=in_a_step)])
    assert [answer.stages["answer"].calls for answer in answers(log)] == [1, 1]


def test_a_run_that_never_ended_is_read_from_its_first_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.eval", "w") as archive:
        run = {"task": "sums", "model": "m", "dataset": {"samples": 50}, "config": {"limit": 9, "epochs": 2}}
        archive.writestr("_journal/start.json", json.dumps({"eval": run}))
        archive.writestr("samples/1_epoch_1.json", json.dumps(sample(1)))
    [log] = read_logs([tmp_path / "a.eval"], ReadingOptions(), tmp_path / "outputs")
    assert (len(log.answers), log.stated_count) == (1, 18)


def test_a_row_of_lm_eval_gives_its_question_without_the_examples_and_its_gold_without_the_working(tmp_path):
    rows = [lm_eval_row(1), lm_eval_row(2, False, filtered_resps=["[invalid]"], target="['four', '4']")]
    first, second = answers(write_lm_eval_log(tmp_path, rows))
    assert (first.question, first.gold, first.answer, first.score) == ("What is 1 + 1?", "2", "2", 1)
    assert (second.gold, second.alternatives, second.answer) == ("four", ("4",), None)
    assert first.stages["answer"].tokens is None


def test_nothing_in_a_task_is_run(tmp_path):
    mark = tmp_path / "ran"
    function = f"def doc_to_text(doc):\n    open({str(mark)!r}, 'w')\n    return doc['question']"
    template = f"{{{{ cycler.__init__.__globals__.os.mkdir({str(mark)!r}) }}}} {{{{ question }}}}"
    for doc_to_text in (function, template):
        [answer] = answers(write_lm_eval_log(tmp_path, [lm_eval_row(1)], doc_to_text=doc_to_text))
        assert (answer.question, mark.exists()) == ("What is 1 + 1?", False)


def test_filters_that_rows_do_not_name_are_taken_in_turn(tmp_path):
    rows = [lm_eval_row(n, right, filter=None) for right in (False, True) for n in (1, 2)]
    path = write_lm_eval_log(tmp_path, rows, figures={"exact_match,strict": 0, "exact_match,loose": 1})
    assert [answer.score for answer in answers(path)] == [0, 0]
    assert [answer.score for answer in answers(path, "exact_match,loose")] == [1, 1]
    with pytest.raises(InputError, match="scorer takes exact_match/strict, exact_match/loose"):
        answers(path, "lose")


@pytest.mark.parametrize(("score", "gold"), [(1, "B"), (0, "A")])
def test_the_scores_tell_whether_a_target_is_an_index_or_a_choice(tmp_path, score, gold):
    responses = [["-9", "False"], ["-1", "False"]]
    choices = {"arguments": [["Q", " 1"], ["Q", " 5"]], "resps": [[one] for one in responses]}
    row = lm_eval_row(1, target="1", filtered_resps=responses, acc=score, **choices)
    [answer] = answers(write_lm_eval_log(tmp_path, [row], figures={"acc,none": score}, output_type="multiple_choice"))
    assert (answer.question, answer.answer, answer.gold) == ("What is 1 + 1?\n\n(A) 1\n(B) 5", "B", gold)


def test_a_table_reads_alike_in_every_format(tmp_path):
    rows = table_rows("m", [1, 0], input_tokens=1200, cost=0.25, reply="  two\n lines ")
    frame = pandas.DataFrame(rows)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    frame.to_json(tmp_path / "a.json", orient="records")
    frame.to_json(tmp_path / "a.jsonl.gz", orient="records", lines=True)
    typed = [{"Input Tokens": "1.200", "Cost": "$0,25", "Score": word} for word in ("TRUE", "false")]
    others = frame.drop(columns=["input_tokens", "cost", "score"]).to_dict("records")
    write_table(tmp_path / "a.csv", [row | cells for row, cells in zip(others, typed, strict=True)], ";")
    logs = read_logs([tmp_path], ReadingOptions(), tmp_path / "outputs")
    assert len(logs) == 5
    for log in logs:
        first, second = log.answers
        used = first.stages["answer"]
        assert (first.score, second.score, second.answer) == (1, 0, "3"), log.path
        assert (used.input_tokens, used.output_tokens, used.charge.dollars) == (1200, None, 0.25), log.path
        assert first.steps[0]["reply"].strip() == "two\n lines"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"score": "half"}, 'row 2 has "half" for score'),
        ({"score": "inf"}, 'row 2 has "inf" for score'),
        ({"cost": "1,234"}, 'row 2 has "1,234" for cost'),
        ({"cost": "-1"}, "an amount of dollars"),
        ({"input_tokens": "1.234"}, "a whole number"),
        ({"id": ""}, "row 2 has no id"),
        ({"model": ""}, "row 2 has no model"),
    ],
)
def test_a_cell_that_could_be_misread_is_refused(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        answers(write_table(tmp_path / "a.csv", [table_rows("m", [1])[0] | cells]))


def test_what_is_too_large_is_refused_before_it_is_read(tmp_path):
    for path in (write_inspect_log(tmp_path / "a.json", [sample(1)]), write_lm_eval_log(tmp_path, [lm_eval_row(1)])):
        with path.open("ab") as file:
            file.truncate(1001 * 2**20)
        with pytest.raises(InputError, match="larger than 1,000 MB"):
            answers(path)
    archive = zipfile.ZipFile(tmp_path / "a.eval", "w", zipfile.ZIP_ZSTANDARD)
    with archive, archive.open("header.json", "w") as member:
        for _ in range(201):
            member.write(bytes(2**20))
    with pytest.raises(InputError, match=r"header\.json in .* is larger than 200 MB"):
        answers(tmp_path / "a.eval")


def test_a_log_that_is_cut_anywhere_is_refused(tmp_path):
    draw = random.Random(0)
    paths = [write_inspect_log(tmp_path / name, [sample(1), sample(2)]) for name in ("a.eval", "a.json")]
    for path in [*paths, write_lm_eval_log(tmp_path, [lm_eval_row(1)])]:
        whole = path.read_bytes().strip()
        for size in draw.sample(range(40, len(whole)), 20):
            path.write_bytes(whole[:size])
            with pytest.raises(InputError, match=rf"{path.name} is (cut short or )?damaged"):
                answers(path)


def _with_one_value_changed(tree, draw):
    if not (isinstance(tree, dict | list) and tree and draw.random() < 0.85):
        return draw.choice([None, -1, 1e999, "", "x", "\ud83d", [], [[]], [None], {}, {"a": 1}, True])
    copy = tree.copy()
    key = draw.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
    copy[key] = _with_one_value_changed(tree[key], draw)
    return copy


def test_any_wrong_value_in_a_log_is_read_or_refused_with_a_message(tmp_path):
    draw = random.Random(0)
    samples = write_lm_eval_log(tmp_path, [lm_eval_row(1)])
    inspect = write_inspect_log(tmp_path / "a.json", [sample(1)])
    outcomes = set()
    for path, entry in ((inspect, inspect), (samples, samples), (next(tmp_path.glob("results*")), samples)):
        whole = path.read_text()
        for _ in range(200):
            path.write_text(json.dumps(_with_one_value_changed(json.loads(whole), draw)))
            try:
                outcomes.add(len(answers(entry)))
            except InputError:
                outcomes.add("refused")
        path.write_text(whole)
    assert outcomes == {1, "refused"}


def test_text_that_was_guarded_for_a_spreadsheet_comes_back_as_it_was():
    draw = random.Random(0)
    for _ in range(2000):
        text = "".join(draw.choices("'=+-@1.x \t", k=draw.randrange(5)))
        guarded = for_spreadsheet(text)
        assert (from_spreadsheet(guarded), guarded.lstrip().startswith(("=", "@"))) == (text, False)
