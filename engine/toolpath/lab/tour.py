"""A first look at a catalog in Neo4j Browser: a style sheet, ready queries, and a link that opens them."""

import contextlib
from dataclasses import dataclass
from html import escape
from urllib.parse import quote, urlsplit

from toolpath.lab.browser import explain
from toolpath.lab.evaluate import Subject
from toolpath_cypher.database import Address
from toolpath_cypher.errors import FindError
from toolpath_cypher.local.pages import base_style
from toolpath_cypher.queries import browse
from toolpath_ingest.graph.stored import source_names

LEGEND = "Blue tools read, red ones write, pink ones may write. Fields are yellow, entities green, sources purple."

_GUIDE = """<article style="width: 100%">
<h3>Toolpath: {catalog}</h3>
<p>{legend} Click a query, and run it.</p>
<div style="display: grid; grid-template-columns: 1fr 1fr; column-gap: 2em">{cards}</div>
</article>"""
_CARD = """<div style="min-width: 0"><h5>{title}</h5>
<pre class="code runnable" style="white-space: nowrap; overflow: hidden; text-overflow: ellipsis">{query}</pre></div>"""


@dataclass(frozen=True)
class Tour:
    catalog: str
    queries: dict[str, str]
    style: str

    def guide(self) -> str:
        """Returns a Browser guide, in which a click on a query puts it into the editor."""
        cards = "".join(_CARD.format(title=escape(title), query=escape(query)) for title, query in self.queries.items())
        return _GUIDE.format(catalog=escape(self.catalog), legend=LEGEND, cards=cards)

    def link(self, address: Address) -> str:
        """Returns a URL that opens Browser with the first query in its editor."""
        first = next(iter(self.queries.values()))
        return f"{login_link(address)}&cmd=edit&arg={quote(first, safe='')}"


def login_link(address: Address) -> str:
    """Returns a URL that opens Browser with the server and user filled in. It never holds the password."""
    parts = urlsplit(address.uri)
    user = address.auth[0] if isinstance(address.auth, tuple) else "neo4j"
    server = f"{parts.scheme}://{quote(user)}@{parts.netloc}"
    return f"{address.browser}/browser/?dbms={quote(server, safe=':/@')}"


def tour_of(catalog: Subject, source: str | None = None) -> Tour:
    """Returns the catalog's ready queries. They show `source`, or else the source of a much used entity."""
    store = catalog.sessions.store
    sources, example, labels = store.read(
        lambda reader: (
            source_names(reader, source),
            browse.example(reader, source=source),
            browse.catalog_labels(reader),
        )
    )
    prefix = store.scope["catalog"]
    queries = {"The services and the keys that cross them": browse.services(prefix)}
    for name in [example["source"]] if example else sources[:1]:
        queries[f"The entities of {name}"] = browse.source(prefix, source=name)
    if example:
        entity, consumer = f"{example['source']}/{example['entity']}", example["consumer"]
        queries[f"The lists and writes of {entity}"] = browse.entity(prefix, entity=entity)
        with contextlib.suppress(FindError):  # another of its keys may have no route
            queries |= {f"The route to {consumer}": explain(catalog.plan("", consumer), prefix)} if consumer else {}
    return Tour(store.name, queries, _style(labels))


def _style(catalog_labels: list[str]) -> str:
    """Returns Browser's style sheet. The catalogs' own labels go first, since later rules win."""
    neutral = "{ color: #C9CED6; border-color: #9AA1AC; caption: '{name}'; }"
    defaults, mark, rest = base_style().partition("node.")
    return defaults + "".join(f"node.{label} {neutral}\n" for label in catalog_labels) + mark + rest
