"""The catalogs of a database. `Store` runs this folder's other queries itself."""

from typing import TypedDict, cast

from toolpath_cypher.database import Database
from toolpath_cypher.loading import query_text


class CatalogRow(TypedDict):
    name: str
    tools: int
    sources: int
    model: str


def listed(database: Database) -> list[CatalogRow]:
    return cast(list[CatalogRow], database.read(query_text("catalog/list"), {}))
