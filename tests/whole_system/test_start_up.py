"""What a plain `tdsim -c "SELECT 1"` loads. benchmarks/startup.py times it."""

import json
import subprocess
import sys

import pytest

from tdsim.syntax.parser import parse

PROGRAM = """
import json, sys
made = []  # where each piece of compiled code is from: a dataclass's methods are from "<string>"
sys.addaudithook(lambda event, args: event == "compile" and made.append(args[1]))
before = set(sys.modules)
import tdsim.shell.cli
sys.argv[1:] = ["-c", "SELECT 1"]
assert tdsim.shell.cli.main() == 0
files = [name for name in set(sys.modules) - before if hasattr(sys.modules[name], "__file__")]
print(json.dumps({"modules": files, "compiled": made.count("<string>")}))
"""
NOT_NEEDED = (
    "rich.markdown",
    "sqlite3",
    "tdsim.api.scripts",
    "tdsim.display.html",
    "tdsim.engine.persistence",
    "tdsim.engine.procedures",
    "tdsim.engine.utilities",
    "tdsim.sample",
    "tdsim.shell.bteq.commands",
    "tdsim.shell.commands",
    "tdsim.shell.grading",
    "tdsim.shell.utilities",
    "tdsim.workbench",
)


@pytest.fixture(scope="module")
def start():
    parse("BT")  # the very first start also makes the parser's tables
    return json.loads(subprocess.check_output([sys.executable, "-c", PROGRAM]).splitlines()[-1])


def test_only_four_libraries_are_loaded(start):
    packages = {name.partition(".")[0] for name in start["modules"] if not name.startswith("_")}
    theirs = {"attr", "typing_extensions"}  # which some versions of those four load
    libraries = packages - sys.stdlib_module_names - {"tdsim", *theirs}
    assert libraries == {"numpy", "platformdirs", "pyarrow", "rich"}


def test_features_are_loaded_when_they_are_used(start):
    assert [name for name in NOT_NEEDED if name in start["modules"]] == []
    assert sum(name.startswith("tdsim.") for name in start["modules"]) < 500


def test_dataclasses_that_are_not_used_are_not_compiled(start):
    assert 0 < start["compiled"] < 1000  # the standard @dataclass takes over 2,000
