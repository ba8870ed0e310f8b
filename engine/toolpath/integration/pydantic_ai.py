"""Pydantic AI: a toolset that offers the catalog's tools that fit the run's prompt."""

import asyncio
from typing import Any

from pydantic_ai import ModelRetry, RunContext
from pydantic_ai.messages import UserPromptPart
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
from pydantic_core import SchemaValidator, core_schema

from toolpath.catalog import Catalog
from toolpath.integration.gateway import Gateway
from toolpath.running.executor import Executors
from toolpath_cypher.errors import ReturnableError

__all__ = ["ToolpathToolset"]

_ANY_ARGUMENTS = SchemaValidator(core_schema.dict_schema())  # refraction checks them, with better advice
_RETRIES = 3


class ToolpathToolset(AbstractToolset[Any]):
    """Pass `catalog.restrict(...)`, or wrap this in `.filtered(...)`, to keep tools from the model."""

    def __init__(
        self,
        catalog: Catalog,
        executor: Executors | None = None,
        top_k: int = 8,
        *,
        allow_writes: bool = False,
        max_tokens: int | None = None,
    ) -> None:
        self._gateway = Gateway(catalog, executor, allow_writes)
        self._top_k = top_k
        self._max_tokens = max_tokens

    @property
    def id(self) -> str:
        return f"toolpath-{self._gateway.catalog.name}"

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        said = [part.content for message in ctx.messages for part in message.parts if isinstance(part, UserPromptPart)]
        texts = [
            text
            for content in [*said, ctx.prompt or ""]
            for text in ([content] if isinstance(content, str) else content)
            if isinstance(text, str)
        ]
        prompt = "\n".join([*dict.fromkeys(filter(None, texts))][-2:])[-20_000:]
        hits = await self._gateway.catalog.aio.search(
            prompt, self._top_k, read_only=not self._gateway.allow_writes, max_tokens=self._max_tokens
        )
        return {
            each["name"]: ToolsetTool(
                toolset=self,
                tool_def=ToolDefinition(
                    name=each["name"], description=each["description"], parameters_json_schema=each["input_schema"]
                ),
                max_retries=_RETRIES,
                args_validator=_ANY_ARGUMENTS,
            )
            for each in (hit.tool.export("anthropic") for hit in hits)
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        try:
            return await asyncio.to_thread(self._gateway.call, name, tool_args)
        except ReturnableError as error:
            raise ModelRetry(str(error)) from error
