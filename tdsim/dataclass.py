"""The standard `@dataclass`, except that each method is compiled when it is first used.

The standard one writes and compiles up to six methods as each class is defined. For our hundreds
of nodes and steps that takes a third of a second, though a run uses few of them. The fields are
still the standard library's, so its `field`, `fields`, `replace` and `asdict` work as usual.
"""

import dataclasses
from collections.abc import Callable
from functools import partial
from reprlib import recursive_repr
from typing import Any, NoReturn, TypeVar, dataclass_transform, overload

Class = TypeVar("Class", bound=type)


@overload
def dataclass(cls: Class, /) -> Class: ...
@overload
def dataclass(
    *, frozen: bool = False, eq: bool = True, kw_only: bool = False
) -> Callable[[Class], Class]: ...
@dataclass_transform(field_specifiers=(dataclasses.field,))
def dataclass(
    cls: Any = None, /, *, frozen: bool = False, eq: bool = True, kw_only: bool = False
) -> Any:
    if cls is None:
        return partial(dataclass, frozen=frozen, eq=eq, kw_only=kw_only)
    cls.__doc__ = cls.__doc__ or cls.__name__  # or one would be made from __init__'s signature
    dataclasses.dataclass(cls, init=False, repr=False, eq=False, kw_only=kw_only)
    methods: dict[str, object] = {"__init__": _Deferred(cls, _init), "__repr__": _repr}
    if frozen:
        methods |= {"__setattr__": _set_attribute, "__delattr__": _delete_attribute}
    if eq:
        methods["__eq__"] = _Deferred(cls, _eq)
        methods["__hash__"] = _Deferred(cls, _hash) if frozen else None
    for name, method in methods.items():
        if vars(cls).get(name) is None:  # a method that the class defines itself is kept
            setattr(cls, name, method)
    return cls


class _Deferred:
    """Stands in a class for a method. When it is looked up, it puts the method in its own place."""

    def __init__(self, cls: type, write: Callable[[Any], str]) -> None:
        self._cls, self._write = cls, write

    def __get__(self, instance: object, owner: type) -> Any:
        known = {"_fields": vars(self._cls)["__dataclass_fields__"], "_UNSET": dataclasses.MISSING}
        defined: dict[str, Any] = {}
        exec(self._write(self._cls), known, defined)
        [(name, method)] = defined.items()
        method.__qualname__ = f"{self._cls.__qualname__}.{name}"
        setattr(self._cls, name, method)
        return method.__get__(instance, owner)


def _init(cls: Any) -> str:
    by_position: list[str] = []
    by_keyword: list[str] = []
    body = ["_own = self.__dict__"]  # which a frozen class, too, lets us write to
    for field in dataclasses.fields(cls):
        name = parameter = value = field.name
        if field.default_factory is not dataclasses.MISSING:
            made = f"_fields[{name!r}].default_factory()"
            parameter = f"{name}=_UNSET"
            value = f"{made} if {name} is _UNSET else {name}" if field.init else made
        elif not field.init:
            continue
        elif field.default is not dataclasses.MISSING:
            parameter = f"{name}=_fields[{name!r}].default"
        if field.init:
            (by_keyword if field.kw_only else by_position).append(parameter)
        body.append(f"_own[{name!r}] = {value}")
    if hasattr(cls, "__post_init__"):
        body.append("self.__post_init__()")
    parameters = ["self", *by_position, *(["*", *by_keyword] if by_keyword else [])]
    return f"def __init__({', '.join(parameters)}): {'; '.join(body)}"


def _eq(cls: Any) -> str:
    same = f"{_compared(cls, 'self')} == {_compared(cls, 'other')}"
    alike = "other.__class__ is self.__class__"
    return f"def __eq__(self, other): return {same} if {alike} else NotImplemented"


def _hash(cls: Any) -> str:
    return f"def __hash__(self): return hash({_compared(cls, 'self')})"


def _compared(cls: Any, whose: str) -> str:
    """The source of a tuple of the fields that count for equality, as in (self.a, self.b, )."""
    return f"({''.join(f'{whose}.{f.name}, ' for f in dataclasses.fields(cls) if f.compare)})"


@recursive_repr()
def _repr(self: Any) -> str:
    shown = (f"{f.name}={getattr(self, f.name)!r}" for f in dataclasses.fields(self) if f.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _set_attribute(self: Any, name: str, value: object) -> None:
    # A subclass that is not itself a dataclass may add attributes of its own.
    if name in self.__dataclass_fields__ or "__dataclass_fields__" in vars(type(self)):
        raise dataclasses.FrozenInstanceError(f"cannot assign to field {name!r}")
    object.__setattr__(self, name, value)


def _delete_attribute(_self: object, name: str) -> NoReturn:
    raise dataclasses.FrozenInstanceError(f"cannot delete field {name!r}")
