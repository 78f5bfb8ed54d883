"""What DDL does to the catalog, apart from any one version of it.

Two sessions may each create a table from the same version. Had each made a whole new catalog, the
second to commit would lose the first one's table.
"""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from tdsim.catalog.dictionary import Catalog
from tdsim.catalog.tables import Table

# The fields of a catalog that hold its definitions, each by its key.
_PARTS = tuple(part.name for part in fields(Catalog) if part.default_factory is dict)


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
            if before is not after:
                changed |= {CatalogKey(part, key): None for key in before if key not in after}
                changed |= {
                    CatalogKey(part, k): v for k, v in after.items() if before.get(k) is not v
                }
        return CatalogChange(changed)

    def then(self, later: "CatalogChange") -> "CatalogChange":
        return CatalogChange({**self.new, **later.new})

    def applied_to(self, catalog: Catalog) -> Catalog:
        parts = {part: dict(getattr(catalog, part)) for part in {part for part, _ in self.new}}
        for (part, key), value in self.new.items():
            if value is None:
                parts[part].pop(key, None)
            else:
                parts[part][key] = value
        changes: dict[str, Any] = parts
        return replace(catalog, **changes) if parts else catalog

    def pairs(self, old: Catalog) -> Iterator[tuple[CatalogKey, object | None, object | None]]:
        """Each definition that it changes, as that was in a catalog and as it will be."""
        for definition, value in self.new.items():
            yield definition, getattr(old, definition.part).get(definition.key), value


def means_the_same(old: Table, new: Table) -> bool:
    """Whether two versions of a table differ only in statistics and comments."""
    parts = (part.name for part in fields(Table) if part.name not in ("statistics", "comment"))
    return all(getattr(old, part) is getattr(new, part) for part in parts)
