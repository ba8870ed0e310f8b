"""A prompt's separate requests."""

import re

from toolpath.search.intent import intent_of, opening
from toolpath.search.synonyms import noun_meanings
from toolpath_ingest.text.verbs import NOUN_LIKE
from toolpath_ingest.text.words import terms

MAX_PARTS = 10
QUOTED = re.compile(r""""([^"\n]+)"|“([^”\n]+)”|`([^`\n]+)`|(?<!\w)['‘](\S[^\n]*?)['’](?!\w)""")
FILE_PATH = re.compile(r"(?<![\w/:.\\])(?:(?:~|\.{0,2})/|[A-Z]:\\)[\w./\\-]{1,300}\.([a-z]\w{0,4})\b")

_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z])(?<!Inc)(?<!Mrs)(?<![MD]r)(?<!St)(?<!vs)(?<!e\.g)[.?!;]+(?:\s+|$)|[。？！；\n]+"
)
_JOINT = re.compile(r",?\s+(?:and|then|but|also|plus|as well as|before|while|followed by)\s+|[,，]\s*")
_WISH = re.compile(r"(?:i|we)(?: need| want| would|['’]d) ", re.IGNORECASE)
_LISTED_TERMS = 4  # an item of a list that is this long is a request of its own
_MAX_FILES = 3
_LOOKAHEAD = 200
_CONTINUING = ("is", "are", "was", "were", "has", "have", "which", "where", "any")
_AFTER_A_NOUN = ("of", "for", "in", "out", "on", "date", "dates", "and")


def clauses_of(prompt: str, *, finely: bool = False) -> list[str]:
    """Split at the ends of sentences, and before each further verb or question. `finely` splits long lists too."""
    masked = QUOTED.sub(lambda quote: "x" * len(quote[0]), prompt)
    stops = [stop.span() for stop in _SENTENCE_END.finditer(masked)]
    pieces, start = [], 0
    for end, resume in [*stops, (len(prompt), 0)]:
        for joint in _JOINT.finditer(masked, start, end):
            if _divides(prompt[start : joint.start()], masked[joint.end() : end][:_LOOKAHEAD], finely):
                pieces.append(prompt[start : joint.start()])
                start = joint.end()
        pieces.append(prompt[start:end])
        start = resume
    found = [piece.strip() for piece in dict.fromkeys(pieces) if terms(piece)]
    if len(found) <= MAX_PARTS:
        return found
    kept = sorted(found, key=lambda clause: not is_request(clause))[:MAX_PARTS]
    return [clause for clause in found if clause in kept]


def parts_of(prompt: str) -> list[str]:
    """What to search for beside the whole prompt: each of several clauses, and the reading or writing of its files.

    One request with a remark beside it is not divided, since the remark's hits would take the places of its own.
    """
    found = clauses_of(prompt, finely=True)
    has_several = len(found) > 1 and (sum(map(is_request, found)) > 1 or len(found) > len(clauses_of(prompt)))
    files = [_file_request(clause, path[1]) for clause in found for path in FILE_PATH.finditer(clause)]
    return [*(found if has_several else []), *list(dict.fromkeys(files))[:_MAX_FILES]]


def _file_request(clause: str, extension: str) -> str:
    verb = "read" if intent_of(clause).verbs[:1] in (("read",), ("get",)) else "write"
    meanings = noun_meanings([extension])
    return f"{verb} the {' '.join(meanings[0]) if meanings else 'file at a path'}"


def requests_in(prompt: str) -> list[str]:
    """Each request, with the sentences beside it that only give background."""
    requests: list[str] = []
    background: list[str] = []
    for clause in clauses_of(prompt):
        if is_request(clause):
            requests.append(". ".join([clause, *background]))
            background = []
        elif requests:
            requests[-1] += f". {clause}"
        else:
            background.append(clause)
    return requests if len(requests) > 1 else [prompt]


def is_request(clause: str) -> bool:
    return intent_of(clause).action is not None or bool(_WISH.match(clause))


def _divides(before: str, after: str, finely: bool) -> bool:
    length = len(terms(before))
    if finely and min(length, len(terms(_JOINT.split(after)[0]))) >= _LISTED_TERMS:
        return True
    return length > 1 and _starts_request(after)


def _starts_request(text: str) -> bool:
    if _WISH.match(text):
        return True
    spoken = opening(text)
    if not spoken or spoken[0] in _CONTINUING or intent_of(text).action is None:
        return False
    # "Issues and pull requests", "check in and check out": a verb that is also a noun needs an object to count.
    return spoken[0] not in NOUN_LIKE or (len(spoken) > 1 and spoken[1] not in _AFTER_A_NOUN)
