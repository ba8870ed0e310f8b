"""Pydantic AI: a toolset that offers the catalog's tools that fit the run's prompt."""

import asyncio
from typing import Any

from pydantic_ai import ModelRetry, RunContext
from pydantic_ai.messages import UserPromptPart
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
from pydantic_core import SchemaValidator, core_schema

from toolpath.catalog import Catalog
from toolpath.gateway.calling import Gateway
from toolpath.integration.teaching import FINDS_GUIDE, with_finds
from toolpath.running.executor import Executors
from toolpath_cypher.errors import ReturnableError
from toolpath_ingest.model import ToolSchema

__all__ = ["ToolpathToolset"]

_ANY_ARGUMENTS = SchemaValidator(core_schema.dict_schema())  # refraction checks them, with better advice
_RETRIES = 3
_LONGEST_PROMPT = 20_000


class ToolpathToolset(AbstractToolset[Any]):
    """Pass `catalog.restrict(...)`, or wrap this in `.filtered(...)`, to keep tools from the model.

    With `finds`, a model may write a find in place of an id, and its instructions say how.
    """

    def __init__(
        self,
        catalog: Catalog,
        executor: Executors | None = None,
        top_k: int = 8,
        *,
        allow_writes: bool = False,
        max_tokens: int | None = None,
        finds: bool = True,
    ) -> None:
        self._gateway = Gateway(catalog, executor, allow_writes)
        self._top_k = top_k
        self._max_tokens = max_tokens
        self._finds = finds

    @property
    def id(self) -> str:
        return f"toolpath-{self._gateway.catalog.name}"

    async def get_instructions(self, ctx: RunContext[Any]) -> str | None:
        return FINDS_GUIDE if self._finds else None

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        hits = await self._gateway.catalog.aio.search(
            _prompt_of(ctx), self._top_k, read_only=not self._gateway.allow_writes, max_tokens=self._max_tokens
        )
        tools = [hit.tool for hit in hits]
        tools = await asyncio.to_thread(with_finds, self._gateway.catalog, tools) if self._finds else tools
        return {tool.name: self._adapted(tool) for tool in tools}

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        try:
            return await asyncio.to_thread(self._gateway.call, name, tool_args)
        except ReturnableError as error:
            raise ModelRetry(str(error)) from error

    def _adapted(self, tool: ToolSchema) -> ToolsetTool[Any]:
        exported = tool.export("anthropic")
        definition = ToolDefinition(
            name=tool.name, description=exported["description"], parameters_json_schema=exported["input_schema"]
        )
        return ToolsetTool(toolset=self, tool_def=definition, max_retries=_RETRIES, args_validator=_ANY_ARGUMENTS)


def _prompt_of(ctx: RunContext[Any]) -> str:
    """Returns the user's last two texts: a follow-up such as "yes, do it" needs the request before it."""
    prompts = [part.content for message in ctx.messages for part in message.parts if isinstance(part, UserPromptPart)]
    texts: list[str] = []
    for content in [*prompts, ctx.prompt or ""]:
        pieces = [content] if isinstance(content, str) else content
        texts += [piece for piece in pieces if isinstance(piece, str) and piece and piece not in texts]
    return "\n".join(texts[-2:])[-_LONGEST_PROMPT:]
