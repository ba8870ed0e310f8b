"""Classifies a request by the verb that it opens with."""

import re
from dataclasses import dataclass
from itertools import dropwhile

from toolpath.search.synonyms import verb_meanings
from toolpath_ingest.model import Effect, ToolSchema
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE, READ_ACTIONS
from toolpath_ingest.text.words import stem, terms, words

_QUESTION = frozenset(
    """what whats who whom whose when where which why how is are was were does do did has have any anyone anything
    know""".split()
)
_COURTESY = frozenset(
    """please pls kindly can could would will you i we d ll m am like want wanna need needs to also then next first
    after afterwards that and now just help me us let s lets try go ahead should must once done furthermore hi hey
    hello ok okay so force""".split()
)
_CALLING = ("use", "call", "run", "invoke", "execute")
_NEGATION = re.compile(r"\b(?:never|not|no need|avoid|without|do ?n['’]?t)\b", re.IGNORECASE)
_MEANS = re.compile(r"\w by (\w+ing)\b")  # "free up space by deleting old images"
_TELL_ME = re.compile(r"(?:give|tell|show|send) (?:me|us)\b")
_NEW_THING = re.compile(r"(?:open|start|leave|put) (?:a|an|new)\b")
_OPEN_QUESTION = re.compile(r"\W*(?:should|shall|must|ought|how|why|what if)\b(?! about)", re.IGNORECASE)
_HOW_TO = re.compile(r"how (?:do|can|to|should)\b")


@dataclass(frozen=True)
class Intent:
    """`action` is a kind of tool action, or None if the request names none. `verbs` are the words that APIs use."""

    action: str | None = None
    verbs: tuple[str, ...] = ()

    @property
    def reads(self) -> bool:
        return self.action in READ_ACTIONS

    @property
    def writes(self) -> bool:
        return self.action is not None and not self.reads

    @property
    def wrong_effect(self) -> Effect | None:
        if self.action is None:
            return None
        return "write" if self.reads else "read"

    def is_verb_of(self, tool: ToolSchema) -> bool:
        """Returns whether the tool's name, path or summary has the verb, as `POST /invoices/{id}/void` has "void"."""
        own = terms(f"{tool.name} {tool.operation.rpartition('/')[2]} {tool.summary}")
        return any(stem(verb) in own for verb in self.verbs)

    def conflicts_with(self, tool: ToolSchema) -> bool:
        """Returns whether the request plainly asks to read, write or delete, and the tool does another of these."""
        deletes = tool.metadata.ai_metadata.action == "delete"
        if self.action is None or tool.effect == "unknown":
            return deletes and self.action != "delete"
        if self.writes and self.is_verb_of(tool):
            return False
        return (tool.effect == "write") != self.writes or deletes != (self.action == "delete")


def opening(text: str) -> list[str]:
    """Returns the text's words without the courtesies and adverbs at its start."""
    return list(dropwhile(_is_preamble, words(text)))


def intent_of(clause: str) -> Intent:
    leading = opening(clause)
    intent = _intent(leading)
    if intent.action is None and (means := _MEANS.search(clause)) and not _NEGATION.search(clause):
        return _intent([means[1].lower()])
    return intent


def asks_for(request: str, intent: Intent, tool: ToolSchema) -> bool:
    """Returns whether a request may be asking for this tool. A question, negation or mention asks for no write."""
    if tool.effect != "write" or request in (tool.name, tool.operation, f"{tool.source}/{tool.operation}"):
        return True
    if _OPEN_QUESTION.match(request):
        return False
    first = next(iter(opening(request)), "")
    if first in _CALLING and tool.name in request.split():
        return True
    if intent.action is None:  # an unknown verb counts if it is the tool's own
        return stem(first) in terms(f"{tool.name} {tool.summary}") and not _NEGATION.search(request)
    if tool.metadata.ai_metadata.action == "delete":
        return intent.action == "delete" or (intent.writes and intent.action != "create" and intent.is_verb_of(tool))
    return intent.writes


def _is_preamble(word: str) -> bool:
    return word in _COURTESY or (word.endswith("ly") and word not in ACTION_OF)


def _intent(leading: list[str]) -> Intent:
    start = " ".join(leading[:3])
    if not leading:
        return Intent()
    if _HOW_TO.match(start):
        return _intent(list(dropwhile(_is_preamble, leading[2:])))
    if _TELL_ME.match(start):
        return Intent("get")
    if _NEW_THING.match(start):
        return Intent("create", (leading[0], "create"))
    verb = _plain_form(leading[0])
    meanings = verb_meanings([verb, *leading[1:]])
    verbs = tuple(dict.fromkeys([verb, *meanings]))
    if meanings[:1] == ["cancel"]:  # it changes a state, and seldom removes the thing
        return Intent("update", verbs)
    for word in (*meanings[:1], verb, *meanings):
        if word in ACTION_OF:
            return Intent(ACTION_OF[word], verbs)
    return Intent("get") if leading[0] in _QUESTION else Intent(None, verbs if meanings else ())


def _plain_form(word: str) -> str:
    """Returns the known verb in "deleting". "Recording" is more often a noun."""
    stripped = word.removesuffix("ing")
    forms = [word] if stripped in NOUN_LIKE else [word, stripped, stripped + "e" * (stripped != word)]
    return next((form for form in forms if form in ACTION_OF), word)
