"""Tokens and round trips on the Gitea and Prefect goals: all tools in the prompt, FastMCP's gateway, and Toolpath's.

No model runs. Each way follows a script, on a real server of its own, and every goal is a conversation of its own.
A trip is one turn of tool calls, so calls that do not wait for each other share one. Both gateways are searched by the
first sentence of each tool that the script calls, and by its name only if that fails. Toolpath's script also pays to
have described whatever it sends that no hit showed.
"""

import asyncio
import contextlib
import json
import re
import sys
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import mean, median

from mcp import Client
from tokenizers import Tokenizer

from benchmarks.common import row
from goals import difference, shown
from goals.scripted import SCRIPTS
from goals.servers import SERVERS
from helpers import Loopback
from prefect_server import python_with
from toolpath import Catalog, McpServer, RunError
from toolpath.query.paths import resolve
from toolpath.query.references import references_in, substitute, whole_reference
from toolpath.running.executor import Page
from toolpath.servers import create_mcp_server
from toolpath_ingest.readers.mcp.client import connect
from toolpath_ingest.text.words import first_sentence

PEER = "fastmcp==4.2.*"
TOKENIZER = "openai-community/gpt2"
ALL_TOOLS, PLAIN, COMPACT, TOOLPATH = "all tools in the prompt", "FastMCP", "FastMCP, Markdown hits", "Toolpath"


def main(data):
    row("server", "way", "goals reached", "tokens", "median", "of them, tool list", "read over all trips", "trips")
    for name, start in SERVERS.items():
        with Catalog(f"goals {name}") as catalog:
            with tempfile.TemporaryDirectory() as home, start(Path(home)) as server:
                catalog.ingest(server.spec, name=name)
                ways = asyncio.run(without_finds(catalog, server, SCRIPTS[name], Path(home)))
            with tempfile.TemporaryDirectory() as home, start(Path(home)) as server:
                ways[TOOLPATH] = asyncio.run(with_finds(catalog, server, len(SCRIPTS[name])))
        for way, talks in ways.items():
            report(name, way, talks)


def report(server, way, talks):
    totals = [talk.tokens for talk in talks]
    reached = f"{sum(talk.is_right for talk in talks)} of {len(talks)}"
    figures = mean(totals), median(totals), talks[0].tool_list, mean(talk.tokens_read for talk in talks)
    row(server, way, reached, *map(round, figures), f"{mean(len(talk.trips) for talk in talks):.2f}")


@dataclass
class Talk:
    """One goal's conversation, in tokens: the tools that are listed, and each trip's calls with their results."""

    tool_list: int
    trips: list[int] = field(default_factory=list)
    is_right: bool = False

    @property
    def tokens(self):
        return self.tool_list + sum(self.trips)

    @property
    def tokens_read(self):
        """With no prompt cache, a model reads the whole conversation before each trip and before its answer."""
        return sum(self.tool_list + sum(self.trips[:done]) for done in range(len(self.trips) + 1))


@cache
def tokenizer():
    return Tokenizer.from_pretrained(TOKENIZER)


def compact(value):
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def count(*values):
    return sum(len(tokenizer().encode(compact(value))) for value in values)


async def tool_list(client):
    """What a model is shown of a server: no annotations, and no output schemas."""
    tools = (await client.list_tools()).tools
    listed = [{"name": each.name, "description": each.description, "parameters": each.input_schema} for each in tools]
    return count(listed, client.instructions or "")


async def ask(client, tool, /, **arguments):
    """The answer's text, and the tokens of the call and the answer."""
    result = await client.call_tool(tool, arguments)
    text = "".join(block.text for block in result.content)
    return text, count({"name": tool, "arguments": arguments}, text)


async def search_trips(client, catalog, names):
    """The tokens of each trip that it takes to see these tools, and what the trips showed.

    None is searched for that an earlier hit showed.
    """
    trips, seen = [], ""

    def is_seen(name):
        return f'"name":"{name}"' in seen or f"### {name}\n" in seen

    for by_name in (False, True):
        tokens = 0
        for name in dict.fromkeys(names):
            if not is_seen(name):
                query = name if by_name else first_sentence(description(catalog.tool(name)))
                text, cost = await ask(client, "search_tools", query=query)
                seen, tokens = seen + text, tokens + cost
        trips += [tokens] if tokens else []
    return trips, seen


def description(tool):
    return "\n".join(dict.fromkeys(filter(None, (tool.summary, tool.description))))


async def without_finds(catalog, server, scripts, folder):
    """One run of the scripts serves all three ways, since they make the same calls and get the same results."""
    tools = [
        {"name": each.name, "description": description(each), "parameters": each.parameters} for each in catalog.tools()
    ]
    (folder / "tools.json").write_text(json.dumps(tools), encoding="utf-8")
    ways = {ALL_TOOLS: [], PLAIN: [], COMPACT: []}
    async with contextlib.AsyncExitStack() as stack:
        relay = stack.enter_context(relaying(catalog, server.executor))
        arguments = [str(Path(__file__).with_name("plain_gateway.py")), str(folder / "tools.json"), relay.url]
        python = str(python_with("fastmcp", PEER))
        peers = {
            way: await stack.enter_async_context(connect(McpServer(python, ["-P", *arguments, form])))
            for way, form in ((PLAIN, "json"), (COMPACT, "markdown"))
        }
        every_tool = count(tools)
        for goal, script in zip(server.goals, scripts, strict=False):
            calls = [each for each in script if isinstance(each, dict)]
            before = server.state()
            trips, results = await follow(peers[PLAIN], calls)
            answer = value_of(script[-1], results) if goal.answer is not None else None
            is_right = reached(goal, difference(before, server.state()), answer)
            ways[ALL_TOOLS].append(Talk(every_tool, trips, is_right))
            for way, peer in peers.items():
                searches, _ = await search_trips(peer, catalog, [each["name"] for each in calls])
                ways[way].append(Talk(await tool_list(peer), searches + trips, is_right))
    return ways


@contextlib.contextmanager
def relaying(catalog, executor):
    def reply(request):
        call = json.loads(request.body)
        try:
            result = executor.execute(catalog.tool(call["name"]), call["arguments"])
        except RunError as error:
            result = {"error": str(error)}
        return compact(result.value if isinstance(result, Page) else result)

    with Loopback() as relay:
        relay.replies["/"] = reply
        yield relay


async def follow(peer, calls):
    """Each call goes in the first trip after those whose results it needs."""
    trips, trip_of, results = {}, {}, {}
    for call in calls:
        trip = max((trip_of[each.label] + 1 for each in references_in(call["arguments"])), default=0)
        for arguments in each_call(call["arguments"], results):
            text, tokens = await ask(peer, "call_tool", name=call["name"], arguments=arguments)
            trips[trip] = trips.get(trip, 0) + tokens
        if label := call.get("label"):
            trip_of[label], results[label] = trip, json.loads(text)
    return [trips[trip] for trip in sorted(trips)], results


def each_call(arguments, results):
    filled = value_of(arguments, results)
    for name, value in arguments.items():
        if (reference := whole_reference(value)) and reference.is_several:
            return [filled | {name: each} for each in filled[name]]
    return [filled]


def value_of(written, results):
    return substitute(written, lambda reference: resolve(reference, results[reference.label]))


async def with_finds(catalog, server, number_of_goals):
    talks = []
    async with Client(create_mcp_server(catalog, executor=server.executor, allow_writes=True)) as client:
        for goal in server.goals[:number_of_goals]:
            searches, hits = await search_trips(client, catalog, [call["name"] for call in goal.calls])
            talk = Talk(await tool_list(client), searches)
            described = [await ask(client, "describe_tool", **each) for each in not_shown(goal, hits)]
            talk.trips += [sum(tokens for _, tokens in described)] if described else []
            before = server.state()
            text, tokens = await make_calls(client, goal)
            talk.trips.append(tokens)
            answer = answer_in(text, goal) if goal.answer is not None else None
            talk.is_right = reached(goal, difference(before, server.state()), answer)
            talks.append(talk)
    return talks


def not_shown(goal, hits):
    """What the script pays to have described: each argument whose name, or whose members, no signature showed."""
    for call in goal.calls:
        signatures = " ".join(re.findall(rf'"name":"{call["name"]}",.*?"inputs":"(.*?)"', hits))
        shown_names = set(re.findall(r"(\w+)\??: ", signatures))
        if not shown_names.issuperset(call["arguments"]):
            yield {"name": call["name"]}
        for name, value in call["arguments"].items():
            if not shown_names.issuperset(members_in(value)) or (members_in(value) and f"{name}: {{" not in signatures):
                yield {"name": call["name"], "path": name}


def members_in(value):
    if not isinstance(value, dict) or "find" in value:
        return []
    return [name for key, member in value.items() for name in (key, *members_in(member))]


async def make_calls(client, goal):
    """A question selects the field that answers it. Every other call asks for its result in brief."""
    select = {"select": {"fields": [goal.shows]} if goal.shows else {"brief": True}}
    if len(goal.calls) == 1:
        return await ask(client, "call_tool", **goal.calls[0], **select)
    return await ask(client, "run_plan", steps=goal.calls, **select)


def answer_in(text, goal):
    with contextlib.suppress(ValueError):
        result, _ = json.JSONDecoder().raw_decode(text)  # notes and earlier steps' results may follow
        return shown(goal, result.get("rows", result) if isinstance(result, dict) else result)


def reached(goal, changes, answer):
    is_right = changes == goal.changes and (sorted(answer) if isinstance(answer, list) else answer) == goal.answer
    if not is_right:
        print(f"Missed: {goal.text}. It changed {changes} and answered {answer!r}.", file=sys.stderr)
    return is_right
