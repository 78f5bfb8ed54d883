"""What DDL does to the catalog, apart from any one version of it.

Two sessions may each create a table from the same version. Had each made a whole new catalog, the
second to commit would lose the first one's table.
"""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import field, fields, replace
from typing import Any, NamedTuple

from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.table_map import TableMap, differing_keys
from tdsim.catalog.tables import Table
from tdsim.dataclass import dataclass

# The fields of a catalog that hold its definitions, each by its key.
_PARTS = tuple(part.name for part in fields(Catalog) if part.default_factory in (dict, TableMap))


class CatalogKey(NamedTuple):
    part: str
    key: Hashable


@dataclass(frozen=True)
class CatalogChange:
    new: Mapping[CatalogKey, object | None] = field(default_factory=dict)  # None: it is dropped

    @staticmethod
    def between(old: Catalog, new: Catalog) -> "CatalogChange":
        changed: dict[CatalogKey, object | None] = {}
        for part in _PARTS:
            before, after = getattr(old, part), getattr(new, part)
            changed |= {CatalogKey(part, k): after.get(k) for k in differing_keys(before, after)}
        return CatalogChange(changed)

    def then(self, later: "CatalogChange") -> "CatalogChange":
        return CatalogChange({**self.new, **later.new})

    def applied_to(self, catalog: Catalog) -> Catalog:
        by_part: dict[str, dict[Any, Any]] = {}
        for (part, key), value in self.new.items():
            by_part.setdefault(part, {})[key] = value
        parts = {part: _changed(getattr(catalog, part), new) for part, new in by_part.items()}
        return replace(catalog, **parts) if parts else catalog

    def pairs(self, old: Catalog) -> Iterator[tuple[CatalogKey, object | None, object | None]]:
        """Each definition that it changes, as that was in a catalog and as it will be."""
        for definition, value in self.new.items():
            yield definition, getattr(old, definition.part).get(definition.key), value


def _changed(definitions: Mapping[Any, Any], changes: Mapping[Any, Any]) -> Any:
    if isinstance(definitions, TableMap):
        return definitions.changed(changes)
    new = {**definitions, **changes}
    for key, value in changes.items():
        if value is None:
            del new[key]
    return new


def means_the_same(old: Table, new: Table) -> bool:
    """Whether two versions of a table differ only in statistics and comments."""
    parts = (part.name for part in fields(Table) if part.name not in ("statistics", "comment"))
    return all(getattr(old, part) is getattr(new, part) for part in parts)
