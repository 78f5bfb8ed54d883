"""Incremental planning and execution (IPE): runs a part of a statement, and then plans the rest.

    SELECT ... FROM sale WHERE day > (SELECT MAX(day) FROM loaded)

    fragment 1   finds that MAX(day) is 2024-11-21
    fragment 2   is planned as if that date had been written, and so reads two partitions

A static plan cannot know the date. It can eliminate no partitions by it, nor show that a sparse
join index has every row that is wanted. The tables are locked before either fragment, so the value
cannot change in between. Where too many rows come back to be constants, their spool is read in the
subquery's place, and the planner at least knows their number.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias, TypeVar

from tdsim.datatypes.types import BOOLEAN
from tdsim.expressions.build import call
from tdsim.expressions.nodes import (
    FALSE,
    Call,
    Expr,
    Literal,
    columns_of,
    is_random,
    unchanged,
    walk,
)
from tdsim.plan import logical
from tdsim.plan.blocks import SomeInput, as_block, column_for, passed_on
from tdsim.plan.logical import (
    Block,
    Columns,
    Grouping,
    Input,
    JoinKind,
    OuterOrSemiJoin,
    OverBlock,
    SpoolInput,
    TableInput,
    Union,
)
from tdsim.plan.requests import Finding, Plan
from tdsim.plan.spools import AmpScope, Confidence, Estimate, Spool
from tdsim.plan.steps import EndFragment, Feedback, Join, Repeat, Retrieve, Step
from tdsim.planner.candidates import Candidate, from_spool, spooled
from tdsim.planner.failures import may_fail
from tdsim.planner.joins.task import split_keys
from tdsim.planner.queries import Planner
from tdsim.planner.rewrite.uniqueness import matches_once

THRESHOLD_SECONDS = 60  # a static plan that is quicker is not worth planning twice

Statement = TypeVar("Statement", bound=logical.Query | logical.Change)


class _FeedbackQuery(NamedTuple):
    """An uncorrelated part of a block, and the query whose rows are fed back in its place."""

    part: Input
    rows: Block
    tested: Expr | None = None  # for IN: what is compared with the rows


_FedBack: TypeAlias = tuple[_FeedbackQuery, Finding, SpoolInput]


def is_eligible(statement: logical.Query | logical.Change, static: Plan) -> bool:
    is_tactical = all(step.amp_scope <= AmpScope.TWO for step in static.steps)
    recurs = any(isinstance(step, Repeat) for step in static.steps)
    return not (is_tactical or recurs) and bool(_merged(_feedback_queries(statement)))


def dynamic_plan(
    planner: Planner, statement: Statement, static: Plan, plan: Callable[[Planner, Statement], Plan]
) -> Plan:
    """The first fragment. `plan` plans such a statement whole, and will be given the rest."""
    if planner.trace:
        planner.trace.clear()  # of the choices in the static plan, which will not run
    steps: list[Step] = []
    asked: dict[Spool, tuple[_FeedbackQuery, Candidate]] = {}
    for query in _merged(_feedback_queries(statement)):
        rows = planner.spool(query.rows)
        *before, last = rows.steps
        assert isinstance(last, Retrieve | Join)
        if isinstance(last, Join):  # only a RETRIEVE step can feed back
            *before, last = (rows := spooled(rows, query.rows.columns)).steps
            assert isinstance(last, Retrieve)
        scope, estimate = last.amp_scope, last.estimate
        feedback = Feedback(
            last.source, last.target, amp_scope=scope, estimate=estimate, seconds=last.seconds
        )
        steps += *before, feedback
        asked[last.target.spool] = query, rows

    def rest(findings: Mapping[Spool, Finding]) -> Plan:
        results: dict[Input, _FedBack] = {}
        for spool, (query, rows) in asked.items():
            counted = Estimate(max(findings[spool].size, 1), Confidence.HIGH)
            found = from_spool((), spool, counted, rows.estimator, rows.distribution, 0)
            source = planner.spool_input(query.rows.provides, found)
            results[query.part] = query, findings[spool], source
        return plan(planner, _with_block(statement, lambda block: _substituted(block, results)))

    written = frozenset(constant.value for constant in _constants(_block_of(statement)))
    return Plan((*steps, EndFragment(tuple(asked))), static=static, rest=rest, written=written)


def _block_of(statement: logical.Query | logical.Change) -> Block | None:
    match statement:
        case (
            logical.Query(block)
            | logical.InsertRows(rows=block)
            | logical.Update(rows=block)
            | logical.Delete(rows=block)
        ):
            return block
    return None


def _with_block(statement: Statement, change: Callable[[Block], Block]) -> Statement:
    block = _block_of(statement)
    assert block is not None
    changes: dict[str, Any] = {
        "block" if isinstance(statement, logical.Query) else "rows": change(block)
    }
    return replace(statement, **changes)


def _feedback_queries(statement: logical.Query | logical.Change) -> Iterator[_FeedbackQuery]:
    used: Columns = frozenset()
    if isinstance(statement, logical.Update):
        used = columns_of(value for _, value in statement.assignments)
    if isinstance(statement, logical.Update | logical.Delete):
        used |= {statement.target.rowid}
    if block := _block_of(statement):
        yield from _queries_in(block, used)


def _merged(queries: Iterable[_FeedbackQuery]) -> list[_FeedbackQuery]:
    """The branches of a ROLLUP share their inputs, and may want different columns of a table."""
    by_part: dict[Input, list[_FeedbackQuery]] = {}
    for query in queries:
        by_part.setdefault(query.part, []).append(query)
    merged = []
    for first, *others in by_part.values():
        if all(
            (q.tested, q.rows.conditions) == (first.tested, first.rows.conditions) for q in others
        ):
            if isinstance(first.part, TableInput) and first.tested is None:
                columns = first.rows.provides.union(*(other.rows.provides for other in others))
                first = first._replace(rows=replace(first.rows, outputs=unchanged(columns)))
            merged.append(first)
    return merged


def _queries_in(source: Input, used: Columns, is_joined: bool = False) -> Iterator[_FeedbackQuery]:
    """`used` are the columns read outside it. A single row is fed back only if it `is_joined`."""
    own = []
    if isinstance(source, Block):
        is_joined |= len(source.parts) > 1
        own = [*_subqueries(source), *(_single_rows(source, used) if is_joined else ())]
    yield from own
    for part in _inner(source):
        if all(part is not query.part for query in own):
            yield from _queries_in(part, frozenset(), is_joined)


def _subqueries(block: Block) -> Iterator[_FeedbackQuery]:
    for join in block.outer_or_semi_joins:
        source = join.input
        if source.free:
            continue
        if join.kind is JoinKind.SCALAR:
            yield _FeedbackQuery(source, as_block(source))
        elif join.kind is JoinKind.SEMI and len(join.on) == 1:
            keys, _ = split_keys(join.on, block.visible - source.provides, source.provides)
            for outer, value, exact in keys:
                values = ((column_for(value), value),)
                grouping = Grouping(values, (), exact=True)
                if not (exact or is_random(value)):
                    rows = Block((source,), grouping=grouping, outputs=passed_on(values))
                    yield _FeedbackQuery(source, rows, outer)


def _single_rows(block: Block, used: Columns) -> Iterator[_FeedbackQuery]:
    used |= columns_of(block.row_expressions()).union(*(part.free for part in block.parts))
    for source in block.inputs:
        if isinstance(source, Block) and _has_one_row(source) and not source.free:
            yield _FeedbackQuery(source, source)
        elif isinstance(source, TableInput) and source.rowid not in used:
            terms = _own_conditions(block, source)
            if matches_once(source, terms):  # one row, by a unique index
                yield _FeedbackQuery(
                    source, Block((source,), (), terms, None, unchanged(used & source.provides))
                )


def _has_one_row(block: Block) -> bool:
    return bool(block.grouping and not (block.grouping.keys or block.grouping.having))


def _own_conditions(block: Block, source: Input) -> tuple[Expr, ...]:
    return tuple(term for term in block.conditions if frozenset() < term.columns <= source.provides)


def _inner(source: Input) -> tuple[Input, ...]:
    match source:
        case Block():
            return source.parts
        case Union(branches):
            return branches
        case OverBlock(inner):
            return (inner,)
    return ()


def _constants(source: Input | None) -> Iterator[Literal]:
    if isinstance(source, Block):
        having = source.grouping.having if source.grouping else ()
        exprs = (*source.row_expressions(), *having, *(expr for _, expr in source.outputs))
        yield from (part for expr in exprs for part in walk(expr) if isinstance(part, Literal))
    for part in _inner(source) if source else ():
        yield from _constants(part)


def _substituted(source: SomeInput, results: Mapping[Input, _FedBack]) -> SomeInput:
    result: Input = source
    match result:
        case Block():
            result = _substituted_block(result, results)
        case Union(branches):
            result = replace(result, branches=tuple(_substituted(b, results) for b in branches))
        case OverBlock(inner):
            result = replace(result, input=_substituted(inner, results))
    assert isinstance(result, type(source))
    return result


def _could_hide_a_failure(block: Block, source: Input) -> bool:
    """Whether constants in its place could fold away what may fail, as in `1 / qty = NULL`."""
    return any(
        part.columns and not part.columns & source.provides and may_fail(part)
        for expr in block.row_expressions()
        if expr.columns & source.provides
        for part in walk(expr)
    )


def _substituted_block(block: Block, results: Mapping[Input, _FedBack]) -> Block:
    inputs = [_substituted(source, results) for source in block.inputs if source not in results]
    joins, conditions = list[OuterOrSemiJoin](), list(block.conditions)
    one_row = [source for source in block.inputs if source in results]
    for join in block.outer_or_semi_joins:
        if join.input not in results or join.kind in (JoinKind.LEFT, JoinKind.ANTI):
            joins.append(replace(join, input=_substituted(join.input, results)))
            continue
        query, finding, spool = results[join.input]
        if query.tested is None:
            one_row.append(join.input)
        elif finding.rows is None:
            equal = Call("=", (query.tested, *spool.provides), BOOLEAN)
            joins.append(OuterOrSemiJoin(JoinKind.SEMI, spool, (equal,)))
        else:
            values = [value for (value,) in finding.rows if value.value is not None]
            conditions.append(call("IN", [query.tested, *values]) if values else FALSE)

    for source in one_row:
        query, finding, spool = results[source]
        if isinstance(source, TableInput):
            conditions = [term for term in conditions if term not in query.rows.conditions]
        if finding.rows is None or (finding.rows and _could_hide_a_failure(block, source)):
            inputs.append(spool)
            continue
        columns = query.rows.columns
        row = finding.rows[0] if finding.rows else [Literal(None, c.type) for c in columns]
        conditions += [] if finding.rows else [FALSE]
        inputs.append(Block((), outputs=tuple(zip(columns, row, strict=True))))  # to be folded
    return replace(
        block, inputs=tuple(inputs), outer_or_semi_joins=tuple(joins), conditions=tuple(conditions)
    )
