"""Splits a prompt into clauses and requests. Only an imperative clause has a `verb`, and can ask for a write."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise, takewhile

from toolpath.search.intent import intent_of
from toolpath.search.tokens import DETERMINERS, PRONOUNS, Token, tokens_of
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE
from toolpath_ingest.text.words import STOP_WORDS, terms

_PADDING = r"(?:(?:please|pls|plz|kindly|just|now|then|also|and|first|next|finally|ok|okay|hey|hi|so|afterwards|,) )*"
_WISH = r"(?:(?:i|we) (?:want|need|would like)|i'd like|we'd like) (?:you )?to |let 's |go ahead and |help me (?:to )?"
_OPENING = re.compile(rf"{_PADDING}(?:after that |(?P<polite>(?:can|could|would|will) (?:you|u) )|{_WISH})?{_PADDING}")
_CONJUNCTIONS = ("and", "then", "but", "also", "plus", ",", "，")
_SUBJECTS = frozenset("i we he she they it i'm we're they're it's".split())
_EMBEDDING = frozenset("how why what whether if between explain describe".split())
_STOP = re.compile(r"(?<!\bDr)(?<!\bM[rs])(?<!\bMrs)(?<!\bSt)(?<!\b[Nn]o)\.|[?!;\n。？！]")
_LONG_ITEM = 4  # search terms
_NOT_VERBS = STOP_WORDS | {"no", "not", "never", "don't", "dont", "nobody", "nothing", "once", "unless", "maybe"}


@dataclass
class Clause:
    """A clause of the prompt. A request's `remarks` are the tokens of the clauses beside it that ask for nothing."""

    prompt: str
    tokens: list[Token]
    is_question: bool = False
    remarks: list[Token] = field(default_factory=list)
    has_earlier: bool = False  # another request comes before it, to which "it" may refer

    @property
    def all_tokens(self) -> list[Token]:
        return self.tokens + self.remarks

    @property
    def has_pronoun(self) -> bool:
        return any(each.word in PRONOUNS for each in self.tokens)

    @property
    def text(self) -> str:
        return self.span(self.tokens)

    @property
    def body(self) -> list[Token]:
        """Its tokens after an opening such as "could you please"."""
        return self.tokens[self._opening[0].count(" ") :]

    @property
    def is_polite(self) -> bool:
        """Whether it is a command in the form of a question, as "could you" makes it."""
        return bool(self._opening["polite"])

    @property
    def verb(self) -> Token | None:
        """Its imperative verb, known or not. A real question has none."""
        for first in self.body[:1] if self.is_polite or not self.is_question else ():
            is_inflected = first.word not in ACTION_OF and (first.word.endswith(("ing", "ed")) or first.is_plural)
            if first.kind == "plain" and first.word not in _NOT_VERBS and not is_inflected:
                return first
        return None

    @property
    def is_command(self) -> bool:
        """Whether it opens with a known verb. One that is also a noun, as in "pull requests", needs an object."""
        verb, follower, *_ = [*(each.word for each in self.body), "of", "of"]
        if not verb or verb in _NOT_VERBS or self.body[0].is_plural or not intent_of(self.span(self.body[:6])).action:
            return False
        return verb not in NOUN_LIKE or follower not in ("of", "for", "in", "out", "on", "date", "and", ",")

    @property
    def is_request(self) -> bool:
        """Whether it is a question, command or wish. A question may lack its mark, but "do not" opens none."""
        start = " ".join(each.word for each in self.tokens[:3])
        is_question = self.tokens[0].word not in ("do", "when") and intent_of(start).action == "get"
        is_wish = bool(re.match(r"(i|we)( need| want| would|'d) ", start))
        return self.is_question or is_question or is_wish or self.is_command

    def span(self, tokens: list[Token]) -> str:
        """Returns the prompt from the first of some tokens to the last."""
        return self.prompt[min(each.start for each in tokens) : max(each.end for each in tokens)] if tokens else ""

    def quotes(self, tokens: Iterable[Token]) -> list[str]:
        """Returns the tokens as the prompt spells them. Those with at most one word between them are one quote."""
        chosen, runs = set(tokens), list[list[Token]]()
        for part in (self.tokens, self.remarks):
            for at, token in enumerate(part):
                if token in chosen and chosen.isdisjoint(part[max(0, at - 2) : at]):
                    runs.append([])
                if token in chosen:
                    runs[-1].append(token)
        return [self.span(run) for run in runs]

    @property
    def _opening(self) -> re.Match[str]:
        opening = _OPENING.match("".join(f"{token.word or '_'} " for token in self.tokens[:12]))
        assert opening is not None  # all of it is optional
        return opening


def requests_of(prompt: str) -> list[Clause]:
    """Returns every request, with repeats. A remark joins the request before it, or else the first one."""
    clauses = [each for sentence in _sentences(prompt) for each in _in_context(_split(sentence, split_lists=False))]
    if not (requests := [each for each in clauses if each.is_request]):
        return [Clause(prompt, [token for each in clauses for token in each.tokens])] if clauses else []
    request = requests[0]
    for clause in clauses:
        if clause.is_request:
            request, clause.has_earlier = clause, clause is not requests[0]
        else:
            request.remarks += clause.tokens
    return requests


def whole_request(prompt: str) -> Clause:
    """Returns the prompt as one request, for a tool that is already chosen."""
    if len(requests := requests_of(prompt)) == 1:
        return requests[0]
    return Clause(prompt, [token for each in requests for token in each.all_tokens])


def clauses_of(prompt: str, *, split_lists: bool = False) -> list[Clause]:
    """Returns the clauses of each sentence. With `split_lists`, each long item of a list is a clause too."""
    return [each for sentence in _sentences(prompt) for each in _split(sentence, split_lists)]


def _sentences(prompt: str) -> Iterator[Clause]:
    def is_stop(token: Token) -> bool:
        return token.kind == "mark" and bool(_STOP.match(prompt, token.start))

    runs = [(are_stops, list(tokens)) for are_stops, tokens in groupby(tokens_of(prompt), is_stop)]
    for (are_stops, tokens), (_, stops) in pairwise([*runs, (True, [])]):
        if not are_stops:
            yield Clause(prompt, tokens, any(each.word in "?？" for each in stops))


def _split(sentence: Clause, split_lists: bool) -> list[Clause]:
    """Returns a sentence's clauses. A new one starts at a conjunction before a command or a question."""
    clauses = [Clause(sentence.prompt, [], sentence.is_question)]
    for at, token in enumerate(sentence.tokens):
        rest = Clause(sentence.prompt, sentence.tokens[at + 1 : at + 13])
        if token.word in _CONJUNCTIONS and clauses[-1].body and _starts_clause(clauses[-1], token, rest, split_lists):
            clauses.append(Clause(sentence.prompt, [], sentence.is_question))
        else:
            clauses[-1].tokens.append(token)
    return [clause for clause in clauses if clause.tokens]


def _in_context(clauses: list[Clause]) -> list[Clause]:
    """Returns a sentence's clauses, so that none is a command if the one before it questions or negates it."""
    for earlier, later in pairwise(clauses):
        if _embeds_next(earlier):
            later.is_question = True
        elif earlier.verb:  # "could you close it and delete the branch?" asks for both
            later.is_question &= not later.is_command
        elif later.is_command and not later.is_polite and not earlier.is_request:
            earlier.tokens, later.tokens = [], earlier.tokens + later.tokens  # "never update, cancel or delete it"
    return [clause for clause in clauses if clause.tokens]


def _starts_clause(before: Clause, conjunction: Token, rest: Clause, split_lists: bool) -> bool:
    first = rest.tokens[0].word if rest.tokens else ""
    if first in ("what", "who", "how", "why") or (conjunction.word == "," and first in _SUBJECTS):
        return True
    item = rest.span([*takewhile(lambda token: token.word not in _CONJUNCTIONS, rest.tokens)])
    is_long_item = split_lists and min(len(terms(before.text)), len(terms(item))) >= _LONG_ITEM
    return is_long_item or rest.is_polite or rest.is_command


def _embeds_next(clause: Clause) -> bool:
    """Returns whether the next clause is only talked about: "explain how to stop it and delete it"."""
    words = [token.word for token in clause.body]
    has_infinitive = any(word == "to" and verb in ACTION_OF for word, verb in pairwise(words))
    ends_in_a_verb = len(words) > 1 and words[-1] in ACTION_OF and DETERMINERS.isdisjoint(words[-3:])
    return has_infinitive or ends_in_a_verb or not _EMBEDDING.isdisjoint(words)
