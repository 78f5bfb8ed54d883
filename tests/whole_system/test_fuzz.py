"""A short, seeded run of fuzz.py: each input gives a result or a numbered error."""

import pytest
from fuzz import EVERY_OBJECT, Fuzzer, statements

from tdsim.engine import preparation


@pytest.fixture
def fuzzer(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Fuzzer(seed=1)


@pytest.mark.parametrize(
    ("kind", "count"),
    [
        ("parser", 2000),
        ("splitter", 300),
        ("formats", 100),
        ("expressions", 200),
        ("dot_commands", 25),
    ],
)
def test_bad_input_gives_no_internal_error(fuzzer, kind, count):
    getattr(fuzzer, kind)(count)
    assert not fuzzer.faults
    assert fuzzer.outcomes[0] > count / 20  # or it would be testing the syntax errors alone


def test_mutated_statements_give_no_internal_error(fuzzer):
    fuzzer.script(statements(EVERY_OBJECT), 2)
    assert not fuzzer.faults


@pytest.mark.parametrize("kind", ["expressions", "formats"])
def test_the_fuzzer_notices_a_bug(fuzzer, monkeypatch, kind):
    monkeypatch.setattr(preparation, "bind_query", None)
    getattr(fuzzer, kind)(10)
    assert "TypeError" in str(fuzzer.faults)
