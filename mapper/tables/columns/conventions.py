"""Decides a column's decimal mark or date order, or makes a question. It never guesses.

A *convention* is `.` or `,` for numbers, and `dmy`, `mdy` or `ymd` for dates.
"""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mapper.questions import Answers, PossibleAnswer, Question
from mapper.tables.columns.evidence import ColumnEvidence
from mapper.tables.columns.readers import ColumnReader
from mapper.tables.columns.types import ColumnType
from mapper.tables.columns.value_evidence import NumberEvidence

ORDER_WORDS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}
MARK_WORDS = {"point": ".", "comma": ","}

_MARK_NAMES = {".": "point", ",": "comma"}
_ROLES = ("decimal", "thousands")
_TOPICS = {"point": _ROLES, "comma": _ROLES, "dates": tuple(ORDER_WORDS)}
_YEAR = re.compile(r"_(?:19|20)\d\d(?!\d)")


class Precedent(NamedTuple):
    """The convention that was proven for a column in an earlier version of its table."""

    convention: str
    style: str
    level: int
    """The size of the numbers, or the latest date."""
    answers: str
    """The answers in force at that time. The precedent overrules them."""


class ConventionDecision(NamedTuple):
    """The convention chosen for a column."""

    convention: str | None
    """None if the column needs none, or if nothing settles it."""
    is_proven: bool = False
    """Whether values prove it, as opposed to an answer or a language."""


def question_subject(table: str, column: str) -> str:
    """The prefix of a column's question keys. Columns that differ by a year share one."""
    return f"table:{table}.{_YEAR.sub('', column)}"


def possible_answers(key: str) -> tuple[str, ...]:
    """The answers that a question key accepts. Empty if the key is not a table's."""
    return _TOPICS.get(key.rpartition(":")[2], ()) if key.startswith("table:") else ()


@dataclass(frozen=True)
class ColumnContext:
    """The evidence, options and answers that decide how one column is read."""

    evidence: ColumnEvidence
    subject: str = ""
    answers: Answers = field(default_factory=dict)
    stated: tuple[str | None, ...] = ()
    """The conventions named by the header and the user's options, strongest first."""
    nearby: str | None = None
    """The convention that the other columns of the table, or else the document, agree on."""
    expected: str | None = None
    """The convention that the language implies."""
    language: str | None = None
    """For the names of months."""
    lossless: bool = False
    is_code: bool = False
    """Whether the column's name says that its digits are no quantity, so that it is text."""

    def decide(self, precedent: Precedent | None = None) -> ConventionDecision:
        """Decide by current values, then the newer of precedent and answer, then language."""
        values = self.evidence.values
        choices = values.choices
        if not choices:
            return ConventionDecision(values.proven, is_proven=bool(values.proven))
        if stated := next((each for each in self.stated if each in choices), None):
            return ConventionDecision(stated, is_proven=True)
        nearby = self.nearby if self.nearby in choices else None
        answered = self._options().get(self.answers.get(self.key, ""))
        if precedent is None or precedent.convention not in choices:
            found = nearby or answered or self.expected
            is_proven = bool(nearby) or (found is not None and found == values.proven)
            return ConventionDecision(found, is_proven)
        before = precedent.convention
        applies = precedent.style == values.style and values.continues(before, precedent.level)
        if nearby and (nearby == before or not applies):
            return ConventionDecision(nearby, is_proven=True)
        if applies and not nearby and (not answered or precedent.answers == self._answer_text()):
            return ConventionDecision(before, is_proven=True)
        return ConventionDecision(answered or (values.proven and self.expected))

    def precedent(self, convention: str) -> Precedent:
        values = self.evidence.values
        return Precedent(convention, values.style, values.level(convention), self._answer_text())

    def reader(self, convention: str | None) -> ColumnReader:
        """The column's reader. It reads text if a convention is needed and none is given."""
        if self.is_code:
            return ColumnReader()
        return self.evidence.reader(convention, self.language, lossless=self.lossless)

    def partial_reader(self, convention: str | None, unit: str | None = None) -> ColumnReader:
        return self.evidence.partial_reader(convention, self.language, unit)

    @property
    def pending_type(self) -> ColumnType | None:
        types = (self.reader(each).type for each in self.evidence.values.choices)
        return next((each for each in types if each is not ColumnType.TEXT), None)

    def why_text(self) -> str | None:
        """Why a column that a page would show as numbers is text, where nothing may be lost."""
        evidence, convention = self.evidence, self.decide().convention
        if not (self.lossless and isinstance(evidence.values, NumberEvidence)):
            return None
        lenient = replace(self, lossless=False).reader(convention)
        if lenient.type is ColumnType.TEXT or self.reader(convention).type is not ColumnType.TEXT:
            return None
        if others := evidence.filled - evidence.readable_count(convention):
            are = "is not a number" if others == 1 else "are not numbers"
            return f"{others:,} of its {evidence.filled:,} values {are}"
        if lenient.unit:
            return f"its numbers have the unit {lenient.unit}"
        return "its numbers have groups of digits, signs or notes"

    @property
    def key(self) -> str:
        """The question's key. It names the mark: an answer for `1.234` is none for `1,234`."""
        return f"{self.subject}:{_MARK_NAMES.get(self._mark(), 'dates')}"

    def question(self, table: str, column: str) -> Question:
        samples, options = tuple(self.evidence.values.samples), self._options()
        if mark := _MARK_NAMES.get(self._mark()):
            prompt = f"Is the {mark} a decimal mark, or does it group thousands"
            labels = {"decimal": "A decimal mark", "thousands": "It groups thousands"}
        else:
            prompt = "In which order are the dates written"
            labels = {word: word.replace("-", " ").capitalize() for word in options}
        choices = []
        for word, convention in options.items():
            reader = self.partial_reader(convention)
            readings = tuple(
                t if (value := reader.value(t)) is None else str(value) for t in samples
            )
            choices.append(PossibleAnswer(word, labels[word], readings))
        text = f'{prompt} in the column "{column}" of the table "{table}"?'
        return Question(self.key, text, samples, tuple(choices))

    def renamed(self, subject: str, answers: Answers) -> "ColumnContext":
        return replace(self, subject=subject, answers=answers)

    def _mark(self) -> str:
        if isinstance(values := self.evidence.values, NumberEvidence):
            return max(values.ambiguous_marks, default=".")
        return ""

    def _options(self) -> dict[str, str]:
        """The convention that each possible answer stands for."""
        if mark := self._mark():
            return {"decimal": mark, "thousands": ".,".replace(mark, "")}
        choices = self.evidence.values.choices
        return {word: order for word, order in ORDER_WORDS.items() if order in choices}

    def _answer_text(self) -> str:
        return ",".join(self.answers.get(f"{self.subject}:{topic}", "") for topic in _TOPICS)
