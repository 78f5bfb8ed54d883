"""Each input that fuzz.py makes gives a result or a numbered error.

The usual run is short and seeded. TDSIM_FUZZ_SECONDS=100 gives that long to each kind of input,
with a new seed, unless TDSIM_FUZZ_SEED gives one. pytest's -s shows the faults as they are found.
"""

import os
import random
import time

import pytest
from fuzz import PATIENCE, Fuzzer
from served import Server

from tdsim.engine import preparation

SECONDS = float(os.environ.get("TDSIM_FUZZ_SECONDS", 0))
SEED = int(os.environ.get("TDSIM_FUZZ_SEED", random.randrange(10**6) if SECONDS else 1))
COUNTS = {
    "parser": 500,
    "splitter": 200,
    "formats": 60,
    "expressions": 80,
    "dot_commands": 15,
    "statements": 1,  # for each of a script's
    "procedures": 50,
    "load_jobs": 20,
    "escapes": 100,
    **({"statements_of_tests": 5} if SECONDS else {}),
}


@pytest.fixture
def fuzzer(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Fuzzer(SEED)


def check(fuzzer, one_round):
    end = time.monotonic() + SECONDS
    one_round()
    while time.monotonic() < end:
        one_round()
    total, good = fuzzer.outcomes.total(), fuzzer.outcomes[0]
    print(f"Seed {SEED}: {total:,} inputs, {good:,} succeeded. {fuzzer.outcomes.most_common(8)}")
    assert not fuzzer.faults
    assert good >= total // 50  # or it would be testing the syntax errors alone


@pytest.mark.parametrize("kind", COUNTS)
def test_bad_input_gives_no_internal_error(fuzzer, kind):
    check(fuzzer, lambda: getattr(fuzzer, kind)(COUNTS[kind]))


def test_bad_requests_to_the_workbench_give_no_internal_error(fuzzer, tmp_path):
    with Server("--class", tmp_path / "class", ration=(100_000, None, PATIENCE)) as server:
        teacher = server.visitor(server.teacher_link)
        check(fuzzer, lambda: fuzzer.workbench(30, teacher))


@pytest.mark.parametrize("kind", ["expressions", "formats", "escapes"])
def test_the_fuzzer_notices_a_bug(fuzzer, monkeypatch, kind):
    monkeypatch.setattr(preparation, "bind_query", None)
    getattr(fuzzer, kind)(20)
    assert "TypeError" in str(fuzzer.faults)
