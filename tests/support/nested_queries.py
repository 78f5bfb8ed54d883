"""Random nested queries and changes, each written for both tdsim and DuckDB.

Where the dialects differ, the text holds «ours¦theirs». DuckDB compares text exactly, so its
column `s` holds the text as Teradata compares it, and `spelled` the text as it was written.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import count

from oracle import Dice

TABLES = ("a", "b", "c")
NUMBER, TEXT = "number", "text"
SPELLINGS = ("", " ", "a", "A", "a ", "ab", "Ab  ", "b", "B", "c")
COMPARATORS = ("=", "=", "=", "<>", "<", "<=", ">", ">=")
_CHOICE = re.compile("«([^«»¦]*)¦([^«»¦]*)»")


def dialects(text):
    """The text for tdsim, and that for DuckDB."""
    for side in r"\1", r"\2":
        one, changed = text, True
        while changed:
            one, changed = _CHOICE.subn(side, one)
        yield one


def folded(text):
    return text.upper().rstrip()


def sort_key(expr, descending=False):
    return f"{expr} DESC« ¦ NULLS LAST»" if descending else f"{expr}« ¦ NULLS FIRST»"


@dataclass(frozen=True)
class Scope:
    """The (text, kind) of the columns that an expression may use."""

    own: list
    outer: list = field(default_factory=list)
    depth: int = 0  # how many more levels of subquery there may be

    @property
    def columns(self):
        return self.own + self.outer

    @property
    def flat(self):
        return replace(self, depth=0)

    @property
    def local(self):
        return replace(self, outer=[])


class Writer(Dice):
    def __init__(self, seed):
        super().__init__(seed)
        self.serial = count()
        self.views = {}  # the kinds of the columns of each
        self.named = {}  # the same, and for each query in WITH

    def kinds(self):
        return [self.choice([NUMBER, NUMBER, TEXT]) for _ in range(self.randint(1, 3))]

    def literal(self, kind):
        if kind == NUMBER:
            return str(self.randint(0, 5))
        text = self.choice(SPELLINGS)
        return f"«'{text}'¦'{folded(text)}'»"

    def row(self, number):
        k, j = (self.choice(["NULL", 0, 1, 1, 2, 3, 5]) for _ in "kj")
        text = self.choice(SPELLINGS)
        s = "NULL«¦, NULL»" if self.chance(0.15) else f"«¦'{folded(text)}', »'{text}'"
        return f"({number}, {k}, {j}, {s})"

    # Expressions

    def column(self, scope, kind):
        pool = scope.outer if scope.outer and self.chance(0.25) else scope.own
        if fitting := [text for text, own in pool if own == kind]:
            return self.choice(fitting)
        return f"CAST({self.literal(kind)} AS {'INTEGER' if kind == NUMBER else 'VARCHAR(4)'})"

    def value(self, scope, kind):
        column, roll = self.column(scope, kind), self.randrange(20)
        if roll == 0:
            return f"COALESCE({column}, {self.literal(kind)})"
        if roll == 1:
            return f"CASE WHEN {self.test(scope)} THEN {column} ELSE {self.column(scope, kind)} END"
        if roll == 2 and kind == NUMBER:
            return f"({column} {self.choice('+-')} {self.column(scope, kind)})"
        if roll in (3, 4) and scope.depth:
            return self.scalar(scope, kind)
        return column

    def scalar(self, scope, kind):
        if self.chance(0.2):
            query = self.query([kind], scope.columns, scope.depth - 1)
            return f"(SELECT MAX(c0) FROM ({query}) AS m)"
        if self.chance(0.2):
            alias, key = f"t{next(self.serial)}", self.column(scope, NUMBER)
            value = f"{alias}.{'k' if kind == NUMBER else 's'}"
            return f"(SELECT {value} FROM {self.choice(TABLES)} {alias} WHERE {alias}.id = {key})"
        clause, inner = self.rows(scope.columns, scope.depth - 1)
        having = " HAVING COUNT(*) <> 1" * self.chance(0.15)
        return f"(SELECT {self.total(inner, kind)} {clause}{having})"

    def total(self, scope, kind):
        column = self.choice([text for text, own in scope.own if own == kind] or [None])
        if column is None:
            return "COUNT(*)" if kind == NUMBER else "MAX(CAST(«'a'¦'A'» AS VARCHAR(4)))"
        if kind == TEXT:
            return f"{self.choice(['MIN', 'MAX'])}({column})"
        return self.choice(
            [
                "COUNT(*)",
                f"{self.choice(['COUNT', 'SUM', 'MIN', 'MAX'])}({column})",
                f"{self.choice(['COUNT', 'SUM', 'MIN', 'MAX'])}({column})",
                f"SUM({column} + {self.value(scope, NUMBER)})",
                f"SUM(DISTINCT {column})",
                f"COUNT(DISTINCT {self.choice(scope.own)[0]})",
                f"CAST(«¦TRUNC»(AVG({column} * 10)) AS INTEGER)",
                f"CAST(MEDIAN({column} * 2) AS INTEGER)",
                f"CAST(PERCENTILE_{self.choice(['CONT', 'DISC'])}({self.randint(0, 4) / 4})"
                f" WITHIN GROUP (ORDER BY {column} * 4{self.choice(['', ' DESC'])}) AS INTEGER)",
            ]
        )

    def test(self, scope):
        kind, roll = self.choice([NUMBER, NUMBER, TEXT]), self.randrange(16 if scope.depth else 10)
        if roll < 4:
            return f"{self.value(scope, kind)} {self.choice(COMPARATORS)} {self.value(scope, kind)}"
        if roll < 7:
            return f"{self.value(scope, kind)} {self.choice(COMPARATORS[2:])} {self.literal(kind)}"
        if roll == 7:
            return f"{self.value(scope, kind)} IS {self.choice(['', 'NOT '])}NULL"
        if roll == 8:
            return f"NOT ({self.test(scope)})"
        if roll == 9:
            return f"({self.test(scope)} {self.choice(['OR', 'OR', 'AND'])} {self.test(scope)})"
        return self.test_with_subquery(scope, kind)

    def test_with_subquery(self, scope, kind):
        denial, roll = self.choice(["", "NOT "]), self.randrange(7)
        outer = scope.columns if self.chance(0.7) else []
        kinds = self.kinds() if roll < 3 else [kind]
        query = self.query(kinds, outer, scope.depth - 1)
        if roll < 2:
            return f"{denial}EXISTS ({query})"
        if roll == 2 and self.chance(0.3):
            totals = ", ".join(f"MAX(c{at})" for at in range(len(kinds)))
            row, comparator = [self.column(scope, k) for k in kinds], "<>" if denial else "="
            ours = f"({', '.join(row)}) {comparator} (SELECT {totals} FROM ({query}) AS m)"
            terms = (f"{x} = (SELECT MAX(c{at}) FROM ({query}) AS m)" for at, x in enumerate(row))
            return f"«{ours}¦({denial}({' AND '.join(terms)}))»"
        operands = [self.column(scope, kind) for kind in kinds]
        comparator, every = "=", bool(denial)
        ours = f"({', '.join(operands)}) {denial}IN ({query})"
        if roll > 4:
            comparator = self.choice(COMPARATORS[2:])
            ours = f"{operands[0]} {comparator} {'ALL' if every else 'ANY'} ({query})"
        # DuckDB's rows compare NULLs as values, so it is given the standard's definition.
        alias = f"t{next(self.serial)}"
        match = " AND ".join(f"{x} {comparator} {alias}.c{at}" for at, x in enumerate(operands))
        match = f"NOT ({match})" if every and roll > 4 else match
        some = f"EXISTS (SELECT 1 FROM ({query}) AS {alias} WHERE"
        found = f"CASE WHEN {some} {match}) THEN TRUE WHEN {some} ({match}) IS NULL) THEN NULL"
        return f"«{ours}¦({denial}{found} ELSE FALSE END)»"

    def window(self, scope, kind, by_position):
        """Rows that tie on every column are alike, so one function may tell them apart."""
        columns, value = [text for text, _ in scope.own], self.column(scope.local, kind)
        partition = f"PARTITION BY {self.choice(columns)} " * self.chance(0.6)
        keys = self.sample(columns, len(columns) if by_position else 1)
        order = "ORDER BY " + ", ".join(sort_key(key, self.chance(0.3)) for key in keys)
        names = ["MIN", "MAX"] + ["SUM", "COUNT"] * 2 * (kind == NUMBER)
        total, roll = f"{self.choice(names)}({value})", self.randrange(5)
        if roll == 0 and kind == NUMBER:
            name = "ROW_NUMBER" if by_position else self.choice(["RANK", "DENSE_RANK"])
            return f"{name}() OVER ({partition}{order})"
        if not by_position:
            return f"{total} OVER ({partition}«{order}¦»)"
        nulls = " IGNORE NULLS" * self.chance(0.4)
        if roll == 1:
            default = f", {self.column(scope.local, kind)}" * self.chance(0.4)
            arguments = f"{value}, {self.randint(1, 2)}{default}"
            shift = f"{self.choice(['LAG', 'LEAD'])}(«{arguments})¦{arguments}»{nulls}«¦)»"
            return f"{shift} OVER ({partition}{order})"
        if roll == 2:
            total = f"{self.choice(['FIRST', 'LAST'])}_VALUE({value}{nulls})"
        bounds = ["2 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "3 FOLLOWING"]
        start, end = (bounds[at] for at in sorted(self.choices(range(5), k=2)))
        start = "UNBOUNDED PRECEDING" if self.chance(0.3) else start
        end = "UNBOUNDED FOLLOWING" if self.chance(0.2) else end
        return f"{total} OVER ({partition}{order} ROWS BETWEEN {start} AND {end})"

    # Queries

    def table(self, outer, depth):
        alias = f"t{next(self.serial)}"
        if self.named and self.chance(0.4 if "w" in self.named else 0.1):
            source, kinds = self.choice(list(self.named.items()))
        elif depth and self.chance(0.25):
            kinds = self.kinds()
            source = f"({self.query(kinds, outer, depth - 1, may_top=not outer)})"
        else:
            columns = [(f"{alias}.{name}", NUMBER) for name in ("id", "k", "j")]
            if self.chance(0.3):  # tells apart spellings that compare equal
                columns.append((f"«CHARS({alias}.s)¦LENGTH({alias}.spelled)»", NUMBER))
            return f"{self.choice(TABLES)} {alias}", [*columns, (f"{alias}.s", TEXT)]
        return f"{source} {alias}", [(f"{alias}.c{at}", kind) for at, kind in enumerate(kinds)]

    def link(self, first, second):
        column, kind = self.choice(first)
        return f"{column} {self.choice(COMPARATORS[:5])} {self.column(Scope(second), kind)}"

    def rows(self, outer, depth):
        """FROM and WHERE, and the scope that they make."""
        clause, own = self.table(outer, depth)
        for _ in range(self.choice([0, 0, 0, 0, 1, 1, 2])):
            table, columns = self.table(outer, depth)
            kind = self.choice(["INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL"])
            on, own = self.link(columns, own), own + columns
            if self.chance(0.3):
                on += f" AND {self.test(Scope(own, outer, 0 if kind == 'FULL' else depth))}"
            clause += f" {kind} JOIN {table} ON {on}"
        scope = Scope(own, outer, depth)
        terms = [self.link(own, outer)] if outer and self.chance(0.6) else []
        terms += [self.test(scope) for _ in range(self.choice([0, 1, 1]))]
        return f"FROM {clause}" + f" WHERE {' AND '.join(terms)}" * bool(terms), scope

    def grouped(self, scope):
        """GROUP BY and HAVING, and the scope of the groups."""
        keys = self.sample(scope.own, min(self.choice([0, 1, 1, 2]), len(scope.own)))
        totals = [(self.total(scope, kind), kind) for kind in self.kinds()]
        names = ", ".join(text for text, _ in keys)
        if keys and self.chance(0.3):
            sets = f"GROUPING SETS (({names}), {keys[0][0]}, ())"
            names = self.choice([f"ROLLUP ({names})", f"CUBE ({names})", sets])
            totals.append((f"GROUPING({keys[0][0]})", NUMBER))
        clause = f" GROUP BY {names}" if keys else ""
        if not keys or self.chance(0.3):
            clause += f" HAVING COUNT(*) {self.choice(['>= 0', '>= 0', '<> 1'])}"
        groups = Scope(keys + totals, scope.outer)
        if "HAVING" in clause and self.chance(0.5):
            columns = [key for key in keys if "(" not in key[0]]
            clause += f" AND {self.test(self.choice([groups, replace(scope, own=columns)]))}"
        return clause, groups

    def select(self, kinds, outer, depth, may_top=False):
        clause, scope = self.rows(outer, depth)
        if self.chance(0.3):
            grouping, scope = self.grouped(scope)
            clause += grouping
        items = [self.value(scope, kind) for kind in kinds]
        start = "DISTINCT " * self.chance(0.15)
        if self.chance(0.25):
            by_position = self.chance(0.6)
            if self.chance(0.6):
                items[0], by_position = self.window(scope, kinds[0], by_position), False
            if by_position or self.chance(0.3):
                test = f"{self.choice(COMPARATORS[2:])} {self.value(scope, NUMBER)}"
                clause += f" QUALIFY {self.window(scope, NUMBER, by_position)} {test}"
        if may_top and not start and "QUALIFY" not in clause and self.chance(0.2):
            keys = (sort_key(at + 1, self.chance(0.5)) for at in range(len(kinds)))
            size = self.randint(1, 4)
            start = f"«TOP {size} ¦»"
            clause += f" ORDER BY {', '.join(keys)}«¦ LIMIT {size}»"
        return f"SELECT {start}{', '.join(f'{x} AS c{at}' for at, x in enumerate(items))} {clause}"

    def query(self, kinds, outer, depth, may_top=False):
        if self.chance(0.85):
            return self.select(kinds, outer, depth, may_top)
        text = self.select(kinds, outer, depth)
        for _ in range(self.choice([1, 1, 2])):
            operator = self.choice(["UNION", "UNION", "INTERSECT", "EXCEPT"])
            text += f" {operator}{self.choice(['', ' ALL'])} {self.select(kinds, outer, 0)}"
        return text

    def recursion(self, name):
        seed = self.select([NUMBER], [], 0)
        table, columns = self.table([], 0)
        scope = Scope([*columns, ("r.c0", NUMBER)], depth=1)
        key = self.column(Scope(columns), NUMBER)
        join = f"{self.choice(['INNER', 'LEFT'])} JOIN {table} ON r.c0 = {key}"
        return (
            f"{name} (c0, c1) AS (SELECT CAST(c0 AS INTEGER), 0 FROM ({seed}) AS seed UNION ALL"
            f" SELECT CAST({self.value(scope, NUMBER)} AS INTEGER), r.c1 + 1 FROM {name} r {join}"
            f" WHERE r.c1 < 2 AND {self.test(scope)})"
        )

    def probe(self):
        """One subquery's verdict on every row, with nothing around it to hide a wrong one."""
        self.named = {}
        table, columns = self.table([], 0)
        test = self.test_with_subquery(Scope(columns, depth=1), self.choice([NUMBER, TEXT]))
        if self.chance(0.5):
            return f"SELECT {columns[0][0]} FROM {table} WHERE {test}"
        verdict = f"CASE WHEN {test} THEN 1 WHEN NOT ({test}) THEN 0 END"
        return f"SELECT {columns[0][0]}, {verdict} FROM {table}"

    def statement(self):
        self.named, start = dict(self.views), ""
        if self.chance(0.1):
            start = f"WITH RECURSIVE {self.recursion('w')} "
            self.named["w"] = [NUMBER, NUMBER]
        elif self.chance(0.15):
            kinds = self.kinds()
            start = f"WITH w AS ({self.query(kinds, [], 1)}) "
            self.named["w"] = kinds
        return start + self.query(self.kinds(), [], self.choice([1, 1, 1, 2, 2, 3]), may_top=True)

    def change(self):
        """A statement that changes no key and no text, and the table that it changes."""
        self.named, table = dict(self.views), self.choice(TABLES)
        own = [(f"{table}.{name}", NUMBER) for name in ("id", "k", "j")] + [(f"{table}.s", TEXT)]
        scope, roll = Scope(own, depth=2), self.randrange(4)
        if roll == 0:
            return f"DELETE FROM {table} WHERE {self.test(scope)}", table
        if roll == 1:
            sets = f"k = {self.scalar(scope, NUMBER)}, j = {self.value(scope, NUMBER)}"
            return f"UPDATE {table} SET {sets} WHERE {self.test(scope)}", table
        rows = self.query([NUMBER, NUMBER], [], 1)
        source = f"(SELECT c0, MAX(c1) AS c1 FROM ({rows}) AS m WHERE c0 > -9 GROUP BY c0) AS x"
        scope = Scope([*own, ("x.c0", NUMBER), ("x.c1", NUMBER)], depth=1)
        if roll == 2:
            sets = f"SET j = {self.value(scope, NUMBER)}"
            where = f"WHERE {table}.k = x.c0 AND {self.test(scope)}"
            return f"UPDATE {table} «FROM {source} {sets}¦{sets} FROM {source}» {where}", table
        action = self.choice([f"UPDATE SET k = {self.value(scope.flat, NUMBER)}", "DELETE"])
        insert = " WHEN NOT MATCHED THEN INSERT (id, j) VALUES (x.c0, x.c1)" * (action != "DELETE")
        on = f"ON {table}.id = x.c0"
        return f"MERGE INTO {table} USING {source} {on} WHEN MATCHED THEN {action}{insert}", table
