"""Whatever was committed, the file opens and is the same. TDSIM_HISTORIES=2000 tries more."""

import os

import pytest
from database_files import described, opened
from histories import History


@pytest.mark.parametrize("seed", range(int(os.environ.get("TDSIM_HISTORIES", 25))))
def test_a_random_history_reopens_equal(tmp_path, seed):
    history, path = History(seed), tmp_path / "db"
    with opened(path, history.pick(1, 2, 4)) as session:
        before, amps = lived(history, session, 12)
    for steps in (4, 0):
        chosen = history.pick(None, None, 1, 3)
        with opened(path, chosen) as session:
            assert session.system.file.notes == [], history.done
            assert session.amp_count == (chosen or amps)
            after = described(session)
            assert after.keys() == before.keys()
            for key, facts in after.items():
                assert facts == before[key], history.done
            before, amps = lived(history, session, steps)


def test_statistics_on_partition_reopen_equal_after_a_new_partitioning(tmp_path):
    with opened(tmp_path / "db", 2) as session:
        session.execute("CREATE TABLE t (a INTEGER, b INTEGER)")
        session.execute("COLLECT STATISTICS COLUMN PARTITION, COLUMN (a) ON t")
        session.execute("ALTER TABLE t MODIFY PARTITION BY RANGE_N(b BETWEEN 1 AND 999 EACH 1)")
        before = described(session)
    with opened(tmp_path / "db", None) as session:
        assert described(session) == before


def lived(history, session, steps):
    history.live(session, steps)
    session.rollback()
    return described(session), session.amp_count
