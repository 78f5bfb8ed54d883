"""Statistics as plain JSON. They are kept, not collected again, so stale ones stay stale."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from tdsim.binder.ddl.statistics import part_types
from tdsim.binder.names import Context
from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.histograms import Histogram, Interval, Key
from tdsim.catalog.statistics import Formula, Options, Statistic, Statistics, Summary
from tdsim.catalog.tables import Table

# What JSON has no type for is an object with one member, such as {"date": "2024-02-29"}.
_TAGS: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "timestamp": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
}


def _plain(key: Key) -> list[Any]:
    def one(value: Any) -> Any:
        tagged = (
            {tag: text(value)} for tag, (kind, text, _) in _TAGS.items() if type(value) is kind
        )
        return next(tagged, value)

    return list(map(one, key))


def _key(plain: list[Any]) -> Key:
    def one(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        ((tag, text),) = value.items()
        return _TAGS[tag][2](text)

    return tuple(map(one, plain))


def _percent(text: str | None) -> Decimal | None:
    return None if text is None else Decimal(text)


def described(statistics: Statistics) -> dict[str, Any]:
    summary = statistics.summary
    assert summary
    return {
        **asdict(summary),
        "collected": summary.collected.isoformat(),
        "statistics": list(map(_statistic, statistics)),
    }


def _statistic(statistic: Statistic) -> dict[str, Any]:
    histogram, options = statistic.histogram, statistic.options
    return {
        "columns": [p + 1 if isinstance(p, int) else asdict(p) for p in statistic.parts],
        "name": statistic.name,
        "options": {
            **asdict(options),
            "sample_percent": options.sample_percent and str(options.sample_percent),
        },
        "sampled_percent": statistic.sampled_percent and str(statistic.sampled_percent),
        "collected": statistic.collected.isoformat(),
        "rows": histogram.rows,
        "nulls": histogram.nulls,
        "distinct": histogram.distinct,
        "lowest": histogram.lowest and _plain(histogram.lowest),
        "biased": [[_plain(key), rows] for key, rows in histogram.biased.items()],
        "intervals": [
            [
                *map(_plain, (each.highest, each.mode)),
                *(each.mode_rows, each.fewest_rows, each.other_values, each.other_rows),
            ]
            for each in histogram.intervals
        ],
    }


def restored(catalog: Catalog, table: Table, plain: dict[str, Any]) -> Statistics:
    when = datetime.fromisoformat(plain["collected"])
    defined = (_restored(catalog, table, each) for each in plain["statistics"])
    return Statistics(Summary(plain["rows"], plain["sampled_rows"], when), tuple(defined))


def _restored(catalog: Catalog, table: Table, plain: dict[str, Any]) -> Statistic:
    parts = tuple(
        part - 1 if isinstance(part, int) else Formula(part["text"], tuple(part["reads"]))
        for part in plain["columns"]
    )
    histogram = Histogram(
        rows=plain["rows"],
        nulls=plain["nulls"],
        distinct=plain["distinct"],
        lowest=plain["lowest"] and _key(plain["lowest"]),
        biased={_key(key): rows for key, rows in plain["biased"]},
        intervals=tuple(Interval(_key(a), _key(b), *rest) for a, b, *rest in plain["intervals"]),
    )
    options = plain["options"]
    return Statistic(
        parts,
        part_types(Context(catalog, table.database), table, parts),
        plain["name"],
        Options(**{**options, "sample_percent": _percent(options["sample_percent"])}),
        histogram,
        _percent(plain["sampled_percent"]),
        datetime.fromisoformat(plain["collected"]),
    )
