"""The file that .EXPORT has opened."""

from dataclasses import replace
from pathlib import Path

from tdsim.dataclass import dataclass
from tdsim.display.parts import Layout, Warning
from tdsim.engine.files.parcels import parcels
from tdsim.engine.files.records import RecordFormat
from tdsim.engine.result import Result
from tdsim.files import append, append_bytes
from tdsim.shell.bteq.report import Report


@dataclass(frozen=True)
class Export:
    path: Path
    records: RecordFormat | None = None  # for DATA and INDICDATA; None for a report
    row_limit: int | None = None  # of each answer, in place of RETLIMIT's
    column_limit: int | None = None

    def limited(self, layout: Layout) -> Layout:
        rows, columns = self.row_limit or layout.row_limit, self.column_limit or layout.column_limit
        return replace(layout, row_limit=rows, column_limit=columns)

    def add(self, result: Result, layout: Layout, ansi_dates: bool) -> list[Warning]:
        if self.records is None:
            report = Report(result, layout, to_file=True)
            append(self.path, (f"{line}\n" for line in report) if result.count else ())
            return report.warnings()
        shown = [(c.values, c.type) for n, c in enumerate(result.columns, 1) if layout.shows(n)]
        append_bytes(self.path, parcels(shown, self.records, ansi_dates) if shown else ())
        return []
