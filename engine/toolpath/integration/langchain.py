"""LangChain: a middleware that shows the model only the tools that fit, and catalog tools as LangChain tools."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from toolpath.catalog import Catalog
from toolpath.integration.gateway import Gateway
from toolpath.running.executor import Executors
from toolpath_cypher.errors import ReturnableError
from toolpath_ingest.model import ToolSchema

__all__ = ["ToolpathMiddleware", "langchain_tools"]


class ToolpathMiddleware(AgentMiddleware[Any, Any]):
    """Narrows each request's tools to the best `top_k`. It never adds one, and keeps those that the catalog lacks."""

    def __init__(self, catalog: Catalog, top_k: int = 8, *, max_tokens: int | None = None) -> None:
        super().__init__()
        self._catalog = catalog
        self._top_k = top_k
        self._max_tokens = max_tokens

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._narrowed(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(await asyncio.to_thread(self._narrowed, request))

    def _narrowed(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        # A follow-up such as "yes, do it" needs the request before it.
        prompt = "\n".join([message.text for message in request.messages if message.type == "human"][-2:])[-20_000:]
        offered = {tool.name: tool for tool in request.tools if isinstance(tool, BaseTool)}
        known = self._catalog.sessions.read(lambda session: session.names(offered))
        hits = self._catalog.search(prompt, self._top_k, allow=known.values(), max_tokens=self._max_tokens)
        chosen = {hit.tool.name for hit in hits}
        return request.override(
            tools=[
                t
                for t in request.tools
                if not isinstance(t, BaseTool) or t.name not in known or known[t.name] in chosen
            ]
        )


def langchain_tools(
    catalog: Catalog, executor: Executors | None = None, *, allow_writes: bool = False
) -> list[BaseTool]:
    """Each of the catalog's tools. A call is checked first, and a failure goes back to the model as text."""
    gateway = Gateway(catalog, executor, allow_writes)

    def adapted(tool: ToolSchema) -> BaseTool:
        def run(**arguments: Any) -> str:
            try:
                return gateway.call(tool.name, arguments)
            except ReturnableError as error:
                raise ToolException(str(error)) from error

        definition = tool.export("anthropic")
        return StructuredTool(
            name=tool.name,
            description=definition["description"],
            args_schema=definition["input_schema"],
            func=run,
            handle_tool_error=True,
        )

    return [adapted(tool) for tool in catalog.tools()]
