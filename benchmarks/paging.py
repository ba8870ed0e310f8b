"""Whether inferred paging agrees with a document's own `x-pagination`, which it is not shown. It needs no database."""

from collections import Counter

from benchmarks.common import row
from toolpath_ingest.inference.infer import infer
from toolpath_ingest.inference.paging import declared_paging
from toolpath_ingest.inference.places import arguments_of
from toolpath_ingest.readers.protocol import ReadOptions
from toolpath_ingest.readers.sources import read_sources


def score(tools):
    """How many labelled operations are right, doubted and wrong. Right means every key that the label has."""
    labels = {}
    for tool in tools:
        if "x-pagination" in tool.metadata.openapi.original:
            labels[tool.name] = declared_paging(tool, arguments_of(tool))
            del tool.metadata.openapi.original["x-pagination"]
    knowledge = infer(tools)
    doubted = {doubt.path[1] for doubt in knowledge.doubts if doubt.path[2:] == ("paging",)}
    verdicts = Counter()
    for name, label in labels.items():
        facts = knowledge.map.tools.get(name)
        found = facts.paging.model_dump(exclude_none=True) if facts and facts.paging else {}
        wanted = label.model_dump(exclude_none=True) if label else {"by": "a label that cannot be read"}
        verdict = "right" if wanted.items() <= found.items() else "doubted" if name in doubted else "wrong"
        verdicts[verdict] += 1
        if verdict != "right":
            print(f"{verdict}: {name}\n  labelled {wanted}\n  inferred {found}")
    return verdicts


def main(data):
    (source,) = read_sources(data / "specs" / "datadog.yaml", ReadOptions())
    verdicts = score(source.tools)
    row("labelled", "right", "doubted", "wrong")
    row(verdicts.total(), verdicts["right"], verdicts["doubted"], verdicts["wrong"])
