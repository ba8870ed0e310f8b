"""Compares a request's verb with a tool's action. "Cancel" and "empty" never ask for a tool that only deletes."""

from typing import Literal

from toolpath.search.clauses import Clause
from toolpath.search.synonyms import verb_meanings
from toolpath.search.tokens import LIGHT_VERBS
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE, READ_ACTIONS
from toolpath_ingest.text.words import STOP_WORDS, first_sentence, nouns, stem, terms, words

# Generic verbs name only a kind of action. Any other verb, such as "ban", is specific.
_GENERIC = {
    "create": "create add make new insert post place",
    "update": "update edit modify change set patch put replace rename mark",
    "delete": "delete remove destroy erase",
}
_KIND_OF = {stem(verb): kind for kind, verbs in _GENERIC.items() for verb in verbs.split()}
_VERB_STEMS = frozenset(map(stem, ACTION_OF))


def verbs_of_request(clause: Clause) -> list[str]:
    """Returns the request's verb, and then its API synonyms. A phrasal verb ("take it down") gives only those."""
    if (verb := clause.verb) is None:
        return []
    body = [token.word or "_" for token in clause.body]
    if verb.word in ("open", "start", "leave") and body[1:2] in (["a"], ["an"], ["new"]):
        return ["create"]
    meanings = verb_meanings(body)
    return meanings if meanings != verb_meanings([verb.word]) else [verb.word, *meanings]


def verb_fit(clause: Clause, tool: ToolSchema) -> Literal["same", "near"] | None:
    """Returns "near" if only a looser synonym joins the verbs, as for "stop" and "cancel", and None if they differ."""
    verbs = verbs_of_request(clause)
    if not verbs or ACTION_OF.get(verbs[0]) in READ_ACTIONS:
        return None
    asked, own, about = [*map(stem, verbs)], _verbs_of_tool(tool), tool.metadata.ai_metadata
    specific, is_phrasal = own - _KIND_OF.keys(), asked[0] != clause.body[0].stem
    is_generic = asked[0] in _KIND_OF and not is_phrasal
    created = {*map(stem, nouns(about.resource)[-1:])} if about.action == "create" else set()  # "order a mug"
    if asked[0] in created or specific.intersection(asked if is_generic else asked[:2]):
        return "same"
    if specific.intersection(asked):
        return "near"
    if not specific <= {token.stem for token in clause.tokens}:  # "delete order 7" does not ask to void it
        return None
    # "Scrap" and "take out" have only generic synonyms. "Empty" does not, since it also means "clear".
    kinds = {_KIND_OF[verb] for verb in own - specific} or {about.action}
    synonyms = [verb for verb in (asked if is_phrasal else asked[1:]) if verb not in ("assign", "unassign")]
    meant = asked[:1] if is_generic else synonyms
    if meant and _KIND_OF.keys() >= {*meant}:
        return "same" if _KIND_OF[meant[0]] in kinds else None
    # A specific verb fits a generic tool only as its noun: "unban Ada" may delete a ban, and never a user.
    as_nouns = {*asked, stem(verbs[0].removeprefix("un"))} - _KIND_OF.keys()
    if kinds.isdisjoint(map(_KIND_OF.get, asked)) or as_nouns.isdisjoint(terms(f"{tool.name} {tool.summary}")):
        return None
    return "same" if asked[0] in terms(tool.name) else "near"


def calls_by_name(clause: Clause, tool: ToolSchema) -> bool:
    """Returns whether it is "deleteProduct" or "use deleteProduct", and not "what does deleteProduct do?"."""
    if clause.text in (tool.name, tool.operation, f"{tool.source}/{tool.operation}"):
        return not clause.is_question
    is_calling = clause.verb is not None and clause.verb.word in ("use", "call", "run", "invoke", "execute")
    return is_calling and tool.name in clause.text.split()[:4]


def fits_light_verb(clause: Clause, tool: ToolSchema) -> bool:
    """Returns whether it opens with "give" or "put" for a tool that adds, or "take ... out" for one that removes."""
    verb, *rest = [token.word for token in clause.body] or [""]
    if clause.verb is None or verb not in LIGHT_VERBS or rest[:1] in (["me"], ["us"]):
        return False
    takes_away, action = not {"off", "out", "away"}.isdisjoint(rest), tool.metadata.ai_metadata.action
    if verb == "take" or takes_away:
        return verb == "take" and takes_away and action == "delete"
    return action in ("create", "update") and _verbs_of_tool(tool) - _KIND_OF.keys() <= {*map(stem, rest)}


def only_updates(tool: ToolSchema) -> bool:
    """Returns whether it is a generic update. "Close" asks for one only if an argument can say "closed"."""
    return tool.metadata.ai_metadata.action == "update" and {*map(_KIND_OF.get, _verbs_of_tool(tool))} <= {"update"}


def _verbs_of_tool(tool: ToolSchema) -> set[str]:
    """Returns the stems of the verbs that open its summary and name, or end its URL, as in `/invoices/{id}/void`."""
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
