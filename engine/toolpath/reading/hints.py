"""What a prompt implies beyond its own words."""

import re
from itertools import pairwise

from toolpath.reading.clauses import Clause
from toolpath_ingest.text.words import STOP_WORDS, terms, words

# Everyday words, and what APIs call the same thing.
_API_WORDS = {
    "bug ticket": "issue",
    "pr": "pull request",
    "k8s": "kubernetes",
    "photo picture poster cover logo": "image",
    "film": "movie",
    "song": "track",
    "actor director starring": "cast crew person",
    "channel thread": "conversation",
    "belong": "member",
    "webhook": "hook",
    "copy": "duplicate clone",
    "folder": "directory",
    "born": "birth birthday",
    "newest recent": "latest",
}
PEOPLE = "person user member author employee customer contact artist assignee owner collaborator".split()
_RELATED = {term: terms(meaning) for spoken, meaning in _API_WORDS.items() for term in terms(spoken)}
_DEED_NOUNS = (("ibe$", "iption"), ("ct$", "ction"), ("fy$", "fication"), ("(?<=[aeo])y$", "yment"))
_IDENTIFIER = re.compile(r"(?<![\w-])[A-Za-z]\w*?(?:_|[a-z][A-Z])[\w-]*")
_PLACE = re.compile(r"\b(?:(?:in|on|from|use|using|via|our|my) (\w+)|(?<=\s)([A-Z]\w+))")
# Words that prompts are padded with. They are rare among tools, so BM25 alone would take them for telling.
FILLERS = frozenset(
    terms(
        """help handle arrange possible thanks assist take care happen tell show give want need like know just get find
        make sure provide use include based look try think consider interested curious really full detailed
        comprehensive good nice great best big directly main final well thing something"""
    )
)
_FORMATS = {
    extension: kind
    for extensions, kind in {
        "xls xlsx": "excel spreadsheet",
        "doc docx": "word document",
        "ppt pptx": "powerpoint presentation",
        "pdf": "pdf",
        "mp3 wav flac": "audio",
        "mp4 mov": "video",
        "png jpg jpeg gif": "image",
    }.items()
    for extension in extensions.split()
}
_FILE = re.compile(r"(?<![\w/:.\\])(?:(?:~|\.{0,2})/|[A-Z]:\\)[\w./\\-]{1,300}\.([a-z]\w{0,4})\b")
_REWORDINGS = [
    (re.compile(pattern), wording)
    for pattern, wording in (
        (r"https?://(?:www\.)?([\w-]+)\S*", r"\1 url"),
        # "Titled" stays, since it tells the things that have a title from those that have a name.
        (r"""(?: called| named|( titled)) (?:"[^"\n]+"|'[^'\n]+'|[A-Z][\w-]*(?: [A-Z][\w-]*)*)""", r"\1"),
        (r"#[a-z][\w-]* (?=channel)", ""),
        (r"\b(in|into|to|on|from) #(?![\da-f]{3,8}\b)[a-z][\w-]*", r"\1 channel"),
        # A tracker's key, unless a noun says that it is something else, as in "order AB-12".
        (r"(?:\b(?:ticket|issue|bug) |(^\w+ |\b(?:of|on|to|for|in|is|about) ))[A-Z]{2,10}-\d+\b", r"\1issue"),
        (r"(?i)\b(?:log|sign) (?:me |us )?in(?:to)?\b", "login"),
        (r"(?i)\btake (it|them|this|that) (?:out|off|down)\b", r"remove \1"),
    )
]


def in_api_words(text: str) -> str:
    """The text with a value's kind in place of the value, which no tool is about, and plain verbs for idioms."""
    text = _FILE.sub(lambda path: f"{_FORMATS.get(path[1], '')} file".lstrip(), text)
    for pattern, wording in _REWORDINGS:
        text = pattern.sub(wording, text)
    return text


def compounds(text: str) -> dict[str, str]:
    """Each two neighbours as one term, since a name may run them together: `mindmap`, `payout`, `worklog`."""
    pairs = (pair for pair in pairwise(words(text)) if STOP_WORDS.isdisjoint(pair) and "".join(pair).isalpha())
    return {term: f"{first} {second}" for first, second in pairs for term in terms(first + second)}


def related_terms(clause: Clause) -> list[str]:
    """Synonyms, the answers to "who", and what the verb makes: to subscribe is to create a subscription."""
    verb = clause.verb if clause.asks_to_write and clause.verb else ""
    made = [re.sub(ending, noun, verb) for ending, noun in _DEED_NOUNS if re.search(ending, verb)]
    people = ["user", "member"] if clause.opening[:1] == ["who"] else []
    return [related for term in clause.terms for related in _RELATED.get(term, ())] + terms(" ".join(made + people))


def identifiers_in(text: str) -> list[str]:
    """The words that may name a tool, as `getOrder` and `get_order` do."""
    return [name for name in _IDENTIFIER.findall(text)[:20] if len(name) <= 64]


def places_in(text: str) -> list[str]:
    """The words that may name a source, as in "a Jira ticket" and "on github"."""
    return [(match[1] or match[2]).lower() for match in _PLACE.finditer(text)]


def file_clauses(clauses: list[Clause]) -> list[Clause]:
    """A file's path is a request of its own, to read or to write that file."""
    requests = []
    for clause in clauses:
        for path in _FILE.finditer(clause.text):
            kind = _FORMATS.get(path[1])
            verb = "read" if clause.verb in ("read", "get") else "create and save" if kind else "write"
            requests.append(f"{verb} the {kind or 'file at a path'}")
    return [Clause(text) for text in dict.fromkeys(requests)]
