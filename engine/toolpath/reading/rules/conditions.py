"""The words of a request for a read that may narrow its answer, and that the call does not hold."""

from toolpath.reading.rules.sheet import Sheet
from toolpath.reading.rules.tokens import Token
from toolpath.reading.rules.vocabulary import stems
from toolpath.search.intent import intent_of
from toolpath_ingest.text.words import STOP_WORDS, stem

# These only make a sentence a question or a request. Any other word may be a condition, so it needs a place.
_ASKING = (STOP_WORDS - {"than"}) | frozenset(
    """i'm i'd i've i'll we're we'd we've you're whats am got want wants need needs like know see view show tell give
    get find list read fetch check look up out many much every each everything anything info information details detail
    data just right again thats exist exists anywhere hi hey hello ok okay""".split()
)


def conditions_among(sheet: Sheet, unread: list[Token]) -> set[Token]:
    """Those of the unread tokens that are neither filler nor the name of a field in a single result."""
    if sheet.action in ("list", "search"):
        unread = [*unread, *_passed_over(sheet)]
        fields: frozenset[str] = frozenset()
    else:  # "the current total of order 12"
        fields = stems(" ".join(["current", *(each.path for each in sheet.tool.metadata.api_contract.produces)]))
    spoken = [each for each in unread if each.kind != "mark" and each.word.replace("’", "'") not in _ASKING]
    return {each for each in spoken if each.is_value or stem(each.word) not in fields}


def _passed_over(sheet: Sheet) -> list[Token]:
    """Words that narrow a list, though they pass for filler or a verb: "new tickets", "Overdue invoices"."""
    found = [each for each in sheet.tokens if each.word == "new" and each not in sheet.used]
    verb = sheet.request.verb
    if verb and not intent_of(sheet.request.text).reads:
        found.append(verb)
    return [each for each in found if stem(each.word) not in sheet.own_words]
