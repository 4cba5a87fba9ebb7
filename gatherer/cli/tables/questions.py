"""Prints the questions about ambiguous columns, and checks `--answer`."""

from collections.abc import Sequence

import click

from gatherer.cli.terminal import warn
from mapper.questions import Answers, Question
from mapper.tables.columns.conventions import possible_answers
from mapper.tables.model import Tables


class QuestionPrinter:
    """Prints each question once, and checks the answers that were given."""

    def __init__(self, answers: Answers) -> None:
        self._answers, self._unused = answers, set(answers)
        self._asked: set[str] = set()
        for key, value in answers.items():
            if not (possible := possible_answers(key)):
                cause = f'"{key}" is not the key of a question about a table. Run the command '
                raise click.BadParameter(f"{cause}without it to see them.", param_hint="--answer")
            self._check(key, value, possible)

    def check(self, found: Tables) -> None:
        for column in (column for table in found.tables for column in table.columns):
            if column.context:
                prefix = f"{column.context.subject}:"
                self._unused -= {key for key in self._unused if key.startswith(prefix)}
            if (question := column.question) and (value := self._answers.get(question.key)):
                self._check(question.key, value, [choice.value for choice in question.choices])

    def ask(self, questions: list[Question]) -> None:
        for question in questions:
            if question.key not in self._asked:
                self._asked.add(question.key)
                click.echo(question.describe("--answer"), err=True)

    def report_unused(self) -> None:
        for key in sorted(self._unused):
            warn(f"--answer {key} was not used, as no column has that key.")

    def _check(self, key: str, value: str, possible: Sequence[str]) -> None:
        if value not in possible:
            cause = f'"{value}" is no answer to {key}. Give {" or ".join(possible)}.'
            raise click.BadParameter(cause, param_hint="--answer")
