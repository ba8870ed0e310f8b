"""A prompt's requests. Only a sentence that opens as an order does can ask for a write."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from toolpath.reading.rules.things import DETERMINERS
from toolpath.reading.rules.tokens import Token, tokens_of
from toolpath.search.intent import intent_of
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE
from toolpath_ingest.text.words import STOP_WORDS

_SOFTENERS = r"(?:(?:please|pls|plz|kindly|just|now|then|also|and|first|next|finally|ok|okay|hey|hi|so|afterwards|,) )*"
_POLITE = r"(?:can|could|would|will) (?:you|u) "
_WISHING = (
    r"(?:(?:i|we) (?:want|need|would like)|i'd like|we'd like) (?:you )?to |let 's |go ahead and |help me (?:to )?"
)
_OPENING = re.compile(rf"{_SOFTENERS}(?:after that |({_POLITE})|{_WISHING})?{_SOFTENERS}")
_WISH = re.compile(r"(i|we)( need| want| would|'d) ")
_JOINTS = ("and", "then", "but", "also", "plus", ",")
_SUBJECTS = frozenset("i we he she they it i'm we're they're it's".split())
# What follows one of these in a sentence may be only spoken of.
_EMBEDDING = frozenset("how why what whether if between explain describe".split())
_ABBREVIATION = re.compile(r"\b(Dr|Mrs?|Ms|St|[Nn]o)\.\Z")
_STOPS = (".", "?", "!", ";", "\n", "。", "？", "！")
_NO_VERBS = STOP_WORDS | {"no", "not", "never", "don't", "dont", "nobody", "nothing", "once", "unless", "maybe"}
# Beside an order, a remark with one of these may take it back, put it off or only report it.
_HEDGES = frozenset(
    """if unless when whenever once until after before only not no never nor neither wait hold actually maybe perhaps
    might may suppose supposing hypothetically imagine pretend assume say says said saying wrote writes reads told
    example later tomorrow scratch skip forget ignore kidding joking whether should would except instead dont""".split()
)


@dataclass
class PromptClause:
    """`remarks` are the sentences beside it that ask for nothing."""

    prompt: str
    tokens: list[Token]
    remarks: list[Token] = field(default_factory=list)
    is_question: bool = False

    @property
    def text(self) -> str:
        return self.prompt[self.tokens[0].start : self.tokens[-1].end] if self.tokens else ""

    @property
    def text_with_remarks(self) -> str:
        every = [*self.tokens, *self.remarks]
        return self.prompt[min(each.start for each in every) : max(each.end for each in every)] if every else ""

    @property
    def opening(self) -> list[Token]:
        """The courtesies before its verb."""
        return self.tokens[: _opening(self.tokens)[0]]

    @property
    def verb(self) -> Token | None:
        """The word that it orders with. A question has none, unless it opens as "could you" does."""
        length, is_polite = _opening(self.tokens)
        first = self.tokens[length] if length < len(self.tokens) else None
        if first is None or first.kind != "plain" or first.word in _NO_VERBS or (self.is_question and not is_polite):
            return None
        is_inflected = first.word.endswith(("ing", "ed")) or first.is_plural
        return first if first.word in ACTION_OF or not is_inflected else None


def hedges_in(tokens: list[Token]) -> list[str]:
    return [each.text for each in tokens if each.word in _HEDGES or each.word.endswith("n't")]


def requests_of(prompt: str) -> list[PromptClause]:
    """Every request, in order and with repeats. A remark joins the request before it, or else the first one."""
    clauses = [clause for sentence in _sentences(prompt) for clause in _clauses(sentence)]
    requests: list[PromptClause] = []
    early: list[Token] = []
    for clause in clauses:
        if _asks(clause):
            requests.append(clause)
        elif requests:
            requests[-1].remarks += clause.tokens
        else:
            early += clause.tokens
    if not requests:
        return [PromptClause(prompt, early, is_question=any(each.is_question for each in clauses))] if early else []
    requests[0].remarks[:0] = early
    return requests


def whole_request(prompt: str) -> PromptClause:
    """The prompt as one request, for a target that the caller gives."""
    requests = requests_of(prompt)
    if len(requests) == 1:
        return requests[0]
    return PromptClause(prompt, [token for each in requests for token in (*each.tokens, *each.remarks)])


def _opening(tokens: list[Token]) -> tuple[int, bool]:
    opening = _OPENING.match("".join(f"{token.word or '_'} " for token in tokens[:12]))
    assert opening is not None
    return opening[0].count(" "), bool(opening[1])


def _sentences(prompt: str) -> list[PromptClause]:
    def is_stop(token: Token) -> bool:
        return token.word in _STOPS and not _ABBREVIATION.search(prompt[: token.end][-5:])

    sentences: list[PromptClause] = []
    for are_stops, tokens in groupby(tokens_of(prompt), is_stop):
        if not are_stops:
            sentences.append(PromptClause(prompt, list(tokens)))
        elif sentences:
            sentences[-1].is_question = any(each.word in ("?", "？") for each in tokens)
    return sentences


def _clauses(sentence: PromptClause) -> list[PromptClause]:
    clauses = [replace(sentence, tokens=[], remarks=[])]
    for at, token in enumerate(sentence.tokens):
        has_begun = len(clauses[-1].tokens) > len(clauses[-1].opening)
        if token.word in _JOINTS and has_begun and _starts_clause(token, sentence.tokens[at + 1 :]):
            clauses.append(replace(sentence, tokens=[], remarks=[]))
        else:
            clauses[-1].tokens.append(token)
    for earlier, later in pairwise(clauses):
        if _embeds_what_follows(earlier):
            later.is_question = True
        elif earlier.verb:  # "could you close it and delete the branch?" orders both
            later.is_question = later.is_question and not _is_command(later.tokens)
        elif _is_command(later.tokens) and not _opening(later.tokens)[1] and not _asks(earlier):
            later.tokens = [*earlier.tokens, *later.tokens]  # "never update, cancel or delete it" is one thought
            earlier.tokens = []
    return [clause for clause in clauses if clause.tokens]


def _embeds_what_follows(clause: PromptClause) -> bool:
    """As in "explain how to stop it and delete it", and "compare stop and kill"."""
    spoken = [token.word for token in clause.tokens[len(clause.opening) :]]
    has_infinitive = any(word == "to" and verb in ACTION_OF for word, verb in pairwise(spoken))
    ends_in_a_verb = len(spoken) > 1 and spoken[-1] in ACTION_OF and DETERMINERS.isdisjoint(spoken[-3:])
    return has_infinitive or ends_in_a_verb or not _EMBEDDING.isdisjoint(spoken)


def _starts_clause(joint: Token, rest: list[Token]) -> bool:
    first = rest[0].word if rest else ""
    is_a_question = _opening(rest)[1] or first in ("what", "who", "how", "why")
    return _is_command(rest) or is_a_question or (joint.word == "," and first in _SUBJECTS)


def _is_command(tokens: list[Token]) -> bool:
    """ "Issues and pull requests", "check in and check out": a verb that is also a noun needs an object to count."""
    rest = tokens[_opening(tokens)[0] :]
    if not rest or rest[0].kind != "plain" or rest[0].word in _NO_VERBS or rest[0].is_plural:
        return False
    if intent_of(" ".join(each.text for each in rest[:6])).action is None:
        return False
    follower = rest[1].word if len(rest) > 1 else "of"
    return rest[0].word not in NOUN_LIKE or follower not in ("of", "for", "in", "out", "on", "date", "and", ",")


def _asks(clause: PromptClause) -> bool:
    """A question may lack its mark. "Do not" and "when" more often open a remark that holds an order back."""
    spoken = [each.word for each in clause.tokens[:3]]
    opens_as_question = spoken[:1] not in (["do"], ["when"]) and intent_of(" ".join(spoken)).action == "get"
    is_wish = bool(_WISH.match(" ".join(spoken)))
    return clause.is_question or opens_as_question or is_wish or _is_command(clause.tokens)
