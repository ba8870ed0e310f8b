"""One request, read as a call of one tool. The surest rules come first, and each uses up the words that it reads."""

from toolpath.planning.known import Known
from toolpath.reading.rules import keys, values
from toolpath.reading.rules.sheet import Sheet

_RULES = (
    keys.read_pair,
    keys.read_typed,
    values.read_named_values,
    values.read_state,
    values.read_choices,
    values.read_loose_values,
    keys.read_untyped,
    keys.read_parents,
    keys.read_pronouns,
)


def read(sheet: Sheet, known: Known) -> Sheet:
    """Returns the sheet, filled in. What the caller knows is left to the planner."""
    tool = sheet.tool
    for each in tool.metadata.api_contract.consumes:
        given = known.value_for(tool, each.name, each.field)
        if given and (given.origin == "entity" or tool.effect == "read"):  # only `entities` outrank an order's words
            sheet.filled |= {blank: None for blank in sheet.blanks if blank.place[0] == each.name}
            text = str(given.value).casefold()
            sheet.used |= {token for token in sheet.tokens if token.is_value and token.text.casefold() == text}
    for rule in _RULES:
        rule(sheet)
    return sheet
