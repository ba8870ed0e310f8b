"""Plans against the suites' own sequences, and the declared links that inference finds by itself."""

from benchmarks.common import row, suite
from toolpath import Catalog, evaluate
from toolpath_ingest.documents.parsing import parse


def main(data):
    for name in ("restbench-tmdb", "nestful-executable"):
        row(name, evaluate(*suite(data, name), stages=["plan"]).metrics)
    row("links recovered", *recovered_links(data / "specs" / "apideck" / "crm.yml"))


def recovered_links(path):
    """A link is recovered if inference joins its two ends at one field."""
    with Catalog("links") as catalog:
        catalog.ingest(path, name="crm")
        links = [(tool.operation, link) for tool in catalog.tools() for link in tool.metadata.api_contract.links]
        catalog.ingest(without_links(parse(path.read_bytes(), path.name)), name="crm")
        found = 0
        for operation, link in links:
            outputs = catalog.tool(operation).metadata.api_contract.produces
            inputs = catalog.tool(link.operation).metadata.api_contract.consumes
            fields = {each.field for each in outputs if each.path.replace("[]", "") == link.path.replace("[]", "")}
            found += any(each.field in fields for each in inputs if each.field and each.wire_name == link.parameter)
        catalog.drop()
    return found, "of", len(links)


def without_links(document):
    responses = [document.get("components", {}).get("responses", {})]
    responses += [
        each["responses"] for item in document["paths"].values() for each in item.values() if "responses" in each
    ]
    for group in responses:
        for response in group.values():
            response.pop("links", None)
    return document
