"""What a load utility remembers while it works through a job script."""

from dataclasses import field

from tdsim.catalog.tables import Utility
from tdsim.dataclass import dataclass
from tdsim.engine.files.records import Field, RecordFormat
from tdsim.engine.utilities.acquisition import Layout
from tdsim.engine.utilities.fastload import FastLoad
from tdsim.engine.utilities.multiload import Target
from tdsim.engine.utilities.restart_log import RestartLog
from tdsim.engine.utilities.tasks import Dml, ErrorLimit, Import
from tdsim.insight.profiles import Effort
from tdsim.syntax import nodes as ast


@dataclass
class Label:
    """A .DML LABEL, with the statements that have followed it."""

    name: str
    number: int
    ignored: frozenset[str]
    is_upsert: bool
    statements: list[Dml] = field(default_factory=list)


@dataclass
class Task:
    """The commands since a .BEGIN, none of which is acted on until the .END."""

    line: int
    targets: list[Target] = field(default_factory=list)
    deletes: bool = False  # .BEGIN DELETE MLOAD
    limit: ErrorLimit = field(default_factory=ErrorLimit)
    layouts: dict[str, Layout] = field(default_factory=dict)  # by lower-case name, as labels are
    with_indicators: set[str] = field(default_factory=set)  # layouts
    labels: dict[str, Label] = field(default_factory=dict)
    imports: list[Import] = field(default_factory=list)
    # TPump's
    error_table: ast.ObjectName | None = None
    pack: int = 20
    appends: bool = False
    keeps_error_table: bool = False
    # FastExport's
    queries: list[str] = field(default_factory=list)
    export: tuple[str, RecordFormat] | None = None
    script: str | None = None  # MLSCRIPT: the file for a MultiLoad job that would load the export


@dataclass
class LoadJob:
    utility: Utility
    outside: tuple[str, str, bool]  # the user, database and mode to go back to
    ansi_dates: bool = False  # likewise
    return_code: int = 0
    effort: Effort = field(default_factory=Effort)
    files_run: int = 0
    # FastLoad's
    form: RecordFormat = field(default_factory=RecordFormat)
    fields: list[Field] = field(default_factory=list)
    null_if: dict[str, ast.Expression] = field(default_factory=dict)
    file: str | None = None
    error_limit: int = 1_000_000
    load: FastLoad | None = None
    # The others'
    variables: dict[str, str] = field(default_factory=dict)  # by upper-case name
    log_table: ast.ObjectName | None = None
    log: RestartLog | None = None  # from the first step on
    steps: int = 0  # tasks and SQL statements so far
    steps_done: int = 0  # by a job that stopped
    task: Task | None = None
