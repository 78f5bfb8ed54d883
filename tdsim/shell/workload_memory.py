"""What the shell remembers of the workloads that it has totalled."""

import os
from dataclasses import field
from typing import TYPE_CHECKING, TypeAlias

from tdsim.dataclass import dataclass
from tdsim.display.figures import ReportFigure
from tdsim.engine.snapshot import Snapshot
from tdsim.insight.workloads import Workload

if TYPE_CHECKING:  # slow to load
    from tdsim.insight.advisor.advice import Advice

FILES_KEPT = 5
_Run: TypeAlias = tuple[Workload, Snapshot]


@dataclass
class WorkloadMemory:
    # The title and figures of a ledger or advice, for .save, until there is a later answer.
    report: tuple[str, tuple[ReportFigure, ...]] | None = None
    advice: "Advice | None" = None  # for .advise apply
    _runs: dict[str, list[_Run]] = field(default_factory=dict)  # each file's last two designs

    def note(self, workload: Workload, state: Snapshot) -> _Run | None:
        """Gives the file's last run under another design or text, or else simply its last."""
        key = os.path.realpath(workload.name)
        runs = self._runs.pop(key, [])
        others = [
            (text, old)
            for text, old in runs
            if text != workload
            or old.catalog is not state.catalog
            or old.storage.amp_count != state.storage.amp_count
        ]
        self._runs[key] = [*others[-1:], (workload, state)]
        self._runs = dict(list(self._runs.items())[-FILES_KEPT:])
        return (others or runs)[-1] if runs else None
