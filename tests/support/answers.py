"""Asking a system for values, as text that shows their scale and blanks."""

import re
from decimal import Decimal

import pytest

import tdsim


def system(*statements, amps=4):
    cursor = tdsim.connect(amps=amps).cursor()
    for statement in statements:
        cursor.execute(statement)
    return cursor


def shown(value):
    if value is None:
        return "NULL"
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def rows(cursor, sql, *parameters):
    cursor.execute(sql, parameters)
    return ["|".join(map(shown, row)) for row in cursor.fetchall()]


def truth(cursor, condition):
    sql = f"SELECT CASE WHEN {condition} THEN 'true' WHEN NOT ({condition}) THEN 'false' END"
    return {"true": True, "false": False, "NULL": None}[rows(cursor, sql)[0]]


def failure(cursor, sql, *parameters):
    with pytest.raises(tdsim.Error) as caught:
        cursor.execute(sql, parameters)
    return caught.value.code


def examples(table):
    """Lines of `SQL => answer`, as test parameters. A line may break before the arrow."""
    lines = (line.strip() for line in re.sub(r"\s+=>", " =>", table).splitlines())
    return [tuple(part.strip() for part in line.rsplit("=>", 1)) for line in lines if line]


def answer(cursor, select_list):
    """One row's values, or the number of the error."""
    try:
        (row,) = rows(cursor, f"SELECT {select_list}")
    except tdsim.Error as error:
        return f"error {error.code}"
    return row
