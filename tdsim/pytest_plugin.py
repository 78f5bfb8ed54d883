"""Fixtures for other projects' tests. pytest loads this wherever tdsim is installed."""

import importlib.util
import sys
from collections.abc import Iterator
from types import ModuleType

import pytest

from tdsim import teradatasql
from tdsim.api.dbapi import Connection, connect
from tdsim.api.driver import connections

_DRIVER = "teradatasql"
_LONGEST_WAIT = 10  # seconds for a lock; or a test would hang on a transaction left open


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    """The code under test imports the driver before any fixture runs, installed or not."""
    if _DRIVER not in sys.modules and importlib.util.find_spec(_DRIVER) is None:
        sys.modules[_DRIVER] = teradatasql


@pytest.fixture(scope="session")
def tdsim_template() -> Connection:
    """What each test's system starts with. Override it, to build a schema once."""
    return connect()


@pytest.fixture
def tdsim_db(tdsim_template: Connection, monkeypatch: pytest.MonkeyPatch) -> Iterator[Connection]:
    """A connection to a fresh system, which is also where `teradatasql` connects to any host."""
    with tdsim_template.copy() as connection:
        system = connection._open_session().system
        system.longest_wait = _LONGEST_WAIT
        monkeypatch.setattr(connections, "system_at", lambda host: system)
        if (real := sys.modules.get(_DRIVER, teradatasql)) is not teradatasql:
            _replace_everywhere(real, monkeypatch)
        monkeypatch.setitem(sys.modules, _DRIVER, teradatasql)
        yield connection


def _replace_everywhere(real: ModuleType, monkeypatch: pytest.MonkeyPatch) -> None:
    """After `from teradatasql import connect`, a module has its own name for the real one."""
    ours = {
        id(theirs): getattr(teradatasql, name)
        for name in teradatasql.__all__
        if getattr(theirs := getattr(real, name, None), "__module__", "").startswith(_DRIVER)
    }
    for module in list(sys.modules.values()):
        for name, value in list(vars(module).items()) if isinstance(module, ModuleType) else ():
            if id(value) in ours:
                monkeypatch.setattr(module, name, ours[id(value)])
