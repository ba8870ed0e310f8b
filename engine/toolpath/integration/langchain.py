"""LangChain: a middleware that shows the model only the tools that fit, and catalog tools as LangChain tools."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import SystemMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from toolpath.catalog import Catalog
from toolpath.gateway.calling import Gateway
from toolpath.integration.teaching import FINDS_GUIDE, with_finds
from toolpath.planning.cards import key_entities
from toolpath.running.executor import Executors
from toolpath_cypher.errors import ReturnableError
from toolpath_ingest.model import ToolSchema

__all__ = ["ToolpathMiddleware", "langchain_tools"]

_LONGEST_PROMPT = 20_000


class ToolpathMiddleware(AgentMiddleware[Any, Any]):
    """Narrows each request's tools to the best `top_k`. It never adds one, and keeps those not in the catalog.

    If one of those tools takes finds, it adds FINDS_GUIDE to the system message.
    """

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
        prompts = [message.text for message in request.messages if message.type == "human"]
        prompt = "\n".join(prompts[-2:])[-_LONGEST_PROMPT:]
        offered = [tool.name for tool in request.tools if isinstance(tool, BaseTool)]
        known = self._catalog.sessions.read(lambda session: session.names(offered))
        hits = self._catalog.search(prompt, self._top_k, allow=known.values(), max_tokens=self._max_tokens)
        chosen = {hit.tool.name for hit in hits}
        unwanted = {name for name, own_name in known.items() if own_name not in chosen}
        tools = [tool for tool in request.tools if not isinstance(tool, BaseTool) or tool.name not in unwanted]
        if any(isinstance(tool, _CatalogTool) and tool.takes_finds for tool in tools):
            return request.override(tools=tools, system_message=_with_guide(request.system_message))
        return request.override(tools=tools)


class _CatalogTool(StructuredTool):
    takes_finds: bool = False

    def _run(self, /, **arguments: Any) -> Any:  # type: ignore[override]
        """StructuredTool's own method takes the arguments `self`, `config` and `run_manager` for itself."""
        assert self.func is not None
        return self.func(**arguments)


def langchain_tools(
    catalog: Catalog, executor: Executors | None = None, *, allow_writes: bool = False, finds: bool = True
) -> list[BaseTool]:
    """Returns each of the catalog's tools. A call is checked first, and a failure goes back to the model as text.

    With `finds`, a model may write a find in place of an id.
    """
    gateway = Gateway(catalog, executor, allow_writes)

    def adapted(tool: ToolSchema) -> BaseTool:
        def run(**arguments: Any) -> str:
            try:
                return gateway.call(tool.name, arguments)
            except ReturnableError as error:
                raise ToolException(str(error)) from error

        definition = tool.export("anthropic")
        return _CatalogTool(
            name=tool.name,
            description=definition["description"],
            args_schema=definition["input_schema"],
            func=run,
            handle_tool_error=True,
            takes_finds=finds and bool(key_entities(tool)),
        )

    return [adapted(tool) for tool in (with_finds(catalog, catalog.tools()) if finds else catalog.tools())]


def _with_guide(message: SystemMessage | None) -> SystemMessage:
    if message is None:
        return SystemMessage(FINDS_GUIDE)
    if isinstance(message.content, str):
        return message.model_copy(update={"content": f"{message.content}\n\n{FINDS_GUIDE}"})
    return message.model_copy(update={"content": [*message.content, {"type": "text", "text": FINDS_GUIDE}]})
