"""A prompt's separate requests, and the action that each asks for."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from toolpath_cypher.errors import InputError
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE, READ_ACTIONS
from toolpath_ingest.text.words import terms, words

MAX_PROMPT = 100_000
QUOTED = re.compile(r""""([^"\n]+)"|“([^”\n]+)”|`([^`\n]+)`|(?<!\w)['‘](\S[^\n]*?)['’](?!\w)""")

_MAX_CLAUSES = 10
_LISTED_TERMS = 4  # a part of a list that is this long is a request of its own
_READ_WINDOW = 4000
_QUESTION = frozenset("what who whom whose when where which why how is are was were does do did has have".split())
_COURTESY = frozenset(
    """please kindly can could would will you i we d ll m am like want wanna need needs to also then next first
    finally lastly additionally afterwards after that and now just help me us let s lets try go ahead should
    must once done subsequently furthermore hi hey hello ok okay""".split()
)
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!Inc)(?<!Mrs)(?<![MD]r)(?<!St)(?<!vs)(?<!e\.g)[.?!;]+(?:\s+|$)|[。？！；\n]+"
)
_MEANS = re.compile(r"\w by (\w+ing)\b")  # "free up space by deleting old images"
_NEGATIONS = frozenset(("no", "not", "never", "t", "avoid", "without"))
_JOINT = re.compile(r",?\s+(?:and|then|but|also|plus|as well as|before|while|followed by)\s+|[,，]\s*")


@dataclass(frozen=True)
class Clause:
    text: str

    @cached_property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(terms(self.text)))

    @cached_property
    def opening(self) -> list[str]:
        """Its words from the first that is no courtesy."""
        found = words(self.text)
        return found[next((at for at, word in enumerate(found) if word not in _COURTESY), len(found)) :]

    @cached_property
    def verb(self) -> str | None:
        first = self.opening[0] if self.opening else ""
        forms = (first, first.removesuffix("ing"), first.removesuffix("ing") + "e")
        return next((form for form in forms if form in ACTION_OF), None)

    @cached_property
    def action(self) -> str | None:
        """`get` for a question. None if the clause has no known verb to start with, or as its means."""
        start = " ".join(self.opening[:3])
        if re.match(r"how (do|can|to|should)\b", start):
            return Clause(" ".join(self.opening[2:])).action
        for pattern, action in _PHRASAL:
            if pattern.match(start):
                return action
        if self.verb:
            return ACTION_OF[self.verb]
        if self.opening and self.opening[0] in (*_QUESTION, "know"):
            return "get"
        means = _MEANS.search(self.text)
        return Clause(means[1]).action if means and _NEGATIONS.isdisjoint(self.opening) else None

    @property
    def asks_to_write(self) -> bool:
        return self.action is not None and self.action not in READ_ACTIONS

    @property
    def is_request(self) -> bool:
        return self.action is not None or bool(re.match(r"(i|we) (need|want|would|d) ", " ".join(words(self.text))))


_PHRASAL = [
    (re.compile(pattern), action)
    for pattern, action in (
        (r"get rid|call off|(take|tear) (down|off)|take (it|them|this|that) (out|off|down)|throw (away|out)", "delete"),
        (r"(set|sign|spin) up|roll out|open (a|an|new)\b|file (a|an)\b|(start|raise) a new|leave an? ", "create"),
        (r"(give|tell|show|let) (me|us)\b", "get"),
        (r"(give|tell) ", "execute"),
    )
]


def check_prompt(prompt: str) -> str:
    if not isinstance(prompt, str):
        raise InputError(f"A prompt is a string, not {type(prompt).__name__}.")
    if len(prompt) > MAX_PROMPT:
        raise InputError(f"The prompt is longer than the limit of {MAX_PROMPT:,} characters.")
    text = unicodedata.normalize("NFC", prompt.encode(errors="replace").decode())
    text = re.sub("[\0\xa0\u202f]", " ", text).strip()
    half = _READ_WINDOW // 2  # a request comes before or after what was pasted
    return text if len(text) <= _READ_WINDOW else f"{text[:half]}\n{text[-half:]}"


def is_cut(prompt: str) -> bool:
    """Whether `check_prompt` left out its middle."""
    return len(prompt) > _READ_WINDOW


def split_clauses(prompt: str, *, finely: bool = False) -> list[Clause]:
    """Split at the ends of sentences, and before each further verb or question. `finely` splits long lists too."""
    masked = QUOTED.sub(lambda quote: "x" * len(quote[0]), prompt)
    pieces, start = [], 0
    for end, resume in [*(stop.span() for stop in _SENTENCE_END.finditer(masked)), (len(prompt), 0)]:
        for joint in _JOINT.finditer(masked, start, end):
            before, after = terms(prompt[start : joint.start()]), masked[joint.end() : end]
            is_listed = finely and min(len(before), len(terms(_JOINT.split(after[:200])[0]))) >= _LISTED_TERMS
            if is_listed or (_starts_request(after) and len(before) > 1):
                pieces.append(prompt[start : joint.start()])
                start = joint.end()
        pieces.append(prompt[start:end])
        start = resume
    clauses = [clause for piece in dict.fromkeys(pieces) if (clause := Clause(piece.strip())).terms]
    if len(clauses) > _MAX_CLAUSES:
        kept = sorted(clauses, key=lambda clause: not clause.is_request)[:_MAX_CLAUSES]
        clauses = [clause for clause in clauses if clause in kept]
    return clauses


def _starts_request(text: str) -> bool:
    clause = Clause(text[:80])
    if re.match(r"(I|we) (need|want|would)\b", text):
        return True
    if clause.action is None or clause.opening[0] in ("is", "are", "was", "were", "has", "have", "which", "where"):
        return False
    # "Issues and pull requests", "check in and check out": a noun-like verb needs an object to count.
    follower = clause.opening[1] if clause.opening[1:] else "of"
    return clause.verb not in NOUN_LIKE or follower not in ("of", "for", "in", "out", "on", "date", "dates", "and")
