"""Reads calls in their one-line form, `label = Tool(key=value)`."""

from toolpath.calls.call import Call
from toolpath.calls.formats import calls_in


def parse_calls(text: str) -> list[Call]:
    """The calls of a text that holds nothing else."""
    return calls_in(text)
