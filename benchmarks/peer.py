"""Run by the speed benchmark in graph-tool-call's own environment: peer.py SPEC PROMPT..."""

import json
import resource
import statistics
import sys
import time
from pathlib import Path

start = time.perf_counter()
from graph_tool_call import ToolGraph  # noqa: E402 (the import is part of its time, as of Toolpath's)

graph = ToolGraph()
graph.ingest_openapi(json.loads(Path(sys.argv[1]).read_text()), skip_deprecated=False)
graph.enable_embedding("sentence-transformers/all-MiniLM-L6-v2")
seconds, times = time.perf_counter() - start, []
graph.retrieve("warm up")
for prompt in sys.argv[2:]:
    start = time.perf_counter()
    graph.retrieve(prompt, top_k=8)
    times.append((time.perf_counter() - start) * 1000)
megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
print(json.dumps({"ingest s": round(seconds, 1), "MB": megabytes, "search ms": round(statistics.median(times))}))
