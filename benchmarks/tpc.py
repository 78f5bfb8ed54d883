"""TPC-H or TPC-DS on tdsim and DuckDB. This is not an audited TPC result.

pip install tpcgen-cli
python benchmarks/tpc.py tpch|tpcds FOLDER [--scale N]

FOLDER has the queries, a file each. They are in DuckDB's source, under extension/tpch/dbgen/queries
and extension/tpcds/dsdgen/queries. Money is held as FLOAT, since the two engines round the quotient
of decimals differently. LIMIT is left out, since rows that tie could make the answers differ.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median, quantiles
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from workload import answer, best_of

import tdsim

# Each edit is made for both engines.
EDITS = {
    r"\s+LIMIT\s+\d+\s*;?\s*$": "",
    r"(?<!')\b(ave|average|cs|ss|value)\b(?!')": r"the_\1",  # Teradata reserves these
    r"DECIMAL\s*\([\d, ]+\)": "FLOAT8",
    r"\b\d+\.\d+\b(?!')": r"\g<0>E0",
    r"\bROUND\((.*), ?2\)": r"(\1)",  # a FLOAT that is nearly a half may round either way
    # In Teradata, the first branch of a UNION sets the length of its text.
    r"('[\w ]+')(?=\s+(AS\s+)?(channel|col_name)\b)": r"CAST(\1 AS VARCHAR(40))",
}


def portable(text: str) -> str:
    for pattern, replacement in EDITS.items():
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return text.replace("FLOAT8", "DOUBLE PRECISION")


def table_in(path: Path) -> pa.Table:
    rows = pq.read_table(path)
    fields = (f.with_type(pa.float64()) if pa.types.is_decimal(f.type) else f for f in rows.schema)
    return rows.cast(pa.schema(fields))


def definition(name: str, schema: pa.Schema) -> str:
    """Sales and returns are hashed alike, and any other table on its first column."""
    kinds = {
        pa.int32(): "INTEGER",
        pa.int64(): "BIGINT",
        pa.float64(): "FLOAT",
        pa.date32(): "DATE",
    }
    columns = (f"{f.name} {kinds.get(f.type, 'VARCHAR(200) CASESPECIFIC')}" for f in schema)
    key = [c for c in schema.names if c.endswith(("_item_sk", "_ticket_number", "_order_number"))]
    index = ", ".join(
        key if name.endswith(("_sales", "_returns", "inventory")) else schema.names[:1]
    )
    return f"CREATE MULTISET TABLE {name} ({', '.join(columns)}) PRIMARY INDEX ({index})"


def comparable(rows: list[tuple[Any, ...]]) -> list[str]:
    def plain(value: Any) -> str:
        is_number = not (value is None or isinstance(value, str) or hasattr(value, "year"))
        return f"{float(value) * 1.000000123:.5g}" if is_number else str(value).rstrip()

    return sorted("|".join(map(plain, row)) for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["tpch", "tpcds"])
    parser.add_argument("queries", type=Path)
    parser.add_argument("--scale", default="0.1")
    options = parser.parse_args()
    connection, duck = tdsim.connect(), duckdb.connect(config={"integer_division": True})
    cursor = connection.cursor()
    with tempfile.TemporaryDirectory() as folder:
        generator = Path(sys.executable).with_name("tpcgen-cli")
        command = [generator, options.suite, "parquet", "-s", options.scale, "-o", folder]
        subprocess.run(command, check=True, capture_output=True)
        for path in set(Path(folder).glob("*.parquet")) - {Path(folder, "dbgen_version.parquet")}:
            duck.from_arrow(rows := table_in(path)).create(path.stem)
            cursor.execute(definition(path.stem, rows.schema))
            connection.load(path.stem, rows)
            known = (f"COLUMN ({c})" for c in rows.column_names if not c.endswith("comment"))
            cursor.execute(f"COLLECT STATISTICS {', '.join(known)} ON {path.stem}")

    first, again, q_errors, others = {}, {}, [], []
    for path in sorted(options.queries.glob("*.sql")):
        query = portable(path.read_text(encoding="utf-8"))
        try:
            (cold, rows), (warm, _) = (best_of(runs, answer, cursor, query) for runs in (1, 2))
        except tdsim.Error as error:
            others.append(f"{path.stem} is refused: {error}")
            continue
        (their_cold, wanted), (their_warm, _) = (best_of(n, answer, duck, query) for n in (1, 2))
        if comparable(rows) != comparable(wanted):
            others.append(f"{path.stem} has another answer.")
            continue
        first[path.stem], again[path.stem] = cold / their_cold, warm / their_warm
        for step in cursor.profile.steps:
            if step.estimated_rows is not None and step.actual_rows is not None:
                ratio = max(step.estimated_rows, 1) / max(step.actual_rows, 1)
                q_errors.append(max(ratio, 1 / ratio))
    print(f"{len(first)} answers agree.", *others, sep="\n")
    for name, ratios in ("first run", first), ("run again", again):
        worst = max(ratios, key=ratios.__getitem__)
        mean = geometric_mean(ratios.values())
        print(f"{name}: {mean:.2f} times DuckDB; worst {ratios[worst]:.1f} ({worst})")
    print(
        f"q-error: median {median(q_errors):.2f}, 90th centile {quantiles(q_errors, n=10)[-1]:.1f}"
    )
    return bool(others)


if __name__ == "__main__":
    sys.exit(main())
