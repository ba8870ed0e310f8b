"""A conversation with any model that pydantic-ai can reach."""

import asyncio
import json
import os
import threading
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

from toolpath.weights.reading import READER_SECONDS, READER_TOKENS
from toolpath_cypher.errors import ModelError
from toolpath_ingest.documents.fetch import is_url

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelMessage
    from pydantic_ai.models import Model

Reader: TypeAlias = "str | Model"


class Chat:
    """Replies are plain text, which even a small local model can write."""

    def __init__(self, reader: Reader, instructions: str) -> None:
        try:
            self._model = _model_of(reader)
        except ImportError as error:
            raise ModelError(f"A reader needs Toolpath's extra `reader`: {error}") from None
        except Exception as error:  # each provider has errors of its own
            raise ModelError(f"The reader cannot be set up: {error}") from error
        self._instructions = instructions
        self._messages: list[ModelMessage] = []

    def say(self, text: str) -> str:
        from pydantic_ai.direct import model_request
        from pydantic_ai.messages import ModelRequest

        self._messages.append(ModelRequest.user_text_prompt(text, instructions=self._instructions))
        request = model_request(self._model, self._messages, model_settings={"max_tokens": READER_TOKENS})
        pending = asyncio.run_coroutine_threadsafe(asyncio.wait_for(request, READER_SECONDS), _loop())
        try:
            response = pending.result()
        except TimeoutError:
            raise ModelError(f"The reader did not answer within {READER_SECONDS} seconds.") from None
        except Exception as error:  # each provider has errors of its own
            raise ModelError(f"The reader failed: {error}") from error
        if response.finish_reason == "length":
            raise ModelError(f"The reader's answer was cut off at {READER_TOKENS} tokens.")
        self._messages.append(response)
        calls = [{"name": call.tool_name, "arguments": call.args_as_dict()} for call in response.tool_calls]
        return json.dumps({"calls": calls}) if calls else response.text or ""


def _model_of(reader: Reader) -> "Model":
    from pydantic_ai.models import infer_model

    if not isinstance(reader, str):
        return reader
    if is_url(reader):
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        address, _, name = reader.partition("#")
        # OPENAI_API_KEY is for OpenAI alone.
        provider = OpenAIProvider(base_url=address, api_key=os.environ.get("TOOLPATH_READER_KEY") or "none")
        return OpenAIChatModel(name or "default", provider=provider)
    provider_name, _, name = reader.partition(":")
    # Of OpenAI's two APIs, compatible servers speak only this one.
    return infer_model(f"openai-chat:{name}" if provider_name == "openai" else reader)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """A model's connections belong to the loop that opened them, and the caller's thread may be running its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="toolpath-reader", daemon=True).start()
    return loop
