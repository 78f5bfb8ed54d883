"""What every node has, and the names of things."""

from dataclasses import field

from tdsim.dataclass import dataclass
from tdsim.errors import Span


@dataclass(frozen=True)
class Node:
    span: Span = field(kw_only=True, compare=False, repr=False)


@dataclass(frozen=True)
class Name(Node):
    text: str  # as written, less any double quotes


@dataclass(frozen=True)
class ObjectName(Node):
    database: Name | None
    name: Name
