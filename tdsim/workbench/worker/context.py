"""What dot commands may do from a browser. In a class, above all, which files they may reach."""

from functools import cache
from pathlib import Path

from tdsim import errors, sample
from tdsim.dataclass import dataclass
from tdsim.display.parts import Answer, Note, Plan
from tdsim.engine.result import Result
from tdsim.engine.session import Session
from tdsim.engine.snapshot import Snapshot
from tdsim.shell import files, registry
from tdsim.shell.commands.general import sample_loaded
from tdsim.shell.context import Context
from tdsim.shell.registry import Handler, Parts
from tdsim.workbench.messages import Setup

_ONLY_UPLOADS = "in a class, only the files that you have uploaded can be read"


def file_in(folder: Path, name: str) -> Path | None:
    """The name is compared with those that are there, and never made into a path."""
    return next((path for path in folder.iterdir() if path.name == name and path.is_file()), None)


def path_for(setup: Setup, name: str) -> Path:
    if uploaded := file_in(setup.uploads, name):
        return uploaded
    if setup.is_confined:
        raise errors.FILE_PROBLEM("read", name, _ONLY_UPLOADS, hint="Use Load a file.")
    return files.path(name)


@dataclass
class WebContext(Context):
    keeps_to_uploads: bool = False
    lesson_path: Path | None = None  # a lesson's own statements may read the files beside it

    def find(self, name: str) -> Path:
        if not self.keeps_to_uploads:
            return super().find(name)
        source, folder = self.agenda.current.source, self.lesson_path and self.lesson_path.parent
        if source and Path(source).parent == folder and (beside := file_in(folder, name)):
            return beside
        return self.front.path(name)

    def earns_mark(self, source: str) -> bool:
        """Not those of a file that the learner runs, who could have written it."""
        return Path(source) == self.lesson_path

    def to_write(self, name: str) -> Path:
        if self.keeps_to_uploads:
            hint = "An answer can be downloaded by the links under it."
            raise errors.FILE_PROBLEM("write", name, "in a class, no file is written", hint=hint)
        return super().to_write(name)

    def on_screen(self, result: Result, seconds: float = 0) -> Answer:
        """The prompt shows only the first rows, but a grid can scroll through them all."""
        return (Plan if result.explanation else Answer)(result, self.layout, seconds)


def usual(name: str, context: Context, argument: str) -> Parts:
    """What a command does where it is not overridden."""
    command = registry.find(name)
    assert command is not None
    yield from command.handler(context, argument) or ()


def overrides(setup: Setup) -> dict[str, Handler]:
    chosen = {"edit": _saying("Edit it in the editor. History has the earlier statements.")}
    chosen["mode"] = _saying("The workbench shows tables. Each can be downloaded as CSV or JSON.")
    chosen["demo"] = _demo
    if setup.is_confined:
        chosen["submit"] = _saying("In a class there is nothing to hand in: each check is marked.")
        chosen["restore"] = _refusing("In a class, no backup can be restored.")
    if setup.is_student:
        chosen["solution"] = _refusing("In a class, the solutions are the teacher's. Try .hint.")
    return chosen


@cache
def built_sample(amp_count: int) -> Snapshot:
    """Made once, since it cannot change. A whole class loads it in the same second of a lesson."""
    session = Session(amp_count)
    sample.load(session)
    return session.current


def _demo(context: Context, argument: str) -> Parts:
    session, system = context.session, context.session.system
    if not system.is_new or system.today or system.transactions:
        yield from usual("demo", context, argument)
        return
    session.commit_state(built_sample(session.amp_count))
    yield from sample_loaded(context)


def _saying(text: str) -> Handler:
    return lambda context, argument: iter([Note(text)])


def _refusing(text: str) -> Handler:
    def refuse(context: Context, argument: str) -> None:
        raise errors.MISUSE(text)

    return refuse
