"""Lints for Oracle each statement that Gatherer issues in this process, on whichever database."""

import sys
from contextlib import contextmanager
from pathlib import Path

import alembic
import sqlalchemy
from sqlalchemy import Engine, event

import gatherer
from gatherer.store import statements
from tests import sent_statements
from tests.oracle.definitions import table_faults
from tests.oracle.lint import Faults, ValueRules, statement_faults

COUNTERPARTS = {
    "text index": "test_term_table_passes",
    "many rows": "test_many_rows_are_inserted_by_a_plain_statement",
    "transactions": "test_own_statements_have_oracles_form",
    "numbering": "test_own_statements_have_oracles_form",
    "whole tables": "test_own_statements_have_oracles_form",
}
"""For each name given to `not_for_oracle`, the test in test_counterparts.py of Oracle's way."""

_SQLALCHEMY, _ALEMBIC, _GATHERER = (
    f"{Path(module.__file__).parent}/" for module in (sqlalchemy, alembic, gatherer)
)
_REFLECTION = (f"{_SQLALCHEMY}dialects/", _ALEMBIC)
_PASS_ON = (statements.__file__, sent_statements.__file__)


class Watch:
    """Each statement is compiled once. Its values are checked every time."""

    def __init__(self, folder=_GATHERER):
        self.checked = {}
        self._folder = str(folder)
        self._found = {}
        event.listen(Engine, "before_cursor_execute", self._check)
        self._stop_listening = sent_statements.on_direct_statement(self._check_direct)

    def close(self):
        self._stop_listening()
        event.remove(Engine, "before_cursor_execute", self._check)

    @contextmanager
    def watching(self):
        """Gives a list, which at the end has a report for each statement at fault."""
        reports = []
        yield reports
        found, self._found = self._found, {}
        reports += [f"{place}: {fault}\n{sql[:1500]}" for (place, fault), sql in found.items()]

    def _check(self, connection, cursor, sql, parameters, context, many):
        marked = context.execution_options.get("oracle_counterpart")
        rows = getattr(context, "compiled_parameters", ())
        self._lint(context.compiled, marked, sql, rows, context._expanded_parameters.values())

    def _check_direct(self, compiled, values):
        marked = compiled.statement.get_execution_options().get("oracle_counterpart")
        named = {f"v{at}": value for at, value in enumerate(values)}
        self._lint(compiled, marked, None, [named], [v for v in values if isinstance(v, list)])

    def _lint(self, compiled, marked, sql, rows, lists):
        place = self._place()
        if place is None:
            return
        key = marked or getattr(compiled, "string", sql)
        if key not in self.checked:
            self.checked[key] = _linted(compiled, marked)
        faults, rules = self.checked[key]
        if rules:
            faults = [*faults, *rules.faults(rows, lists)]
        for fault in faults:
            self._found[place, fault] = key

    def _place(self):
        """The line that issued the statement, unless it is a test's or a library's own."""
        frame = sys._getframe(3)
        while (file := frame.f_code.co_filename).startswith((_SQLALCHEMY, "<", *_PASS_ON)):
            if file.startswith(_REFLECTION):
                return None
            frame = frame.f_back
        return f"{file}:{frame.f_lineno}" if file.startswith(self._folder) else None


def _linted(compiled, marked):
    faults, rules = Faults(), None
    if marked:
        faults.counterparts.add(marked)
    elif compiled is None:
        faults.append("SQL text cannot be checked; build the statement, or mark it")
    elif isinstance(compiled.statement, sqlalchemy.schema.CreateTable):
        faults += table_faults(compiled.statement.element)
    elif not isinstance(compiled.statement, sqlalchemy.schema.ExecutableDDLElement):
        faults = statement_faults(compiled.statement, compiled.column_keys)
        rules = ValueRules(compiled)
    unknown = faults.counterparts - COUNTERPARTS.keys()
    return [*faults, *(f'no test covers the counterpart "{name}"' for name in unknown)], rules
