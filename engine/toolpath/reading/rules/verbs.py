"""Whether an order's verb is the tool's own action. "Cancel" never asks for a tool that only says "delete"."""

from toolpath.reading.rules.requests import PromptClause
from toolpath.reading.rules.tokens import LIGHT_VERBS, Token
from toolpath.search.synonyms import verb_meanings
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE, READ_ACTIONS
from toolpath_ingest.text.words import STOP_WORDS, first_sentence, nouns, stem, words

_GENERAL = {
    "create": frozenset("create add make new insert post place".split()),
    "update": frozenset("update edit modify change set patch put replace rename mark".split()),
    "delete": frozenset("delete remove destroy erase".split()),
}
_VERB_STEMS = frozenset(map(stem, ACTION_OF))
_CALLING = ("use", "call", "run", "invoke", "execute")
_PARTICLES = frozenset("up down off out away on back rid".split())
_METHODS = ("post", "put", "patch")  # in a generated name, these say nothing of the action


def meanings_of(request: PromptClause) -> list[str]:
    """The order's verb, and what APIs call that action."""
    verb = request.verb
    if verb is None:
        return []
    spoken = [token.word or "_" for token in request.tokens[request.tokens.index(verb) :]]
    meanings = verb_meanings(spoken)
    if verb.word in ("open", "start", "leave") and spoken[1:2] in (["a"], ["an"], ["new"]):
        return ["create"]
    is_phrasal = meanings != verb_meanings([verb.word])
    return meanings if is_phrasal else [verb.word, *meanings]


def particles_of(request: PromptClause) -> list[Token]:
    """The "off" of "turn it off", where it belongs to the verb."""
    verb = request.verb
    if verb is None or meanings_of(request)[:1] == [verb.word]:
        return []
    return [token for token in request.tokens if token.word in _PARTICLES][:1]


def is_called_by_name(request: PromptClause, tool: ToolSchema) -> bool:
    """As in "deleteProduct" and "use deleteProduct", but not in "what does deleteProduct do?"."""
    if request.text in (tool.name, tool.operation, f"{tool.source}/{tool.operation}"):
        return not request.is_question
    return request.verb is not None and request.verb.word in _CALLING and tool.name in request.text.split()[:4]


def performs_action(request: PromptClause, tool: ToolSchema) -> bool:
    meanings = meanings_of(request)
    if not meanings or ACTION_OF.get(meanings[0]) in READ_ACTIONS:
        return False
    action, own = tool.metadata.ai_metadata.action, _verbs_of(tool)
    kinds = {kind for kind, general in _GENERAL.items() if general.intersection(meanings[:2])}
    special = _special(tool)
    if action == "delete":
        return "delete" in kinds or stem(meanings[0]) in own or not special.isdisjoint(map(stem, meanings[:2]))
    if "delete" in kinds:
        return any(stem(verb) in own for verb in _GENERAL["delete"] & set(meanings))
    if any(stem(verb) in special for verb in meanings):
        return True
    made = nouns(tool.metadata.ai_metadata.resource)[-1:]
    if action == "create" and made and stem(made[0]) in map(stem, meanings):  # "order a mug", "refund it"
        return True
    general = {kind for kind, verbs in _GENERAL.items() if own & set(map(stem, verbs))} or {action}
    said = {token.stem for token in request.tokens}
    return bool(kinds & general) and special <= said


def is_light_order(request: PromptClause, tool: ToolSchema) -> bool:
    """Whether it opens with "give" or "put" for a tool that only adds, or "take ... out" for one that removes."""
    verb, *rest = [token.word for token in request.tokens[len(request.opening) :]] or [""]
    if request.verb is None or verb not in LIGHT_VERBS or rest[:1] in (["me"], ["us"]):
        return False
    takes_away, action = not {"off", "out", "away"}.isdisjoint(rest), tool.metadata.ai_metadata.action
    if verb == "take" or takes_away:
        return verb == "take" and takes_away and action == "delete"
    return action in ("create", "update") and _special(tool) <= {token.stem for token in request.tokens}


def only_updates(tool: ToolSchema) -> bool:
    """Such a tool has no action of its own. "Close" asks for it only if one of its arguments can say "closed"."""
    return tool.metadata.ai_metadata.action == "update" and _verbs_of(tool) <= set(map(stem, _GENERAL["update"]))


def _special(tool: ToolSchema) -> frozenset[str]:
    """Its verbs that say more than "create", "update" or "delete"."""
    return _verbs_of(tool) - {stem(verb) for general in _GENERAL.values() for verb in general}


def _verbs_of(tool: ToolSchema) -> frozenset[str]:
    """What its summary and its name open with, and the verb that its address ends in."""
    summary = words(tool.summary or first_sentence(tool.description, 80))
    name = [word for word in words(tool.name) if word not in _METHODS or not tool.metadata.openapi]
    resource = nouns(tool.metadata.ai_metadata.resource)
    named = [word for word in name if word in ACTION_OF and word not in NOUN_LIKE and word not in resource]
    leading = [word for word in summary[:1] if stem(word) in _VERB_STEMS or word not in (*resource, *STOP_WORDS)]
    if not leading and not named:  # else a name may open with its topic, as `issueCreateLabel` does
        leading = [word for word in name[:1] if word in ACTION_OF]
    return frozenset(map(stem, [*leading, *named[:1], *_ending(tool)]))


def _ending(tool: ToolSchema) -> list[str]:
    """The action in `POST /invoices/{id}/void`. A plural there is a collection."""
    last = tool.operation.rpartition("/")[2]
    return words(last)[:1] if tool.metadata.openapi and not last.endswith(("s", "}", "me")) else []
