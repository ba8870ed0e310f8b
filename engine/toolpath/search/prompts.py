"""Validates a prompt, normalizes it, and bounds its length."""

import re
import unicodedata

from toolpath_cypher.errors import InputError

MAX_PROMPT = 100_000
_READ_WINDOW = 4000


def check_prompt(prompt: str) -> str:
    if not isinstance(prompt, str):
        raise InputError(f"A prompt is a string, not {type(prompt).__name__}.")
    if len(prompt) > MAX_PROMPT:
        raise InputError(f"The prompt is longer than the limit of {MAX_PROMPT:,} characters.")
    text = unicodedata.normalize("NFC", prompt.encode(errors="replace").decode())
    text = re.sub("[\0\xa0\u202f]", " ", text).strip()
    half = _READ_WINDOW // 2  # a request comes before or after what was pasted
    return text if len(text) <= _READ_WINDOW else f"{text[:half]}\n{text[-half:]}"


def is_cut(prompt: str) -> bool:
    """Returns whether `check_prompt` left out its middle."""
    return len(prompt) > _READ_WINDOW
