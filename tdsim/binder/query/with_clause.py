"""Binds WITH. A query that is used once is a derived table; any other is spooled and shared."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tdsim import errors
from tdsim.binder.expressions import unordered
from tdsim.binder.nesting import Nesting
from tdsim.binder.query.from_clause import with_names
from tdsim.binder.query.set_operations import bind_branch, common_outputs, conformed
from tdsim.binder.trees import nodes_in
from tdsim.expressions.nodes import Column, Items
from tdsim.plan.blocks import passed_on
from tdsim.plan.logical import Block, Output, Query, Recursion, Shared, SpoolInput, Union
from tdsim.syntax import nodes as ast


def _tables_in(tree: object) -> Iterator[str]:
    for node in nodes_in(tree):
        if isinstance(node, ast.TableName) and not node.name.database:
            yield node.name.name.text.lower()


def _with_new_columns(outputs: tuple[Output, ...]) -> tuple[Items, tuple[Output, ...]]:
    items = tuple((Column(o.column.name, o.column.type), o.column) for o in outputs)
    return items, tuple(replace(o, column=c) for o, (c, _) in zip(outputs, items, strict=True))


class WithBinder:
    def __init__(self, nesting: Nesting, node: ast.With) -> None:
        self.node = node
        self.uses = Counter(_tables_in(node))
        self.shared: dict[ast.Name, tuple[Block | Recursion, tuple[Output, ...]]] = {}
        self.open: list[ast.Name] = []
        own = {d.name.text.lower(): partial(self._use, d) for d in node.definitions}
        if len(own) < len(node.definitions):
            raise errors.SYNTAX("Two queries in WITH have the same name.", span=node.span)
        for inner in nodes_in(node.definitions):
            if isinstance(inner, ast.With):
                raise errors.NESTED_WITH(span=inner.span)
        self.nesting = replace(nesting, named={**nesting.named, **own})

    def bind(self) -> Query:
        for definition in self.node.definitions:
            if not self.uses[definition.name.text.lower()]:
                self._use(definition, self.nesting)  # for its errors
        return self.nesting.bind(self.node.query)

    def _use(self, definition: ast.NamedQuery, user: Nesting) -> Query:
        """One reference to a named query."""
        name, key = definition.name, definition.name.text.lower()
        if name in self.open:
            raise errors.CIRCULAR("query", name.text, span=name.span)
        if name not in self.shared:
            # Without RECURSIVE, its own name means the table of that name.
            named = {other: use for other, use in self.nesting.named.items() if other != key}
            nesting = replace(
                self.nesting, outer=None, named=named, padded=user.padded, depth=user.depth
            )
            self.open.append(name)
            if definition.recursive and key in _tables_in(definition.query):
                self.shared[name] = _recursion(nesting, definition)
            else:
                _require_other_table(nesting, definition)
                query = with_names(unordered(nesting, definition.query), name, definition.columns)
                if self.uses[key] < 2:
                    self.open.pop()
                    return query
                self.shared[name] = query.block, query.outputs
            self.open.pop()
        rows, outputs = self.shared[name]
        items, outputs = _with_new_columns(outputs)
        return Query(Block((Shared(rows, items),), outputs=passed_on(items)), outputs)


def _require_other_table(nesting: Nesting, definition: ast.NamedQuery) -> None:
    key = definition.name.text.lower()
    for node in nodes_in(definition.query):
        if not isinstance(node, ast.TableName):
            continue
        if key in _tables_in(node) and not nesting.context.look_up(node.name):
            hint = "A query that reads itself needs WITH RECURSIVE."
            raise errors.NO_SUCH_OBJECT(node.name.name.text, span=node.name.span, hint=hint)


def _recursion(
    nesting: Nesting, definition: ast.NamedQuery
) -> tuple[Recursion, tuple[Output, ...]]:
    node, key = definition.query, definition.name.text.lower()
    if not (isinstance(node, ast.SetOperation) and node.operator == "UNION"):
        raise _bad_recursion("It needs a seed, UNION ALL, and a part that reads itself.", node)
    if not node.keep_duplicates:
        raise _bad_recursion("Write UNION ALL.", node)
    seeds = [branch for branch in node.branches if key not in _tables_in(branch)]
    steps = [branch for branch in node.branches if key in _tables_in(branch)]
    if not seeds:
        raise _bad_recursion("One part, the seed, must not read the query itself.", node)
    for step in steps:
        _check_step(step, key)

    first = [bind_branch(nesting, seed) for seed in seeds]
    named = with_names(first[0], definition.name, definition.columns).outputs
    while True:
        _, outputs = _with_new_columns(named)
        columns = [output.column for output in outputs]
        previous = SpoolInput(frozenset(columns))
        last_round = partial(_last_round, previous, outputs)
        inside = replace(nesting, named={**nesting.named, key: last_round})
        later = [bind_branch(inside, step) for step in steps]
        seeded = replace(first[0], outputs=outputs)
        named = common_outputs([seeded, *first[1:], *later], [*seeds, *steps])
        # If some part makes a column UNICODE, the recursive parts must read it as that.
        if [output.column.type for output in named] == [column.type for column in columns]:
            break
    zone = nesting.context.time_zone
    seed, again = (
        Union(tuple(conformed(*pair, columns, zone) for pair in zip(queries, nodes, strict=True)))
        for queries, nodes in ((first, seeds), (later, steps))
    )
    return Recursion(seed, previous, again), outputs


def _last_round(previous: SpoolInput, outputs: tuple[Output, ...], _: Nesting) -> Query:
    items, renamed = _with_new_columns(outputs)
    return Query(Block((previous,), outputs=items), renamed)


def _check_step(step: ast.Query, key: str) -> None:
    """Each round sees only the last round's rows, so nothing may need all of them at once."""
    if not isinstance(step, ast.Select) or list(_tables_in(step)).count(key) > 1:
        raise _bad_recursion("The recursive part is one SELECT that reads the query once.", step)
    if step.distinct or step.group_by or step.having or step.sample:
        raise _bad_recursion("The recursive part cannot group, sample or use DISTINCT.", step)
    if step.expand or step.normalize:
        raise _bad_recursion("The recursive part cannot use EXPAND ON or NORMALIZE.", step)
    inner = {id(n) for q in nodes_in(step) if _is_inner_query(q) for n in nodes_in(q)}
    for node in nodes_in(step):
        if isinstance(node, ast.AggregateCall | ast.WindowCall) and id(node) not in inner:
            raise _bad_recursion("The recursive part cannot use aggregates or windows.", node)
        if key in _tables_in(_closed_to_recursion(node)):
            rule = "The query cannot read itself in a subquery, or where an outer join pads it."
            raise _bad_recursion(rule, node)


def _is_inner_query(node: ast.Node) -> bool:
    return isinstance(node, ast.AnySubquery | ast.DerivedTable)


def _closed_to_recursion(node: ast.Node) -> ast.Node | None:
    """The part of a node in which a recursive query may not read itself, if there is one."""
    if isinstance(node, ast.Join):
        padded = {ast.JoinType.LEFT: node.right, ast.JoinType.RIGHT: node.left}
        return node if node.type is ast.JoinType.FULL else padded.get(node.type)
    return node if _is_inner_query(node) else None


def _bad_recursion(rule: str, node: ast.Node) -> errors.Error:
    return errors.BAD_RECURSION(span=node.span, hint=rule)
