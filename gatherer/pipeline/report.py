"""Assembles a run's report from those of its steps."""

import time
from typing import Protocol, TypeVar

from gatherer.store.run_reports import RunReport
from mapper.products.path_names import with_own_names
from mapper.products.version import REWRITER_VERSION


class _HasReport(Protocol):
    @property
    def report(self) -> RunReport: ...


_Result = TypeVar("_Result", bound=RunReport | _HasReport)


class ReportBuilder:
    """The reports of the steps so far, so that a run has one wherever it ends.

    They are read only by `build`. So a long step that fills its report as it goes can be added
    before it starts, and what it has found survives a failure.
    """

    def __init__(self) -> None:
        self._parts = [RunReport(rewriter_version=REWRITER_VERSION)]
        self._start = time.monotonic()

    def log_step(self, action: str) -> None:
        self.add(RunReport(log=[(round(time.monotonic() - self._start, 2), action)]))

    def add(self, result: _Result) -> _Result:
        """Include a step's report, and pass its result through."""
        self._parts.append(result if isinstance(result, RunReport) else result.report)
        return result

    def build(self) -> RunReport:
        """Lists are joined in order. Any other field comes from the last step that set it."""
        whole, defaults = RunReport(), vars(RunReport())
        for part in self._parts:
            for name, value in vars(part).items():
                if isinstance(value, list):
                    getattr(whole, name).extend(value)
                elif value != defaults[name]:
                    setattr(whole, name, value)
        for lines in (whole.warnings, whole.notes, whole.schema_changes, whole.violations):
            lines[:] = map(with_own_names, lines)
        return whole
