"""Plans what becomes of the rows that a change cannot store.

    INSERT INTO t SELECT ... LOGGING ERRORS

1. The MERGE step stores the good rows, and spools the others with the number of each one's error.
2. New rows that lack their parent are added to that spool.
3. The spool is stored in the error table. A load utility is sent the spool instead.
"""

from collections.abc import Iterator
from dataclasses import replace

from tdsim import errors
from tdsim.catalog.tables import ForeignKey, Table, row_bytes
from tdsim.datatypes.types import INTEGER, SMALLINT, varchar
from tdsim.expressions.build import call, cast, literal
from tdsim.expressions.nodes import Column, Expr, Literal
from tdsim.plan.logical import Block, ErrorLogging
from tdsim.plan.requests import Plan
from tdsim.plan.spools import AmpScope, Confidence, Estimate, Rejects, Spool, Target
from tdsim.plan.steps import LogErrors, Step
from tdsim.planner.candidates import from_spool, retargeted
from tdsim.planner.distribution import scattered
from tdsim.planner.dml.constraints import orphans
from tdsim.planner.dml.write_costs import costed
from tdsim.planner.dml.writes import deliver
from tdsim.planner.join_indexes.maintenance import Delta
from tdsim.planner.queries import Planner


class ErrorLog:
    def __init__(self, planner: Planner, table: Table, logging: ErrorLogging) -> None:
        self._planner, self._logging = planner, logging
        row = tuple(Column(column.name, column.type) for column in table.columns)
        facts = (
            Column("ErrorCode", INTEGER),
            Column("FieldId", SMALLINT),
            Column("IndexNumber", SMALLINT),
            Column("DMLType", varchar(1)),
        )
        self._columns = (*row, *facts, *filter(None, [logging.arrival]))
        spool = Spool(AmpScope.ALL, row_bytes(column.type for column in self._columns))
        self.rejects = Rejects(
            spool, row, *facts, logging.arrival, logging.whole_rows, logging.marks_missing
        )

    def orphan_steps(self, added: Delta, key: ForeignKey) -> tuple[Step, ...]:
        planner = self._planner
        test = orphans(added.spool, added.rows, planner.catalog.tables[key.parent_id], key, "")
        facts = errors.BAD_REFERENCE.code, key.columns[0] + 1, None, "I"
        values: list[Expr] = [*added.rows.columns, *map(literal, facts)]
        pairs = zip(self._columns, values, strict=True)
        block = replace(test.rows, outputs=tuple((c, cast(value, c.type)) for c, value in pairs))
        rows = planner.spool(block)
        return retargeted(rows, spool=self.rejects.spool, append=True).steps

    def finished(self, plan: Plan) -> Plan:
        if self._logging.table is None:
            items = tuple((column, column) for column in self._columns)
            return replace(plan, answer=Target(self.rejects.spool, items))
        return replace(plan, steps=(*plan.steps, *self._logging_steps(self._logging.table)))

    def _logging_steps(self, table: Table) -> Iterator[Step]:
        planner, known = self._planner, self._planner.estimator
        size, spread = Estimate(1, Confidence.NO), scattered(known.amp_count)
        rejected = from_spool((), self.rejects.spool, size, known, spread, 0)
        source = planner.spool_input(self._columns, rejected)
        values = self._facts() | {column.name: column for column in self.rejects.row}
        outputs = tuple(
            (Column(c.name, c.type), cast(values.get(c.name, Literal(None, c.type)), c.type))
            for c in table.columns
        )
        found = deliver(planner, Block((source,), outputs=outputs), table.primary_index)
        step = LogErrors(found.source, table, found.values, limit=self._logging.limit)
        yield from found.steps
        yield replace(costed(step, found.rows), amp_scope=AmpScope.ALL)

    def _facts(self) -> dict[str, Expr]:
        """The error table's own columns. The step itself numbers the errors, and dates them."""
        rejects, kinds = self.rejects, list[Expr]()
        for failure, letter in (errors.DUPLICATE_SECONDARY_KEY, "U"), (errors.BAD_REFERENCE, "R"):
            kinds += call("=", [rejects.code, literal(failure.code)]), literal(letter)
        return {
            "ETC_DMLType": rejects.action,
            "ETC_ErrorCode": rejects.code,
            "ETC_IndexNumber": call("NULLIF", [rejects.index, literal(0)]),
            "ETC_IdxErrType": call("CASE", [*kinds, literal(None)]),
            "ETC_FieldId": call("NULLIF", [rejects.field, literal(0)]),
        }
