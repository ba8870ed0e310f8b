"""The value that a prompt plainly gives for one input of a tool. A repair takes a lost literal from here."""

import re
from dataclasses import dataclass
from typing import Any

from toolpath.reading.mentions import Mention, mentions_in
from toolpath.reading.rules import keys, values
from toolpath.reading.rules.blanks import Blank
from toolpath.reading.rules.requests import whole_request
from toolpath.reading.rules.sheet import Several, Sheet
from toolpath_ingest.inference.names import HANDLE_WORDS
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import first_sentence, terms

_LOOKS_BACK = re.compile(r"\b(it|its|them|their|that|this|these|those|result\w*|same|the \w+ed)\b", re.IGNORECASE)


def looks_back(clause: str) -> bool:
    """As in "send it"."""
    return bool(_LOOKS_BACK.search(clause))


def values_in(text: str, tool: ToolSchema) -> list[Mention]:
    """A name that the tool itself bears, such as GitHub or COVID-19, is no value for it."""
    own = set(terms(f"{tool.source} {tool.operation} {first_sentence(tool.description)}"))

    def is_value(mention: Mention) -> bool:
        return mention.kind not in ("name", "code") or mention.is_named or not own.issuperset(terms(mention.text))

    return list(filter(is_value, mentions_in(text)))


@dataclass(frozen=True)
class Statement:
    """A clause that asks for a tool. `free` are its values that no argument holds yet."""

    clause: str
    tool: ToolSchema
    free: list[Mention]

    def value_for(self, each: Input) -> Any:
        """None unless the clause ties a value to this very input. Unlike a plan, a repair takes no loose name."""
        sheet = self._sheet()
        blank = next((blank for blank in sheet.blanks if blank.place == (each.name,)), None)
        if blank is None:
            return None
        if blank in sheet.keys:  # no lookup follows, so a name serves only where the key is a name
            return sheet.keys[blank].readings[0].name if blank.attribute in HANDLE_WORDS else None
        value = sheet.filled[blank] if blank in sheet.filled else self._by_form(blank)
        if isinstance(value, Several):
            value = value.values[0] if len(value.values) == 1 else None
        return value if blank.field or self._is_as_wanted(value, blank) else None

    def _sheet(self) -> Sheet:
        sheet = Sheet(whole_request(self.clause), self.tool, has_earlier=False)
        keys.read_pair(sheet)
        free = {mention.start for mention in self.free}
        sheet.used |= {token for token in sheet.tokens + sheet.remarks if token.is_value and token.start not in free}
        keys.read_typed(sheet)
        values.read_named_values(sheet)
        values.read_choices(sheet)
        return sheet

    def _by_form(self, blank: Blank) -> Any:
        """The first date, address or link, or the one number for the one input that wants a number."""
        if blank.field or not (blank.is_required or blank.format == "email"):
            return None
        if not blank.is_number:
            return next((mention.text for mention in self.free if mention.kind == blank.format), None)
        numbers = [mention.number for mention in self.free if mention.kind == "number"]
        consumes = self.tool.metadata.api_contract.consumes
        wanting = [other for other in consumes if other.required and other.type in ("integer", "number")]
        return numbers[0] if len(numbers) == len(wanting) == 1 else None

    def _is_as_wanted(self, value: Any, blank: Blank) -> bool:
        """Not so for "5 minutes" where seconds are wanted."""
        known = set(terms(f"{blank.place[-1]} {blank.schema.get('description', '')}"))
        said = [mention for mention in self.free if mention.kind == "number" and mention.number == value]
        return all(known.intersection(mention.after or mention.before) for mention in said)
