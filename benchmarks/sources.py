"""GraphQL, Postman and Arazzo as they are published. This needs no database."""

import time
from collections import Counter

import graphql

from benchmarks.common import row
from toolpath.running.graphql import body_of
from toolpath_ingest.readers import arazzo
from toolpath_ingest.readers.kinds import read_document
from toolpath_ingest.readers.protocol import Document
from toolpath_ingest.readers.sources import ReadOptions, read_sources


def main(data):
    selections(data / "specs" / "github.graphql")
    cycles()
    collections(data / "specs" / "postman")
    workflows(sorted(data.glob("workflows/*/*.arazzo.json")))
    workflows(sorted(data.glob("specs/arazzo-examples/*arazzo.yaml")))


def selections(path):
    """Each default selection, and that of each nested connection, as the schema's own validator judges it."""
    (source,) = read_sources(path, ReadOptions())
    schema = graphql.build_schema(path.read_text(encoding="utf-8"), assume_valid=True)
    queries = []
    for tool in source.tools:
        required = dict.fromkeys(tool.parameters.get("required", ()), "x")
        choices = [{}, *({"connection": name} for name in tool.metadata.graphql.get("connections", ()))]
        queries += [body_of(tool, required | choice)["query"] for choice in choices]
    invalid = sum(bool(graphql.validate(schema, graphql.parse(query))) for query in queries)
    row("schema", "tools", "default queries", "invalid", "longest, in characters")
    row(path.name, len(source.tools), len(queries), invalid, max(map(len, queries)))


def cycles():
    """Every type refers to six others, as an object and as a filter, and every tenth has a query."""
    row("types", "tools", "CPU seconds")
    for types in (250, 500, 1000, 2000):
        lines = ["type Query {", *(f"q{at}(where: F{at}): T{at}" for at in range(0, types, 10)), "}"]
        for at in range(types):
            for kind, prefix in (("type", "T"), ("input", "F")):
                members = " ".join(f"to{step}: {prefix}{(at * 7 + step) % types}" for step in range(6))
                lines.append(f"{kind} {prefix}{at} {{ id: ID {members} }}")
        start = time.process_time()
        source = read_document(Document("", "\n".join(lines).encode()), ReadOptions())
        row(types, len(source.tools), time.process_time() - start)


def collections(folder):
    row("collection", "tools", "with a result schema", "warnings")
    for source in read_sources(folder, ReadOptions()):
        row(
            source.name, len(source.tools), sum(bool(tool.output_schema) for tool in source.tools), len(source.warnings)
        )


def workflows(paths):
    row("document", "workflows", "with no fault", "declared flows", "first fault")
    total = Counter()
    for path in paths:
        source = arazzo.bound_to_documents(read_sources(path, ReadOptions())[0], [])
        plans = {tool.name: tool.metadata.workflow for tool in source.tools}
        faults = [f"{name}: {plan.problems[0]}" for name, plan in plans.items() if plan.problems]
        flows = sum(len(plan.flows) for plan in plans.values())
        row(f"{path.parent.name}/{path.name}", len(plans), len(plans) - len(faults), flows, next(iter(faults), ""))
        total.update(workflows=len(plans), sound=len(plans) - len(faults), flows=flows)
    row("all", total["workflows"], total["sound"], total["flows"], "")
