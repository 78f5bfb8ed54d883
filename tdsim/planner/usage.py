"""What a block does with each table's columns. Advice on statistics and indexes starts here."""

from collections.abc import Iterable, Iterator

from tdsim.catalog.tables import Positions, Table
from tdsim.dataclass import dataclass
from tdsim.datatypes.types import Kind
from tdsim.expressions.nodes import Column, Expr, columns_of
from tdsim.plan.logical import Block, TableInput
from tdsim.planner.conditions import Restrictions, equal_pairs, own_subject
from tdsim.planner.trace import OptimizerTrace


@dataclass(frozen=True)
class Usage:
    """What one block does with one table. The positions are of its columns."""

    occurrence: TableInput
    conditions: tuple[Expr, ...]  # on this table alone
    pinned: Positions  # compared with constants, by = or IN
    ranged: Positions
    tested: Positions  # in any of the conditions
    joined: tuple[Positions, ...]  # a key for each input that it is joined to
    grouped: Positions
    used: Positions

    @property
    def table(self) -> Table:
        return self.occurrence.table


def usages(block: Block) -> Iterator[Usage]:
    """One for each table that a user could redesign."""
    terms = [*block.conditions, *(term for each in block.outer_or_semi_joins for term in each.on)]
    for source in block.parts:
        if isinstance(source, TableInput) and not (source.table.read_only or source.table.query):
            yield _usage(block, source, terms)


def _usage(block: Block, source: TableInput, terms: list[Expr]) -> Usage:
    def positions(columns: Iterable[Expr]) -> Positions:
        wanted = set(columns)
        return tuple(at for at, column in enumerate(source.columns) if column in wanted)

    own = tuple(term for term in terms if term.columns and term.columns <= source.provides)
    domains = {
        subject[0]: domain
        for subject, domain in Restrictions.of(own).domains.items()
        if isinstance(subject[0], Column) and subject == own_subject(subject[0])
    }
    pairs = list(equal_pairs(terms))
    keys = (
        positions(mine for mine, theirs in pairs if theirs in other.provides)
        for other in block.parts
        if other is not source
    )
    return Usage(
        source,
        own,
        pinned=positions(column for column, domain in domains.items() if domain.values),
        ranged=positions(column for column, domain in domains.items() if domain.values is None),
        tested=positions(columns_of(own)),
        joined=tuple(dict.fromkeys(filter(None, keys))),
        grouped=positions(key for _, key in block.grouping.keys) if block.grouping else (),
        used=positions(columns_of(block.row_expressions())),
    )


def lacks_statistics(table: Table, columns: Positions) -> bool:
    collectable = all(table.columns[at].type.kind is not Kind.PERIOD for at in columns)
    return collectable and frozenset(columns) not in table.statistics.by_parts


def missing_statistics(records: OptimizerTrace) -> dict[tuple[Table, Positions], bool]:
    """The statistics that a statement lacks.

    Those on a condition's or a join's columns map to True, since the planner would surely use them.
    """
    wanted: dict[tuple[Table, Positions], bool] = {}
    for usage in (usage for record in records.blocks for usage in usages(record.written)):
        sure = [*((at,) for at in usage.tested), *usage.joined]
        for columns in (*sure, usage.pinned, usage.grouped):
            if columns and lacks_statistics(usage.table, columns):
                key = usage.table, columns
                wanted[key] = wanted.get(key, False) or columns in sure
    return wanted
