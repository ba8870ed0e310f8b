"""What each pass made of a find, for `--explain`."""

from collections.abc import Iterator

from toolpath.planning.binding.bound import BoundFind
from toolpath.planning.routing.route import Route
from toolpath.planning.sources import Column, Constant, Invocation, SelectedRows
from toolpath.query.predicates import leaves


def explain(place: str, bound: BoundFind, route: Route) -> list[str]:
    scans = list(dict.fromkeys(scans_of(route.rows))) if route.rows else []
    names = " -> ".join(f"{each.invocation.signature.name} ({each.evidence})" for each in scans)
    lines = [f"bind       {place}: {bound}", f"route      {names or 'the key is known'}"]
    for rows in (each for each in scans if isinstance(each.origin, Invocation)):
        given = rows.invocation.arguments.items()
        sent = [
            f"{'.'.join(map(str, at))}={each} ({each.evidence})" for at, each in given if isinstance(each, Constant)
        ]
        tested = (
            [*filter(None, [rows.item.key]), *(each.key for each in leaves(rows.item.conditions))] if rows.item else []
        )
        parts = f"sends {', '.join(sent) or 'nothing'}; tests {', '.join(tested) or 'nothing'}"
        lines.append(f"push down  {rows.invocation.signature.name}: {parts}")
    return lines


def scans_of(rows: SelectedRows) -> Iterator[SelectedRows]:
    """Yields these rows and all that they depend on, in the order in which they are read."""
    if isinstance(rows.origin, SelectedRows):
        yield from scans_of(rows.origin)
    sources = [*rows.invocation.arguments.values()]
    sources += [each.tally or each.value for each in leaves(rows.item.conditions)] if rows.item else []
    for source in sources:
        yield from scans_of(source.rows) if isinstance(source, Column) else ()
    yield rows
