"""Our `@dataclass` behaves as the standard one does, which gives the expected answers."""

import dataclasses
import inspect
from dataclasses import FrozenInstanceError, asdict, field, replace
from typing import ClassVar

import pytest

from tdsim.dataclass import dataclass


def observations(decorator, **options):
    @decorator(**options)
    class Base:
        span: int = field(default=0, kw_only=True, compare=False, repr=False)
        kind: ClassVar[str] = "base"

    @decorator(**options)
    class Node(Base):
        name: str
        size: int = 3
        notes: list = field(default_factory=list, compare=False)
        seen: list = field(default_factory=list, init=False, compare=False)
        twice: int = field(init=False)

        def __post_init__(self):
            object.__setattr__(self, "twice", 2 * self.size)

    @decorator(**options)
    class Own(Node):
        def __hash__(self):
            return 7

        def __repr__(self):
            return "own"

    class Plain(Node):
        pass

    a = Node(name="a", span=1)
    for observe in (
        lambda: [(p.name, p.kind) for p in inspect.signature(Node).parameters.values()],
        lambda: (repr(a), asdict(a), Node.__match_args__, a.notes is Node(name="a").notes),
        lambda: (a == Node(name="a", notes=[1]), a != Node(name="b"), a == Own(name="a"), a == 1),
        lambda: len({a, Node(name="a"), Node(name="b"), Base(), Base(span=2)}),
        lambda: (hash(Own(name="a")), repr(Own(name="a"))),
        lambda: asdict(replace(a, size=5)),
        lambda: Node("a", 4).size,
        lambda: Node(),
        lambda: Node(name="a", twice=1),
        lambda: setattr(a, "name", "b"),
        lambda: setattr(a, "other", "b"),
        lambda: delattr(a, "name"),
        lambda: setattr(Plain(name="a"), "name", "b"),
        lambda: setattr(Plain(name="a"), "other", "b"),
    ):
        try:
            yield observe()
        except (TypeError, FrozenInstanceError) as error:
            yield type(error)


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("eq", [False, True])
@pytest.mark.parametrize("kw_only", [False, True])
def test_it_behaves_as_the_standard_one(frozen, eq, kw_only):
    options = {"frozen": frozen, "eq": eq, "kw_only": kw_only}
    assert [*observations(dataclass, **options)] == [
        *observations(dataclasses.dataclass, **options)
    ]
