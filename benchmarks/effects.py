"""Whether non-GET operations and MCP tools are rightly taken to read or write. This needs no database."""

from collections import Counter, defaultdict

from benchmarks.common import CASES, row
from benchmarks.corrupt import read_jsonl
from toolpath_ingest.inference.semantics import annotate
from toolpath_ingest.readers.sources import ReadOptions, read_sources


def main(data):
    tallies = defaultdict(Counter)
    for case, tool in labelled_tools(data):
        kind = "operations" if tool.metadata.openapi else "MCP tools"
        tallies[f"{case['sample']}: {kind}"][case["effect"], tool.effect] += 1
        if (case["effect"], tool.effect) == ("write", "read"):
            print("a write taken for a read:", case["file"], case["operation"])
    row("sample", "tools", "right", "unknown", "writes", "taken for reads", "reads", "that need approval")
    for group, tally in sorted(tallies.items()):
        count, writes = tally.total(), sum(tally["write", guess] for guess in ("read", "write", "unknown"))
        right = tally["read", "read"] + tally["write", "write"]
        unknown = tally["read", "unknown"] + tally["write", "unknown"]
        asked = tally["read", "write"] + tally["read", "unknown"]
        row(group, count, right / count, unknown / count, writes, tally["write", "read"], count - writes, asked)


def labelled_tools(data):
    """An MCP tool's annotations are taken off, since it is the guess that is measured."""
    by_file = defaultdict(list)
    for case in read_jsonl(CASES / "effects.jsonl"):
        by_file[case["file"]].append(case)
    for file, cases in by_file.items():
        tools = {tool.operation: tool for source in read_sources(data / file, ReadOptions()) for tool in source.tools}
        for case in cases:
            tool = tools[case["operation"]]
            if not tool.metadata.openapi:
                tool.metadata.mcp, tool.effect, tool.effect_basis = None, "unknown", "guessed"
            annotate(tool)
            yield case, tool
