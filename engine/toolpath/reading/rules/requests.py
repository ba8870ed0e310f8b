"""Splits a prompt into requests. Only an imperative clause has a `verb`, so only it can ask for a write."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from toolpath.query.finds import Where
from toolpath.reading.rules.phrases import DETERMINERS, PRONOUNS, Token, tokens_of
from toolpath.search.intent import intent_of
from toolpath.search.mentions import number_in
from toolpath_ingest.model.map import Operator
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE
from toolpath_ingest.text.words import STOP_WORDS, singular

_OPERATORS: dict[str, Operator] = {
    **dict.fromkeys(("over", "above", "more than"), "gt"),
    **dict.fromkeys(("under", "below", "less than", "cheaper than"), "lt"),
    "at least": "gte",
    "at most": "lte",
}
_COMPARISON = re.compile(rf"\b({'|'.join(_OPERATORS)}) ([$€£])?(\d{{1,15}}(?:,\d{{3}})*(?:\.\d+)?)\b(?(2)| ([a-z]+))")
_PADDING = r"(?:(?:please|pls|plz|kindly|just|now|then|also|and|first|next|finally|ok|okay|hey|hi|so|afterwards|,) )*"
_WISH = r"(?:(?:i|we) (?:want|need|would like)|i'd like|we'd like) (?:you )?to |let 's |go ahead and |help me (?:to )?"
_OPENING = re.compile(rf"{_PADDING}(?:after that |(?P<polite>(?:can|could|would|will) (?:you|u) )|{_WISH})?{_PADDING}")
_CONJUNCTIONS = ("and", "then", "but", "also", "plus", ",")
_SUBJECTS = frozenset("i we he she they it i'm we're they're it's".split())
_EMBEDDING = frozenset("how why what whether if between explain describe".split())
_STOP = re.compile(r"(?<!\bDr)(?<!\bM[rs])(?<!\bMrs)(?<!\bSt)(?<!\b[Nn]o)\.|[?!;\n。？！]")
_NOT_VERBS = STOP_WORDS | {"no", "not", "never", "don't", "dont", "nobody", "nothing", "once", "unless", "maybe"}
# In a remark beside a command, one of these may retract it, delay it or only report it.
_HEDGES = frozenset(
    """if unless when whenever once until after before only not no never nor neither wait hold actually maybe perhaps
    might may suppose supposing hypothetically imagine pretend assume say says said saying wrote writes reads told
    example later tomorrow scratch skip forget ignore kidding joking whether should would except instead dont""".split()
)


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

    def comparisons(self) -> dict[Where, list[Token]]:
        """Returns its comparisons, such as "over $50", each with its tokens. Money is compared with `price`."""
        found = {}
        for match in _COMPARISON.finditer(self.prompt):
            tokens = [each for each in self.tokens if match.start() <= each.start < match.end()]
            unit = "price" if match[2] or singular(match[4]) in ("dollar", "euro", "usd", "eur") else match[4]
            if tokens and tokens[-1].end == match.end():
                found[Where(unit, _OPERATORS[match[1]], number_in(match[3]))] = tokens
        return found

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


def hedges_in(tokens: list[Token]) -> list[str]:
    return [each.text for each in tokens if each.word in _HEDGES or each.word.endswith("n't")]


def requests_of(prompt: str) -> list[Clause]:
    """Returns every request, with repeats. A remark joins the request before it, or else the first one."""
    clauses = _clauses(prompt)
    if not (requests := [each for each in clauses if _is_request(each)]):
        return [Clause(prompt, [token for each in clauses for token in each.tokens])] if clauses else []
    request = requests[0]
    for clause in clauses:
        if _is_request(clause):
            request, clause.has_earlier = clause, clause is not requests[0]
        else:
            request.remarks += clause.tokens
    return requests


def whole_request(prompt: str) -> Clause:
    """Returns the prompt as one request, for a tool that is already chosen."""
    if len(requests := requests_of(prompt)) == 1:
        return requests[0]
    return Clause(prompt, [token for each in requests for token in each.all_tokens])


def _clauses(prompt: str) -> list[Clause]:
    def is_stop(token: Token) -> bool:
        return token.kind == "mark" and bool(_STOP.match(prompt, token.start))

    runs = [(are_stops, list(tokens)) for are_stops, tokens in groupby(tokens_of(prompt), is_stop)]
    clauses = []
    for (are_stops, tokens), (_, stops) in pairwise([*runs, (True, [])]):
        if not are_stops:
            clauses += _split(Clause(prompt, tokens, any(each.word in "?？" for each in stops)))
    return clauses


def _split(sentence: Clause) -> list[Clause]:
    """Returns a sentence's clauses. A new one starts at a conjunction before a command or a question."""
    clauses = [Clause(sentence.prompt, [], sentence.is_question)]
    for at, token in enumerate(sentence.tokens):
        rest = Clause(sentence.prompt, sentence.tokens[at + 1 : at + 13])
        first = rest.tokens[0].word if rest.tokens else ""
        opens = first in ("what", "who", "how", "why") or (token.word == "," and first in _SUBJECTS)
        if token.word in _CONJUNCTIONS and clauses[-1].body and (opens or rest.is_polite or rest.is_command):
            clauses.append(Clause(sentence.prompt, [], sentence.is_question))
        else:
            clauses[-1].tokens.append(token)
    for earlier, later in pairwise(clauses):
        if _embeds_next(earlier):
            later.is_question = True
        elif earlier.verb:  # "could you close it and delete the branch?" asks for both
            later.is_question &= not later.is_command
        elif later.is_command and not later.is_polite and not _is_request(earlier):
            earlier.tokens, later.tokens = [], earlier.tokens + later.tokens  # "never update, cancel or delete it"
    return [clause for clause in clauses if clause.tokens]


def _embeds_next(clause: Clause) -> bool:
    """Returns whether the next clause is only talked about: "explain how to stop it and delete it"."""
    words = [token.word for token in clause.body]
    has_infinitive = any(word == "to" and verb in ACTION_OF for word, verb in pairwise(words))
    ends_in_a_verb = len(words) > 1 and words[-1] in ACTION_OF and DETERMINERS.isdisjoint(words[-3:])
    return has_infinitive or ends_in_a_verb or not _EMBEDDING.isdisjoint(words)


def _is_request(clause: Clause) -> bool:
    """Returns whether it is a question, command or wish. A question may lack its mark, but "do not" opens none."""
    start = " ".join(each.word for each in clause.tokens[:3])
    is_question = clause.tokens[0].word not in ("do", "when") and intent_of(start).action == "get"
    is_wish = bool(re.match(r"(i|we)( need| want| would|'d) ", start))
    return clause.is_question or is_question or is_wish or clause.is_command
