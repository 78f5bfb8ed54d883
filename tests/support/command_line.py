"""Calls the command in this process, as a user would from a folder of their own."""

import io
import sys
from dataclasses import dataclass

import pytest

from tdsim.shell.cli import main


class Terminal(io.StringIO):
    def isatty(self):
        return True


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture(name="run")
def run_fixture(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*arguments, stdin=b"", stream=io.StringIO):
        out, err = stream(), stream()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            patch.setattr(sys, "stdout", out)
            patch.setattr(sys, "stderr", err)
            exit_status = main(arguments)
        return Run(exit_status, out.getvalue(), err.getvalue())

    return run
