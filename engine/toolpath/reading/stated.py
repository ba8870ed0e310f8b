"""The value that a prompt plainly gives for one input of a tool. A repair takes a lost literal from here."""

from typing import Any

from toolpath.reading.rules import keys, values
from toolpath.reading.rules.blanks import Blank
from toolpath.reading.rules.requests import whole_request
from toolpath.reading.rules.sheet import Several, Sheet
from toolpath.search.mentions import Mention
from toolpath_ingest.inference.lexicon import HANDLE_WORDS
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import terms


def stated_value(clause: str, tool: ToolSchema, parameter: str, free: list[Mention]) -> Any:
    """None unless the clause ties one of its `free` values to this very input. A repair takes no loose name."""
    sheet = Sheet(whole_request(clause), tool)
    keys.read_pair(sheet)
    starts = {mention.start for mention in free}
    sheet.used |= {token for token in sheet.tokens + sheet.remarks if token.is_value and token.start not in starts}
    keys.read_typed(sheet)
    values.read_named_values(sheet)
    values.read_choices(sheet)
    blank = next((blank for blank in sheet.blanks if blank.place == (parameter,)), None)
    if blank is None:
        return None
    if key := sheet.keys.get(blank):  # no lookup follows, so a name serves only where the key is a name
        return key.name.text if key.name and blank.attribute in HANDLE_WORDS else None
    value = sheet.filled[blank] if blank in sheet.filled else _by_form(tool, blank, free)
    if isinstance(value, Several):
        value = value.values[0] if len(value.values) == 1 else None
    return value if blank.field or _is_as_wanted(value, blank, free) else None


def _by_form(tool: ToolSchema, blank: Blank, free: list[Mention]) -> Any:
    """The first date, address or link, or the one number for the one input that wants a number."""
    if blank.field or not (blank.is_required or blank.format == "email"):
        return None
    if not blank.is_number:
        return next((mention.text for mention in free if mention.kind == blank.format), None)
    numbers = [mention.number for mention in free if mention.kind == "number"]
    consumes = tool.metadata.api_contract.consumes
    wanting = [other for other in consumes if other.required and other.type in ("integer", "number")]
    return numbers[0] if len(numbers) == len(wanting) == 1 else None


def _is_as_wanted(value: Any, blank: Blank, free: list[Mention]) -> bool:
    """Not so for "5 minutes" where seconds are wanted."""
    known = set(terms(f"{blank.place[-1]} {blank.schema.get('description', '')}"))
    said = [mention for mention in free if mention.kind == "number" and mention.number == value]
    return all(known.intersection(mention.after or mention.before) for mention in said)
