"""Answers that come from the dictionary, without a plan."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from tdsim import errors
from tdsim.amps.storage import Storage
from tdsim.binder.ddl.error_tables import find_error_table
from tdsim.binder.ddl.rename_and_comment import find_commented
from tdsim.binder.ddl.required_rights import require_any, require_to_describe
from tdsim.binder.dml.changes import bind_change
from tdsim.binder.names import Context
from tdsim.binder.query.queries import bind_query
from tdsim.binder.trees import nodes_in
from tdsim.catalog.dictionary import Catalog, Object
from tdsim.catalog.objects import View
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass
from tdsim.engine.dictionary.help import answer, help_on, result_column
from tdsim.engine.dictionary.show import show
from tdsim.engine.dictionary.statistics import help_statistics, show_statistics
from tdsim.engine.result import Activity, Result
from tdsim.executor.profile import Profile
from tdsim.explain.layout import Paragraph, filled
from tdsim.plan.requests import Plan
from tdsim.syntax import nodes as ast


@dataclass(frozen=True)
class ObjectSummary:
    database: str
    name: str
    kind: str
    rows: int
    primary_index: tuple[str, ...]
    unique: bool
    secondary_indexes: int


def summaries(catalog: Catalog, storage: Storage) -> list[ObjectSummary]:
    return [
        ObjectSummary(
            table.database,
            table.name,
            table.kind,
            len(storage.get(table)),
            table.names(table.primary_index),
            table.unique_primary_index,
            len(table.secondary_indexes),
        )
        for table in catalog.tables.values()
        if not table.read_only
    ]


def text_result(activity: Activity, title: str, lines: Sequence[str]) -> Result:
    return Result(activity, len(lines), (result_column(title, lines),), Profile())


def explain_result(paragraphs: Sequence[Paragraph], plans: Sequence[Plan]) -> Result:
    rows = text_result(Activity.EXPLAIN, "Explanation", filled(paragraphs))
    return replace(rows, explained=tuple(plans), explanation=tuple(paragraphs))


def report(
    context: Context,
    storage: Storage,
    node: ast.Show
    | ast.ShowRequest
    | ast.Help
    | ast.HelpStatistics
    | ast.ShowStatistics
    | ast.Comment,
    logon: datetime,
) -> Result:
    if isinstance(node, ast.Show | ast.Help) and node.by_data_table is not None:
        log = find_error_table(context, node)
        names = (ast.Name(text, span=node.span) for text in (log.database, log.name))
        node = replace(node, name=ast.ObjectName(*names, span=node.span))
    require_to_describe(context, node)
    match node:
        case ast.Show():
            return text_result(
                Activity.SHOW, "Request Text", show(context.catalog, _shown(context, node))
            )
        case ast.ShowRequest(request):
            unchecked = replace(context, trusted=True)  # it is bound only to find its mistakes
            if isinstance(request, ast.Query):
                bind_query(unchecked, request)
            else:
                bind_change(unchecked, request)
            used = dict.fromkeys(_used_by(context, request))
            for found in used:
                require_any(context, found, node.span)
            lines = [line for found in used for line in show(context.catalog, found)]
            return text_result(Activity.SHOW, "Request Text", lines)
        case ast.Help():
            return help_on(context, storage, node, logon)
        case ast.HelpStatistics():
            return help_statistics(context, storage, node)
        case ast.ShowStatistics():
            return text_result(Activity.SHOW, "Request Text", show_statistics(context, node))
        case ast.Comment():
            return answer([{"Comment": find_commented(context, node).comment}])


def _used_by(context: Context, tree: ast.Node) -> Iterator[Object]:
    """Each table with its join and hash indexes, and each view after what it reads."""
    parts = list(nodes_in(tree))
    own = {part.name.text.lower() for part in parts if isinstance(part, ast.NamedQuery)}
    for part in parts:
        match part:
            case ast.TableName(name) | ast.InsertValues(name) | ast.InsertSelect(name):
                found = (
                    context.look_up(name)
                    if name.database or name.name.text.lower() not in own
                    else None
                )
                if isinstance(found, View):
                    view = context.open_view(found, name)
                    yield from _used_by(view.context, view.query)
                    yield found
                elif isinstance(found, Table) and not found.read_only:
                    yield found
                    yield from context.catalog.join_indexes_on(found)


def _shown(context: Context, node: ast.Show) -> Object:
    if node.temporary:
        return context.find_global_temporary(node.name)
    found = context.look_up(node.name) if node.kind is ast.ObjectKind.VIEW else None
    if isinstance(found, Table) and found.read_only:
        hint = "HELP VIEW lists its columns."
        raise errors.NOT_SIMULATED("the text of a built-in view", span=node.name.span, hint=hint)
    return context.find_kind(node.name, node.kind)
