"""One-row statements and a small join, each with a text of its own, on tdsim and DuckDB.

python benchmarks/small_statements.py

The engines take turns, a hundred statements at a time, so that a slow moment falls on all alike.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

import duckdb

import tdsim

BOOKS, TURN = 2_000, 100
SHELVES = "CREATE TABLE shelf (nr INTEGER NOT NULL PRIMARY KEY, subject VARCHAR(12))"
STOCK = "CREATE TABLE book (id INTEGER NOT NULL PRIMARY KEY, shelf INTEGER, price DECIMAL(7,2))"
STATEMENTS = {
    "INSERT": "INSERT INTO book VALUES ({n}, {shelf}, {n}.25)",
    "look-up": "SELECT shelf, price FROM book WHERE id = {n}",
    "UPDATE": "UPDATE book SET price = price + 2 WHERE id = {n}",
    "join": "SELECT subject, COUNT(*), SUM(price) FROM book JOIN shelf ON shelf = nr "
    "WHERE price > {n} GROUP BY 1 ORDER BY 1",
}


def turns() -> Iterator[tuple[str, list[str]]]:
    for name, text in STATEMENTS.items():
        for first in range(0, BOOKS if name == "INSERT" else BOOKS // 4, TURN):
            yield name, [text.format(n=n, shelf=n % 20) for n in range(first, first + TURN)]


def main() -> int:
    engines = [tdsim.connect(amps=8).cursor(), tdsim.connect(amps=1024).cursor(), duckdb.connect()]
    for engine in engines:
        for sql in SHELVES, STOCK, *(f"INSERT INTO shelf VALUES ({n}, 's{n}')" for n in range(20)):
            engine.execute(sql)
    times = defaultdict(list)
    for name, statements in turns():
        answers, seconds = [], []
        for engine in engines:
            start = time.perf_counter()
            done = (engine.execute(sql) for sql in statements)
            answers.append([each.fetchall() for each in done if name in ("look-up", "join")])
            seconds.append((time.perf_counter() - start) / TURN)
        if any(each != answers[0] for each in answers):
            sys.exit(f"The answers to a {name} differ.")
        times[name].append(seconds)
    print(f"{'ms':<9}{'8 AMPs':>9}{'1,024':>9}{'DuckDB':>9}{'ratio':>9}")
    for name, measured in times.items():
        few, many, duck = (median(each) * 1000 for each in zip(*measured, strict=True))
        print(f"{name:<9}{few:9.2f}{many:9.2f}{duck:9.2f}{few / duck:9.1f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
