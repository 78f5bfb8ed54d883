"""PIVOT, UNPIVOT and table functions. Each is a kind of derived table."""

from tdsim import errors
from tdsim.errors import Span
from tdsim.syntax import nodes
from tdsim.syntax.builders.rules import node_rule, rule
from tdsim.syntax.nodes import Constant, Expression, Name, SelectItem, UnpivotItem

Names = tuple[Name, ...]
Source = nodes.TableName | nodes.DerivedTable

_UNPIVOT_OPTIONS = ("VALUE_COLUMNS", "UNPIVOT_COLUMN", "COLUMN_LIST")
_OPTIONAL = ("COLUMN_ALIAS_LIST", "INCLUDE_NULLS")


def _everything(source: Source) -> nodes.Select:
    return nodes.Select((nodes.Star(None, span=source.span),), (source,), span=source.span)


@rule
def pivot_value(
    span: Span, values: Expression | tuple[Expression, ...], alias: Name | None
) -> nodes.PivotValue:
    return nodes.PivotValue(values if isinstance(values, tuple) else (values,), alias, span=span)


@rule
def pivot(
    span: Span,
    source: Source,
    pivotings: tuple[nodes.Pivoting, ...],
    alias: Name,
    columns: Names | None,
) -> nodes.Pivot:
    name = source.alias or source.name.name if isinstance(source, nodes.TableName) else source.alias
    return nodes.Pivot(_everything(source), alias, columns or (), name, pivotings, span=span)


@rule
def unpivot_item(span: Span, columns: Names, label: Expression | None = None) -> UnpivotItem:
    default = Constant("_".join(column.text for column in columns), span=span)
    return UnpivotItem(columns, label or default, span=span)


@rule
def unpivot(
    span: Span,
    source: Source,
    nulls: str | None,
    values: Names,
    label: Name,
    groups: tuple[UnpivotItem, ...],
    alias: Name,
    columns: Names | None,
) -> nodes.Unpivot:
    query, include_nulls = _everything(source), nulls == "INCLUDE NULLS"
    return nodes.Unpivot(
        query, alias, columns or (), values, label, groups, include_nulls, span=span
    )


@rule
def td_unpivot(
    span: Span,
    source: nodes.TableName | nodes.Query,
    options: tuple[tuple[Name, *tuple[Constant, ...]], ...],
    alias: Name,
    columns: Names | None,
) -> nodes.Unpivot:
    """The table operator that UNPIVOT is another way to write."""
    given: dict[str, list[Constant]] = {}
    for option, *texts in options:
        if (word := option.text.upper()) not in (*_UNPIVOT_OPTIONS, *_OPTIONAL) or word in given:
            hint = f"It takes each of {', '.join((*_UNPIVOT_OPTIONS, *_OPTIONAL))} at most once."
            raise errors.SYNTAX(f"TD_UNPIVOT cannot take {word} here.", span=option.span, hint=hint)
        given[word] = texts
    for missing in (word for word in _UNPIVOT_OPTIONS if word not in given):
        raise errors.SYNTAX(f"TD_UNPIVOT needs {missing}.", span=span)

    def names(*texts: Constant) -> Names:
        parts = ((part, text.span) for text in texts for part in str(text.value).split(","))
        return tuple(Name(part.strip().strip('"'), span=place) for part, place in parts)

    lists, labels = given["COLUMN_LIST"], given.get("COLUMN_ALIAS_LIST")
    label, *others = names(*given["UNPIVOT_COLUMN"])
    nulls = [str(text.value).upper() for text in given.get("INCLUDE_NULLS", ())]
    if others or (labels and len(labels) != len(lists)) or nulls not in ([], ["YES"], ["NO"]):
        rule = "one UNPIVOT_COLUMN, an alias for each column list, and INCLUDE_NULLS 'Yes' or 'No'"
        raise errors.SYNTAX(f"TD_UNPIVOT takes {rule}.", span=span)
    groups = tuple(
        unpivot_item(text.span, names(text), labels[at] if labels else None)
        for at, text in enumerate(lists)
    )
    query = _everything(source) if isinstance(source, nodes.TableName) else source
    values = names(*given["VALUE_COLUMNS"])
    return nodes.Unpivot(
        query, alias, columns or (), values, label, groups, nulls == ["YES"], span=span
    )


@rule
def table_function(
    span: Span,
    function: nodes.ObjectName,
    args: tuple[Expression, ...],
    returns: tuple[nodes.Declaration, ...],
    alias: Name,
    columns: Names | None,
) -> nodes.SplitToTable:
    library = function.database.text.upper() if function.database else "TD_SYSFNLIB"
    if (library, function.name.text.upper()) != ("TD_SYSFNLIB", "STRTOK_SPLIT_TO_TABLE"):
        raise errors.NOT_SIMULATED(f"the table function {function.name.text}", span=function.span)
    if len(args) != 3 or len(returns) != 3:
        hint = "It takes (key, string, delimiters), and RETURNS (key, number, token)."
        raise errors.SYNTAX(
            "wrong number of columns for STRTOK_SPLIT_TO_TABLE.", span=span, hint=hint
        )
    query = nodes.Select(tuple(SelectItem(arg, None, span=arg.span) for arg in args), span=span)
    names = columns or tuple(column.name for column in returns)
    types = tuple(column.attributes for column in returns)
    return nodes.SplitToTable(query, alias, names, types, span=span)


node_rule("pivoting", nodes.Pivoting)
