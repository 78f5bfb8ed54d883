"""Runs dot commands on a copy of the sample database."""

import io
from functools import cache

import pytest

from tdsim import sample
from tdsim.display.figures import Code
from tdsim.display.parts import Picture, Statement
from tdsim.engine.session import Session
from tdsim.shell.context import Context
from tdsim.shell.frontends import TextStreams
from tdsim.shell.loop import Script, Shell


@cache
def demo(amps):
    session = Session(amps)
    sample.load(session)
    return session


def ask(session, sql):
    return list(session.scratch().execute(sql)[0].rows())


def too_wide(printed, parts):
    """Only SQL that is shown exactly as it was written may overrun 80 columns."""
    figures = [figure for part in parts if isinstance(part, Picture) for figure in part.figures]
    written = [part.echo for part in parts if isinstance(part, Statement)]
    written += [each.sql for each in figures if isinstance(each, Code) and not each.wraps]
    allowed = {line.strip() for sql in written for line in sql.splitlines()}
    return [line for line in printed.splitlines() if len(line) > 80 and line.strip() not in allowed]


@pytest.fixture(name="shell")
def shell_fixture(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def shell(*scripts, amps=8, session=None, fails=False):
        """What the last script printed, or its failure."""
        out, err = io.StringIO(), io.StringIO()
        streams, parts = TextStreams(out, err), []
        streams.receive = parts.append
        context = Context(session or demo(amps).scratch(), streams)
        for script in scripts:
            start = out.tell()
            Shell(context).run(Script("test", script))
        assert bool(context.failures) == fails, err.getvalue()
        printed = out.getvalue()[start:]
        if not fails and script.startswith("."):
            assert too_wide(printed, parts) == []
        return err.getvalue() if fails else printed

    return shell
