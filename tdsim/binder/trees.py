"""The walks over a syntax tree."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from typing import Any, TypeVar

from tdsim.syntax.nodes import AnySubquery, Expression, Node, Operation

Tree = TypeVar("Tree")


def nodes_in(tree: object) -> Iterator[Node]:
    """Every node of a tree, or of a tuple of trees."""
    if isinstance(tree, Node):
        yield tree
        tree = tuple(getattr(tree, part.name) for part in fields(tree))
    if type(tree) is tuple:
        for part in tree:
            yield from nodes_in(part)


def has_subquery(tree: object) -> bool:
    return any(isinstance(node, AnySubquery) for node in nodes_in(tree))


def and_terms(condition: Expression | None) -> tuple[Expression, ...]:
    if isinstance(condition, Operation) and condition.name == "AND":
        return tuple(term for part in condition.args for term in and_terms(part))
    return (condition,) if condition else ()


def rewritten(tree: Tree, change: Callable[[Node], Node]) -> Tree:
    """Rewrite from the bottom up."""

    def visit(part: object) -> Any:
        if type(part) is tuple:
            return tuple(map(visit, part))
        if not isinstance(part, Node):
            return part
        return change(replace(part, **{f.name: visit(getattr(part, f.name)) for f in fields(part)}))

    result: Tree = visit(tree)
    return result
