"""What the registry knows about one operator or function."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, IntEnum, auto
from typing import NamedTuple, Protocol, TypeAlias

import pyarrow as pa

from tdsim.dataclass import dataclass
from tdsim.datatypes.arrays import Vector
from tdsim.datatypes.types import DataType
from tdsim.expressions.nodes import Call, Column, Expr


class Rows(Protocol):
    """The rows that a kernel works on. It asks for its arguments, so it can leave some out."""

    @property
    def length(self) -> int: ...

    @property
    def amp_count(self) -> int: ...

    def operand(self, expr: Expr) -> pa.Array:
        """A value for each row, or a single one that stands for them all."""

    def column(self, expr: Expr) -> pa.Array:
        """A value for each row."""

    def subset(self, positions: Vector) -> "Rows":
        """The rows at some rising positions."""

    def over(self, columns: Mapping[Column, pa.Array]) -> "Rows":
        """As many rows, with other columns."""


class Signature(NamedTuple):
    arguments: Sequence[DataType]  # what each argument is converted to
    result: DataType


class WrongArguments(Exception):
    """Raised by a typing rule; the caller knows the function's name and words the error."""


# Like an operand, a kernel's result may be one value that stands for all the rows.
Kernel: TypeAlias = Callable[[Call, Rows], pa.Array]
Typing: TypeAlias = Callable[[Sequence[Expr]], Signature]
# Gives a function in terms of others. It is handed the builder of calls, and the arguments.
Builder: TypeAlias = Callable[[str, Sequence[Expr]], Expr]
Rewrite: TypeAlias = Callable[[Builder, Sequence[Expr]], Expr]


class Nulls(Enum):
    """When a result is NULL."""

    ANY = auto()  # when any argument is
    FIRST = auto()  # when the first argument is, and perhaps when another is
    ALL = auto()  # only when all the arguments are
    LOGIC = auto()  # when all the arguments are, and perhaps when some are: AND, OR
    PERHAPS = auto()  # only if some argument is, but not always then: CASE
    SOMETIMES = auto()  # when the first argument is, and at other times too: NULLIF
    UNRELATED = auto()  # the arguments' NULLs say nothing about it
    NEVER = auto()


class Precedence(IntEnum):
    CONNECTIVE = auto()
    PREDICATE = auto()
    PHRASE = auto()  # x (INTEGER)
    CONCATENATION = auto()
    SUM = auto()
    PRODUCT = auto()
    POWER = auto()
    SIGN = auto()
    ATOM = auto()


@dataclass(frozen=True)
class Function:
    name: str
    arity: tuple[int, int | None]  # the fewest and the most arguments
    typing: Typing | None  # None where `call` builds the expression by a rule of its own
    kernel: Kernel | None  # None where that rule gives calls of other functions
    usage: str = ""  # empty for the engine's own functions
    summary: str = ""
    nulls: Nulls = Nulls.ANY
    # A template for each number of arguments, from the fewest up; none for NAME(a, b).
    written: tuple[str, ...] = ()
    precedence: Precedence = Precedence.ATOM
    synonyms: tuple[str, ...] = ()
    foldable: bool = True
    rewrite: Rewrite | None = None
