"""What BTEQ remembers about a job: the status values that .IF tests, and the next import."""

from dataclasses import field

from tdsim import errors
from tdsim.dataclass import dataclass
from tdsim.engine.result import Activity, Result
from tdsim.executor.profile import MergeCounts
from tdsim.shell.bteq.imports import Import
from tdsim.shell.splitter import Piece

WARNING, USER_ERROR, SEVERE = 4, 8, 12

_DEFAULT_SEVERITIES = {
    **dict.fromkeys((2580, 2667, 3534, 3666, 3737, 3747, 3803, 3804, 3805), WARNING),
    errors.BUG.code: SEVERE,
}
_WARNING_CODES = {"Warning: SAMPLE asked": 7473, "Warning: SAMPLE gave": 7474}  # by how notes start
_NO_MERGE = MergeCounts(0, 0, 0)


@dataclass(frozen=True)
class Repeat:
    times: int | None = 1  # None: until the import runs out
    pack: int | None = None  # None: as .PACK said
    records: int | None = None


@dataclass
class Job:
    last_request: Piece | None = None
    error_code: int = 0  # of the last request
    warning_code: int = 0
    activity_count: int = 0
    merged: MergeCounts = _NO_MERGE
    error_level: int = 0  # the worst severity that a request has met
    worst_failure: int = 0  # the same, with the commands that failed
    severities: dict[int, int] = field(default_factory=_DEFAULT_SEVERITIES.copy)
    unknown_severity: int = USER_ERROR
    max_error: int | None = None
    past_max_error: bool = False
    source: Import | None = None
    repeat: Repeat = field(default_factory=Repeat)  # for the next request only
    pack: int = 1
    repeat_stop: bool = False
    record_settings: frozenset[str] = frozenset()  # in force, which would change binary records
    has_begun: bool = False  # the script has logged on, or sent a request
    ansi_mode: bool | None = None  # for the next logon, if .SET SESSION TRANSACTION has said

    @property
    def status_values(self) -> dict[str, int]:
        return {
            "ERRORCODE": self.error_code,
            "ERRORLEVEL": self.error_level,
            "ACTIVITYCOUNT": self.activity_count,
            "WARNINGCODE": self.warning_code,
            "INSERTCOUNT": self.merged.inserted,
            "UPDATECOUNT": self.merged.updated,
            "DELETECOUNT": self.merged.deleted,
            "BTEQRETURNCODE": self.worst_failure,
        }

    def take_session_state(self, other: "Job") -> None:
        """Each session has its own last request, import and mode. The rest is the job's."""
        self.last_request, self.source, self.repeat = other.last_request, other.source, other.repeat
        self.error_code, self.warning_code = other.error_code, other.warning_code
        self.activity_count, self.merged = other.activity_count, other.merged
        self.has_begun, self.ansi_mode = other.has_begun, other.ansi_mode

    def take_failures(self, other: "Job") -> None:
        self.error_level = max(self.error_level, other.error_level)
        self.worst_failure = max(self.worst_failure, other.worst_failure)
        self.past_max_error |= other.past_max_error

    def severity(self, error: errors.Error) -> int:
        return self.severities.get(error.code, self.unknown_severity)

    def reset_status(self) -> None:
        self.error_code, self.warning_code, self.activity_count, self.merged = 0, 0, 0, _NO_MERGE

    def succeeded(self, result: Result) -> None:
        self.reset_status()
        self.activity_count, note = result.count, result.note or ""
        self.warning_code = next((n for s, n in _WARNING_CODES.items() if note.startswith(s)), 0)
        if result.activity is Activity.MERGE and result.counts:
            self.merged = result.counts

    def failed(self, error: errors.Error, *, expected: bool = False) -> None:
        self.reset_status()
        self.error_code = error.code
        if expected:
            return
        self.error_level = max(self.error_level, self.severity(error))
        self.past_max_error = self.max_error is not None and self.severity(error) > self.max_error
