"""The named functions beyond the operators and the core that the engine itself relies on."""

from tdsim.expressions.function import Function
from tdsim.expressions.library import (
    abbreviations,
    calendars,
    conversions,
    dates,
    numbers,
    partitions,
    regular_expressions,
    statistics,
    strings,
)

LIBRARY: tuple[Function, ...] = (
    tuple(
        function
        for family in (
            numbers,
            strings,
            regular_expressions,
            dates,
            calendars,
            conversions,
            abbreviations,
            statistics,
        )
        for function in family.FUNCTIONS
    )
    + partitions.FUNCTIONS
)
