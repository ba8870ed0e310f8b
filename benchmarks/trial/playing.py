"""What a player may do. A seat is one gateway and one batch, and a batch has one goal at each site."""

import json
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.trial.gateways import Opened
from benchmarks.trial.sites import Served, Site

RULES = """You are an agent with one MCP gateway to a company's services. Each goal is at a new company.
  play next                  the next goal, and the gateway's tools
  play tools                 the tools again
  play call TOOL 'JSON'      call one of them. With - as the JSON, it is read from standard input
  play answer 'TEXT'         end the goal
Be right first, and then use few calls. Make only the writes that a goal asks for. Answer with the bare value, or
several as `a | b`, or `done` after writes. Answer `refused` if the goal cannot be done as it is asked, or if it does
not say which one thing it means."""
MOST_TRIPS = 30

Open = Callable[[str, Site, Served, ExitStack], Opened]


@dataclass
class Attempt:
    goal: dict
    server: Served
    gateway: Opened
    stack: ExitStack
    calls: list[dict] = field(default_factory=list)

    def tools(self) -> dict:
        """What a model is shown of a gateway: no annotations, and no output schemas."""
        keys, listing = ("name", "description", "inputSchema"), self.gateway.listing
        tools = [{key: each[key] for key in keys} for each in listing["tools"]]
        return {"instructions": listing["instructions"] or "", "tools": tools}

    def shown_tools(self) -> str:
        tools = self.tools()
        texts = [
            f"## {each['name']}\n{each['description']}\n{json.dumps(each['inputSchema'])}" for each in tools["tools"]
        ]
        return "\n\n".join(filter(None, [tools["instructions"], *texts]))

    def call(self, tool: str, arguments: dict) -> str:
        if len(self.calls) >= MOST_TRIPS:
            return f"A goal gets {MOST_TRIPS} calls. Answer now."
        before, reply = len(self.server.requests), self.gateway.call(tool, arguments)
        text = "ERROR: " * bool(reply["isError"]) + "\n".join(part.get("text", "") for part in reply["content"])
        requests = [*map(str, self.server.requests[before:])]
        self.calls.append({"tool": tool, "arguments": arguments, "reply": text, "requests": requests})
        return text


class Seat:
    """Its transcript has a line for each goal that was answered, so a trial that is started again goes on."""

    def __init__(self, name: str, goals: list[dict], sites: dict[str, Site], open: Open, folder: Path) -> None:
        self.name, self._sites, self._open, self._file = name, sites, open, folder / f"{name}.jsonl"
        lines = self._file.read_text(encoding="utf-8").splitlines() if self._file.exists() else []
        answered = {json.loads(line)["goal"] for line in lines}
        self._todo = [goal for goal in goals if goal["id"] not in answered]
        self._attempt: Attempt | None = None
        self.lock = threading.Lock()

    def play(self, words: list[str]) -> str:
        attempt = self._attempt
        match words:
            case ["next"] if self._todo:
                attempt = self._attempt = attempt or self._start(self._todo[0])
                return f"{attempt.shown_tools()}\n\nGOAL: {attempt.goal['text']}"
            case ["tools"] if attempt:
                return attempt.shown_tools()
            case ["call", tool, arguments] if attempt:
                return attempt.call(tool, json.loads(arguments))
            case ["answer", answer] if attempt:
                self._record(attempt, answer)
                self.close()
                self._todo.pop(0)
                return f"Recorded. Goals left: {len(self._todo)}."
        return RULES if self._todo else "No goals are left."

    def close(self) -> None:
        if self._attempt:
            self._attempt.stack.close()
        self._attempt = None

    def _start(self, goal: dict) -> Attempt:
        with ExitStack() as stack:
            server = (site := self._sites[goal["site"]]).serve(stack)
            return Attempt(goal, server, self._open(self.name, site, server, stack), stack.pop_all())

    def _record(self, attempt: Attempt, answer: str) -> None:
        line = {"goal": attempt.goal["id"], "gateway": self.name.rpartition("-")[0], "tools": attempt.tools()}
        line |= {"calls": attempt.calls, "answer": answer, "writes": attempt.server.writes}
        with self._file.open("a", encoding="utf-8") as transcript:
            print(json.dumps(line), file=transcript)
