"""Whether an order's verb is the tool's own action. "Cancel" and "empty" never ask for a tool that only deletes."""

from typing import Literal

from toolpath.reading.rules.phrases import LIGHT_VERBS
from toolpath.reading.rules.requests import Clause
from toolpath.search.synonyms import verb_meanings
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE, READ_ACTIONS
from toolpath_ingest.text.words import STOP_WORDS, first_sentence, nouns, stem, terms, words

# The verbs that say no more than their kind of action. Any other, such as "ban", is an action of its own.
_GENERAL = {
    "create": "create add make new insert post place",
    "update": "update edit modify change set patch put replace rename mark",
    "delete": "delete remove destroy erase",
}
_KIND_OF = {stem(verb): kind for kind, verbs in _GENERAL.items() for verb in verbs.split()}
_VERB_STEMS = frozenset(map(stem, ACTION_OF))


def verbs_said(clause: Clause) -> list[str]:
    """The order's verb, and then what APIs call that action. "Take it down" is read whole, and not as "take"."""
    if (verb := clause.verb) is None:
        return []
    spoken = [token.word or "_" for token in clause.body]
    if verb.word in ("open", "start", "leave") and spoken[1:2] in (["a"], ["an"], ["new"]):
        return ["create"]
    meanings = verb_meanings(spoken)
    return meanings if meanings != verb_meanings([verb.word]) else [verb.word, *meanings]


def verb_fit(clause: Clause, tool: ToolSchema) -> Literal["same", "near"] | None:
    """Near where only a synonym joins the two, as "stop" and "cancel". None where they are different actions."""
    said = [*map(stem, spoken := verbs_said(clause))]
    if not said or ACTION_OF.get(spoken[0]) in READ_ACTIONS:
        return None
    own, about = _verbs_of(tool), tool.metadata.ai_metadata
    special = own - _KIND_OF.keys()
    made = {*map(stem, nouns(about.resource)[-1:])} if about.action == "create" else set()  # "order a mug"
    is_general = said[0] in _KIND_OF and said[0] == clause.body[0].stem
    if said[0] in made or special.intersection(said if is_general else said[:2]):
        return "same"
    if special.intersection(said):
        return "near"
    kinds = {_KIND_OF[verb] for verb in own - special} or {about.action}
    if not special <= {token.stem for token in clause.tokens}:
        return None
    # "Scrap" and "take out" mean no more than a general verb. "Empty" does, since it also means "clear".
    meanings = said[1:] if said[0] == clause.body[0].stem else said
    meant = said[:1] if is_general else [verb for verb in meanings if verb not in ("assign", "unassign")]
    if meant and _KIND_OF.keys() >= {*meant}:
        return "same" if _KIND_OF[meant[0]] in kinds else None
    # "Unban Ada" may be a tool that deletes a ban, and never one that deletes a user.
    things = {*said, stem(spoken[0].removeprefix("un"))} - _KIND_OF.keys()
    is_of_that_kind = any(_KIND_OF.get(verb) in kinds for verb in said)
    if not is_of_that_kind or things.isdisjoint(terms(f"{tool.name} {tool.summary}")):
        return None
    return "same" if said[0] in terms(tool.name) else "near"


def calls_by_name(clause: Clause, tool: ToolSchema) -> bool:
    """Whether it is "deleteProduct" or "use deleteProduct", and not "what does deleteProduct do?"."""
    if clause.text in (tool.name, tool.operation, f"{tool.source}/{tool.operation}"):
        return not clause.is_question
    is_calling = clause.verb is not None and clause.verb.word in ("use", "call", "run", "invoke", "execute")
    return is_calling and tool.name in clause.text.split()[:4]


def is_light_order(clause: Clause, tool: ToolSchema) -> bool:
    """Whether it opens with "give" or "put" for a tool that only adds, or "take ... out" for one that removes."""
    verb, *rest = [token.word for token in clause.body] or [""]
    if clause.verb is None or verb not in LIGHT_VERBS or rest[:1] in (["me"], ["us"]):
        return False
    takes_away, action = not {"off", "out", "away"}.isdisjoint(rest), tool.metadata.ai_metadata.action
    if verb == "take" or takes_away:
        return verb == "take" and takes_away and action == "delete"
    return action in ("create", "update") and _verbs_of(tool) - _KIND_OF.keys() <= {*map(stem, rest)}


def only_updates(tool: ToolSchema) -> bool:
    """Whether it has no action but "update". Then "close" orders it only if an argument can say "closed"."""
    return tool.metadata.ai_metadata.action == "update" and all(_KIND_OF.get(v) == "update" for v in _verbs_of(tool))


def _verbs_of(tool: ToolSchema) -> set[str]:
    """The stems that its summary and name open with, and of the action that ends `POST /invoices/{id}/void`."""
    summary = words(tool.summary or first_sentence(tool.description, 80))
    # In a generated name, an HTTP method says nothing of the action.
    name = [word for word in words(tool.name) if word not in ("post", "put", "patch") or not tool.metadata.openapi]
    resource, last = nouns(tool.metadata.ai_metadata.resource), tool.operation.rpartition("/")[2]
    named = [word for word in name if word in ACTION_OF and word not in NOUN_LIKE and word not in resource]
    leading = [word for word in summary[:1] if stem(word) in _VERB_STEMS or word not in (*resource, *STOP_WORDS)]
    if not leading and not named:  # else a name may open with its topic, as `issueCreateLabel` does
        leading = [word for word in name[:1] if word in ACTION_OF or verb_meanings([word])]
    ending = words(last)[:1] if tool.metadata.openapi and not last.endswith(("s", "}", "me")) else []
    return {*map(stem, [*leading, *named[:1], *ending])}
