"""Other ways to write a statement, which the optimizer may not choose since they can differ.

Each is an edit of the statement's own text, so that the rest stays as its author wrote it. None is
advised until it has given the same answer on the data.
"""

import calendar
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from tdsim.binder.trees import and_terms, nodes_in
from tdsim.catalog.tables import ColumnDefinition, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import Kind
from tdsim.datatypes.values import Value
from tdsim.errors import Span
from tdsim.expressions.sql_text import value_text
from tdsim.insight.advisor.proposals import Cure, Proposal
from tdsim.planner.usage import Usage
from tdsim.syntax import nodes as ast
from tdsim.syntax.keywords import quoted
from tdsim.syntax.parser import parse
from tdsim.syntax.tokens import significant_tokens

_COMPARISONS = ("=", "<", "<=", ">", ">=", "IN", "BETWEEN")
_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPPOSITE = {"+": "-", "-": "+"}


@dataclass(frozen=True)
class _Edit:
    what: str
    caution: str  # when the meaning could change
    texts: tuple[tuple[Span, str], ...]


def rewrites(at: int, sql: str, uses: Sequence[Usage]) -> Iterator[Proposal]:
    """Each edit alone, and then all together, as for two columns of one index."""
    edits = list(_Rewriter(sql, [use.table for use in uses]).edits()) if uses else []
    together: list[_Edit] = []
    for edit in edits:
        spans = [span for other in together for span, _ in other.texts]
        if all(a[1] <= b[0] or b[1] <= a[0] for a, _ in edit.texts for b in spans):
            together.append(edit)
    for chosen in [*([edit] for edit in edits), *[together] * bool(together[1:])]:
        new = sql
        for (start, end), text in sorted((t for edit in chosen for t in edit.texts), reverse=True):
            new = new[:start] + text + new[end:]
        title = f"A rewrite: {'; '.join(dict.fromkeys(edit.what for edit in chosen))}"
        caution = " ".join(dict.fromkeys(edit.caution for edit in chosen if edit.caution))
        yield Proposal(
            Cure.REWRITE, title, frozenset(), definition=new, rewrites=at, caution=caution
        )


class _Rewriter:
    def __init__(self, sql: str, tables: Sequence[Table]) -> None:
        self._sql, self._tables = sql, tables

    def _text(self, node: ast.Node) -> str:
        return self._sql[node.span[0] : node.span[1]]

    def _column(self, node: ast.Node) -> ColumnDefinition | None:
        """By its name alone. A wrong guess only gives a rewrite that fails its trial."""
        if not isinstance(node, ast.ColumnName):
            return None
        columns = (column for table in self._tables for column in table.columns)
        return next((c for c in columns if c.name.lower() == node.name.text.lower()), None)

    def edits(self) -> Iterator[_Edit]:
        nodes = list(nodes_in(parse(self._sql).statements))
        # In x NOT IN (1, 2), the NOT lies within the text of what it negates.
        negated = {n.span for n in nodes if isinstance(n, ast.Operation) and n.name == "NOT"}
        for node in (each for each in nodes if each.span not in negated):
            if isinstance(node, ast.SetOperation):
                yield from self._union_all(node)
            elif isinstance(node, ast.Select):
                yield from self._not_exists(node)
            elif isinstance(node, ast.Operation) and node.name == "AND":
                yield from self._month(and_terms(node))
            elif isinstance(node, ast.Operation) and node.name in _COMPARISONS:
                yield from self._comparison(node)

    def _union_all(self, node: ast.SetOperation) -> Iterator[_Edit]:
        if node.operator == "UNION" and not node.keep_duplicates:
            texts = [
                (Span(start, start + len(word)), f"{word} ALL")
                for left, right in zip(node.branches, node.branches[1:], strict=False)
                for _, word, start in significant_tokens(self._sql)
                if left.span[1] <= start < right.span[0] and word.upper() == "UNION"
            ]
            caution = "If a row ever comes twice, UNION ALL returns it twice."
            yield _Edit("UNION ALL for UNION, which looks for duplicates", caution, tuple(texts))

    def _not_exists(self, select: ast.Select) -> Iterator[_Edit]:
        """NOT IN must look for NULLs on both sides, and may need every value on each AMP."""
        for term in and_terms(select.where):
            match term:
                case ast.Operation("NOT", (ast.Quantified(operands, "=", False, inner),)):
                    pass
                case ast.Quantified(operands, "<>", True, inner):
                    pass
                case _:
                    continue
            if (
                not isinstance(inner, ast.Select)
                or inner.group_by
                or inner.having
                or not inner.tables
            ):
                continue
            items = [item.expression for item in inner.items if isinstance(item, ast.SelectItem)]
            outer = [self._qualified(operand, select) for operand in operands]
            sources = (node for node in nodes_in(inner.tables) if isinstance(node, ast.TableName))
            hiding = tuple(f"{quoted((s.alias or s.name.name).text)}.".lower() for s in sources)
            if len(items) != len(operands) or any(
                not o or o.lower().startswith(hiding) for o in outer
            ):
                continue
            tests = [f"{self._text(item)} = {o}" for item, o in zip(items, outer, strict=True)]
            tests += [f"({self._text(inner.where)})"] if inner.where else []
            tables = ", ".join(map(self._text, inner.tables))
            text = f"NOT EXISTS (SELECT 1 FROM {tables} WHERE {' AND '.join(tests)})"
            caution = (
                "They differ once either side has a NULL: NOT IN drops a row whose own value is "
                "NULL, and every row if the subquery gives one. NOT EXISTS keeps them."
            )
            yield _Edit("NOT EXISTS for NOT IN", caution, ((term.span, text),))

    def _qualified(self, operand: ast.Node, select: ast.Select) -> str | None:
        """So that a subquery's table cannot capture the name."""
        if not isinstance(operand, ast.ColumnName):
            return None
        if operand.table:
            return self._text(operand)
        sources = [node for node in nodes_in(select.tables) if isinstance(node, ast.TableName)]
        owners = {
            table.name.lower()
            for table in self._tables
            if any(column.name.lower() == operand.name.text.lower() for column in table.columns)
        }
        for source in sources:
            if source.name.name.text.lower() in owners or not sources[1:]:
                return f"{quoted((source.alias or source.name.name).text)}.{self._text(operand)}"
        return None

    def _comparison(self, node: ast.Operation) -> Iterator[_Edit]:
        operator, (subject, *rest) = node.name, node.args
        if isinstance(subject, ast.Constant) and operator in _MIRRORED:
            operator, subject, rest = _MIRRORED[operator], rest[0], [subject]
        values = [each.value for each in rest if isinstance(each, ast.Constant)]
        if len(values) == len(rest) and None not in values:
            for what, caution, text in self._bare(subject, operator, values):
                yield _Edit(what, caution, ((node.span, text),))
        elif operator == "=":
            yield from (*self._typed_join(subject, rest[0]), *self._typed_join(rest[0], subject))

    def _typed_join(self, one: ast.Node, other: ast.Node) -> Iterator[_Edit]:
        """Text and a number are both compared as FLOAT, so neither's hash is of any use."""
        text, number = self._column(one), self._column(other)
        if text and number and text.type.is_text and number.type.is_exact:
            what = f"{text.name} and {number.name} joined in one type"
            caution = (
                f"It matches other rows if {text.name} ever has a fraction, or is not a number."
            )
            yield _Edit(what, caution, ((one.span, f"CAST({self._text(one)} AS {number.type})"),))
            caution = f"It no longer finds a {text.name} with leading zeros or blanks."
            yield _Edit(what, caution, ((other.span, f"TRIM({self._text(other)})"),))

    def _bare(
        self, subject: ast.Node, operator: str, values: Sequence[Value]
    ) -> Iterator[tuple[str, str, str]]:
        """A comparison with constants, with the column by itself and in its own type."""
        operand, arguments = subject, tuple[ast.Expression, ...]()
        if isinstance(subject, ast.Cast):
            operand = subject.operand
        elif isinstance(subject, ast.Operation) and subject.args:
            operand, arguments = subject.args[0], subject.args[1:]
        given = [each.value for each in arguments if isinstance(each, ast.Constant)]
        if not (column := self._column(operand)) or len(given) < len(arguments):
            return
        name, kind = self._text(operand), column.type
        function = subject.name if isinstance(subject, ast.Operation) else "CAST"
        what = f"{column.name} compared by itself, without {function.replace(' YEAR', '')}"
        is_equality, first = operator in ("=", "IN"), values[0]
        own_type = [_in_type_of(column, value) for value in values]
        adds_days = (
            kind.kind is Kind.DATE
            and all(type(days) is int for days in given)
            and all(type(day) is date for day in values)
        )
        if operand is subject:
            if kind.is_text and is_equality and not isinstance(first, str):
                what = f"{column.name} is text, so the value is quoted"
                caution = f"It no longer finds other spellings of the number, such as '0{first!s}'."
                yield what, caution, _compared(name, operator, own_type)
        elif function in ("EXTRACT YEAR", "YEAR") and operator != "IN":
            if all(isinstance(year, int) and 1 < year < date.max.year for year in values):
                starts = [date(int(str(year)), 1, 1) for year in values]
                ends = [start.replace(year=start.year + 1) for start in starts]
                yield what, "", _within(name, kind.kind, operator, starts[0], ends[-1])
        elif function == "CAST" and kind.kind is Kind.TIMESTAMP and operator != "IN":
            days = [day for day in values if isinstance(day, date) and day < date.max]
            if len(days) == len(values):
                end = days[-1] + timedelta(days=1)
                yield what, "", _within(name, kind.kind, operator, days[0], end)
        elif function in _OPPOSITE and (kind.is_exact or adds_days):
            moved = [
                f"{text} {_OPPOSITE[function]} {self._text(arguments[0])}" for text in own_type
            ]
            what = f"{column.name} compared by itself, with the arithmetic on the other side"
            yield what, "", _compared(name, operator, moved)
        elif function == "SUBSTR" and operator == "=" and isinstance(first, str):
            if given == [1, len(first)] and not {"%", "_"} & {*first}:
                caution = "LIKE does not ignore trailing blanks, as = does."
                yield what, caution, f"{name} LIKE {value_text(first + '%')}"
        elif function in ("CAST", "TRIM", "UPPER", "LOWER", "COALESCE", "ZEROIFNULL"):
            caution = f"It misses any row whose {column.name} matches only after {function}."
            if is_equality or function in ("COALESCE", "ZEROIFNULL"):
                yield what, caution, _compared(name, operator, own_type)

    def _month(self, terms: Sequence[ast.Expression]) -> Iterator[_Edit]:
        """EXTRACT(YEAR FROM d) = 2025 AND EXTRACT(MONTH FROM d) = 3 is one range of dates."""
        found: dict[tuple[str, str], tuple[ast.Expression, ast.Expression, int]] = {}
        for term in terms:
            match term:
                case ast.Operation("=", (ast.Operation(name, (day,)), ast.Constant(int(number)))):
                    found[name.removeprefix("EXTRACT "), self._text(day)] = term, day, number
        for (field, name), (year_term, day, year) in found.items():
            if field == "YEAR" and ("MONTH", name) in found and (column := self._column(day)):
                month_term, _, month = found["MONTH", name]
                if 1 <= year < date.max.year and 1 <= month <= 12:
                    start = date(year, month, 1)
                    end = start + timedelta(days=calendar.monthrange(year, month)[1])
                    texts = (
                        (year_term.span, _within(name, column.type.kind, ">=", start, end)),
                        (month_term.span, _within(name, column.type.kind, "<=", start, end)),
                    )
                    yield _Edit(f"{column.name} compared by itself, without EXTRACT", "", texts)


def _in_type_of(column: ColumnDefinition, value: Value) -> str:
    text = str(value)
    if column.type.is_text:
        return value_text(text)
    is_number = column.type.is_numeric and text.strip().lstrip("-").replace(".", "", 1).isdecimal()
    return text.strip() if is_number else value_text(value)


def _compared(name: str, operator: str, values: Sequence[str]) -> str:
    if operator == "IN":
        return f"{name} IN ({', '.join(values)})"
    return f"{name} {operator} {' AND '.join(values)}"


def _within(name: str, kind: Kind, operator: str, start: date, end: date) -> str:
    """A comparison with a stretch of days, of which `end` is the first beyond it."""
    low, high = (
        f"TIMESTAMP '{day} 00:00:00'" if kind is Kind.TIMESTAMP else value_text(day)
        for day in (start, end)
    )
    one_sided = {"<": f"< {low}", "<=": f"< {high}", ">": f">= {high}", ">=": f">= {low}"}
    if operator in one_sided:
        return f"{name} {one_sided[operator]}"
    return f"({name} >= {low} AND {name} < {high})"
