"""The named functions beyond the operators and the core that the engine itself relies on."""

from tdsim.expressions.function import Function
from tdsim.expressions.library import (
    abbreviations,
    bits,
    calendars,
    conversions,
    dates,
    numbers,
    partitions,
    query_bands,
    regular_expressions,
    statistics,
    strings,
)

_FAMILIES = (
    numbers,
    bits,
    strings,
    regular_expressions,
    dates,
    calendars,
    conversions,
    query_bands,
    abbreviations,
    statistics,
    partitions,
)
LIBRARY: tuple[Function, ...] = tuple(each for family in _FAMILIES for each in family.FUNCTIONS)
