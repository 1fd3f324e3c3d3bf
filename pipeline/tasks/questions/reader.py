"""Makes an instance of each row of a table.

The steps are in other files: `roles` finds what each column holds, `drafts` takes the parts out of each row, and
`golds` and `choices` read the answers. This file puts them together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from thinkrun.modules import Problem

from ...errors import InputError
from ...records import Instance
from ...text import MAX_QUESTION_CHARACTERS
from ..images import images_in
from ..tables.rows import Row, as_text
from .attachments import Attachments, columns_naming_tables
from .choices import Choice, ChoiceFormat, find_choices
from .drafts import Draft, Drafter
from .golds import Golds
from .options import options_from_wrong
from .passages import as_passage
from .reading import Reading
from .roles import find_roles, without_false_options
from .splits import Split, require_splits
from .table import Table
from .tags import find_tag_columns, find_unstored_tags
from .template import Template
from .unsent import question_candidates, unsent_columns

# An answer's cell is a worked solution if it is longer than its gold by more than this.
_MAX_GOLD_DECORATION = 10


@dataclass(frozen=True)
class Question:
    """An instance, with what else is needed to use it as a worked example.

    Attributes:
        instance: The instance.
        row: The row that it was made of.
        parts: Its question, passages and options, however they are put together.
        solution: Its worked solution, or empty.
        program: A program that solves it, or empty.
    """

    instance: Instance
    row: Row
    parts: list[str]
    solution: str = ""
    program: str = ""


class Reader:
    """Makes a question of each row of a table.

    Args:
        table: The rows of the main data. They alone decide the columns' roles.
        reading: The user's settings.
        files: Each row's file, by the row's place.
        calibration_rows: The rows of a file of calibration questions.
    """

    def __init__(
        self, table: Table, reading: Reading, files: dict[str, Path], calibration_rows: Sequence[Row] = ()
    ) -> None:
        self._reading = reading
        self._files = files
        self._calibration_places = {row.place for row in calibration_rows}
        self.table = Table(table.name, [*table.rows, *calibration_rows])
        self.roles = without_false_options(find_roles(table, reading, files), self.table, reading)
        self._splits: dict[str, Split] = {}
        if self.roles.split and not calibration_rows:
            self._splits = require_splits(table, self.roles.split)
        self._template = Template(reading.template, table, self.roles) if reading.template else None
        self._tag_columns = find_tag_columns(self.table, self.roles, reading)
        self._unstored_tags = find_unstored_tags(self.table, self._tag_columns, reading)
        self._attachments = Attachments(self.roles.files, reading.files_for_all, files)
        self._drafter = Drafter(self.table, calibration_rows, self.roles, reading, self._tag_columns, files)

    def questions(self) -> list[Question]:
        """Returns the question of each usable row, in order."""
        drafts = self._drafter.drafts()
        golds = Golds([draft.gold for draft in drafts], self.roles, self._reading)
        choices = find_choices(drafts, golds, self._reading)
        questions = []
        for draft in drafts:
            if draft.options:
                instance = self._choice_instance(draft, choices[draft.row.place])
            else:
                instance = self._open_instance(draft, golds)
                if self.roles.wrong:
                    options = options_from_wrong(draft.row, instance.gold, self.roles.wrong)
                    instance = self._choice_instance(draft, Choice(options, [0], ChoiceFormat.ONE))
            questions.append(self._question(draft, instance))
        return questions

    def unsent(self, questions: Sequence[Question]) -> list[str]:
        """Returns the columns that look like a part of the question, but that the model is not shown."""
        # A column that the user has named as a tag is known not to be sent.
        spare_columns = list(self._tag_columns) if self._reading.tags is None else []
        candidates = question_candidates(self.table, self.roles, spare_columns, self._template)
        prompts = [(question.row, question.instance.problem.question) for question in questions]
        return unsent_columns(candidates, prompts, self.table.header, self.roles.answer)

    def unsent_files(self) -> list[str]:
        """Returns the spare columns that name data files, unless the user has said which columns do."""
        if self._reading.columns.files is not None or self._reading.tags is not None:
            return []
        return columns_naming_tables(self.table, self._tag_columns.values(), self._files)

    def _open_instance(self, draft: Draft, golds: Golds) -> Instance:
        gold, *alternatives = golds.accepted(draft.row, draft.gold, draft.stem)
        instance = self._instance(draft, self._text(draft), gold)
        return replace(instance, alternatives=tuple(alternatives))

    def _choice_instance(self, draft: Draft, choice: Choice) -> Instance:
        """Returns the instance of a question with options, which are listed below it and perhaps shuffled."""
        options = choice.options
        text_alone = self._text(draft)
        if not self.roles.wrong and options.are_listed_in(text_alone):
            return self._instance_with_own_list(draft, choice, text_alone)

        seed = self._reading.shuffle_seed
        if self.roles.wrong:
            # These are always shuffled, or the right one would always be first.
            order = options.shuffled_order(seed or 0, draft.stem)
        else:
            order = options.shown_order(seed, draft.stem)
        gold, *alternatives = choice.golds(order)
        instance = self._instance(draft, self._text(draft, options.listed(order)), gold, choice.answer_format.value)
        # The group is that of the unshuffled question, so that no shuffle moves a question to another split.
        unshuffled_text = self._text(draft, options.listed(options.original_order()))
        group = replace(instance.problem, text=unshuffled_text).key
        return replace(instance, alternatives=tuple(alternatives), group=group)

    def _instance_with_own_list(self, draft: Draft, choice: Choice, text: str) -> Instance:
        """Returns the instance of a question that lists its own options, which is sent as it stands."""
        if self._reading.shuffle_seed is not None:
            raise InputError(f"{draft.row.place} lists its options within the question. Leave out dataset.shuffle.")
        gold, *alternatives = choice.golds(choice.options.original_order())
        default_format = "" if choice.answer_format is ChoiceFormat.ONE else choice.answer_format.value
        instance = self._instance(draft, text, gold, default_format)
        return replace(instance, alternatives=tuple(alternatives))

    def _text(self, draft: Draft, listed_options: str = "") -> str:
        """Puts the question together: by the template, or else as passages, question and options."""
        if self._template is None:
            passages = [passage for passage in draft.passages if passage not in draft.stem]
            return _paragraphs(*passages, draft.stem, listed_options)
        parts = {"question": draft.stem, "context": _paragraphs(*draft.passages), "options": listed_options}
        text = self._template.fill(draft.row, parts)
        if "options" in self._template.parts:
            return text
        return _paragraphs(text, listed_options)

    def _instance(self, draft: Draft, text: str, gold: str, default_format: str = "") -> Instance:
        row = draft.row
        if len(text) > MAX_QUESTION_CHARACTERS:
            raise InputError(f"{row.place} has a question of over {MAX_QUESTION_CHARACTERS:,} characters. Shorten it.")
        images: tuple[str, ...] = ()
        if self.roles.image:
            images = images_in(row.value(self.roles.image), self._files[row.place].parent, row.place)
        problem = Problem(text, self._answer_format(draft, default_format), images, files=self._attachments.of(row))
        return Instance(draft.id, problem, gold, self._tags(row), split=self._split(row), unstored=self._unstored_tags)

    def _answer_format(self, draft: Draft, default_format: str) -> str:
        answer_format = self._reading.answer_format or draft.row.text(self.roles.answer_format) or default_format
        unit = "" if draft.options else draft.row.text(self.roles.unit)
        if unit:
            return f"{answer_format or 'a value'} in {unit}"
        return answer_format

    def _tags(self, row: Row) -> dict[str, str]:
        tags = {}
        for tag, column in self._tag_columns.items():
            if value := row.text(column):
                tags[tag] = value
        return tags

    def _split(self, row: Row) -> Split | None:
        """Returns the split that the data gives the row, or None if the hash is to decide."""
        if self._calibration_places:
            return "calibration" if row.place in self._calibration_places else "test"
        return self._splits.get(row.text(self.roles.split).casefold())

    def _question(self, draft: Draft, instance: Instance) -> Question:
        parts = [draft.stem or instance.problem.text, *draft.passages]
        if draft.options:
            parts += draft.options.texts
        parts = [part for part in parts if part]
        # A solution speaks of options by their letters, so it is of no use once they have moved.
        is_shuffled = draft.options is not None and self._reading.shuffle_seed is not None
        if self.roles.wrong or is_shuffled:
            return Question(instance, draft.row, parts)
        return Question(instance, draft.row, parts, self._solution(draft, instance), draft.row.text(self.roles.program))

    def _solution(self, draft: Draft, instance: Instance) -> str:
        """Returns the solution's cell; failing that, the answer's cell if the gold was only a part of it."""
        if solution := as_passage(draft.row.value(self.roles.solution)):
            return solution
        if isinstance(draft.gold, str) and len(draft.gold) > len(instance.gold) + _MAX_GOLD_DECORATION:
            return as_text(draft.gold)
        return ""


def _paragraphs(*parts: str) -> str:
    """Joins the parts that are not empty with blank lines."""
    return "\n\n".join(filter(None, parts))
