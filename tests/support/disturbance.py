"""Changes prices and batch sizes at random. Neither may change an answer."""

from tdsim.amps import pool, subtable
from tdsim.datatypes import selections
from tdsim.plan import costs
from tdsim.planner.candidates import Candidate

PRICES = {name: getattr(costs, name) for name in ("BLOCK", "DISK_BYTE")}
ROW_PRICES = {name: getattr(costs, name) for name in ("ROW", "COMPARE", "MESSAGE_ROW")}
COST = Candidate.cost.fget


def _erratic(candidate):
    """Up to five times too much or too little, so that any plan may win."""
    return (cost := COST(candidate)) * 5 ** (cost * 1e9 % 2 - 1)


def disturb(monkeypatch, dice):
    """Odd prices reach the plans that small tables never earn, and small limits their kernels."""
    for name, usual in PRICES.items():
        monkeypatch.setattr(costs, name, usual * dice.choice([0.001, 1, 1, 1000]))
    monkeypatch.setattr(costs, "HASH_MEMORY", dice.choice([16, 64, 1024, 1024**2, 1024**2]))
    monkeypatch.setattr(costs, "WINDOW_PARTITIONS", dice.choice([2, 32]))
    monkeypatch.setattr(costs, "LONG_LIST", dice.choice([3, 500]))
    # Small tables earn a further step only if their rows are dear.
    factor = dice.choice([1, 10_000])
    for name, usual in ROW_PRICES.items():
        monkeypatch.setattr(costs, name, usual * factor * dice.choice([0.1, 1, 1, 10]))
    monkeypatch.setattr(Candidate, "cost", property(_erratic if dice.chance(0.4) else COST))
    monkeypatch.setattr(subtable, "BUFFER_ROWS", dice.choice([2, 8, 1024]))
    monkeypatch.setattr(pool, "BATCH_ROWS", dice.choice([6, 200_000, 200_000]))
    monkeypatch.setattr(selections, "MANY_ROWS", dice.choice([2, 12, 2_000]))
