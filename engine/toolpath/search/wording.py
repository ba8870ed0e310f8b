"""A request in the forms that tools are matched against: a gist to embed, keywords, and an intent."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile

from toolpath.search.clauses import clauses_of
from toolpath.search.intent import Intent, intent_of
from toolpath.search.synonyms import noun_meanings
from toolpath.search.tokens import QUOTED
from toolpath.weights import finding as weights
from toolpath_ingest.text.words import STOP_WORDS, is_plural, singular, stem, terms, words

_MAX_WORDS = 80
_MAX_TERMS = 200  # Lucene takes 1,024 clauses
_MAX_PARTS = 10
_MAX_FILES = 3
_FILE_PATH = re.compile(r"(?<![\w/:.\\])(?:(?:~|\.{0,2})/|[A-Z]:\\)[\w./\\-]{1,300}\.([a-z]\w{0,4})\b")
_CONNECTIVE = re.compile(r"^(?:(?:and|then|also),? )+(?=\w)", re.IGNORECASE)
_PLACE = re.compile(r"\b(?:(?:in|on|from|use|using|via|our|my) (\w+)|(?<=\s)([A-Z]\w+))")
_PROPER_NAME = re.compile(r"""[a-z,] [A-Z][a-z]|["“]\w""")
_OWNER = re.compile(r"\b(?:by|of|from|that) [A-Z][a-z]|\s[A-Z]\w+['’]s\b")
_PREPOSITION = re.compile(r"\b(?:of|for|in|on|from|to|into|under|with)\b")
_DEFINITE = re.compile(r"(?:\b(?:the|my|our|this|that|his|her|their)|['’]s)(?=((?: +[\w#@.-]+){1,5}))", re.IGNORECASE)
_NUMBERED = re.compile(r"\b([a-z]+) [^\s\d]{0,20}\d")
# No tool is about a value, but its kind says which tools could take it.
_KINDS_OF_VALUE = (
    (re.compile(r"\b(named|called|titled) ([a-z][\w.-]*|[A-Z]\w*(?: [A-Z]\w*)*)"), r'\1 "\2"'),
    (re.compile(r"https?://(?:www\.)?([\w-]+)\S*"), r"\1 url"),
    (re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"), "user"),
    (_FILE_PATH, r"\1 file"),
)


@dataclass(frozen=True)
class Wording:
    text: str
    gist: str  # what is embedded
    intent: Intent
    keywords: Mapping[str, float]  # search terms, with their weights
    spellings: Mapping[str, str]  # the request's own words, by their terms
    given: list[str]  # the nouns of existing things, whose keys the right tool is likely to take
    plurals: list[str]
    words: list[str]
    places: list[str]  # the words that may name a source: "a Jira ticket", "on github"
    names_a_thing: bool
    names_an_owner: bool  # as "Nolan's movies" and "movies by Nolan" do
    is_question: bool = False  # only `select` needs this, and sets it


def wording_of(text: str) -> Wording:
    plain = text
    for pattern, kind in _KINDS_OF_VALUE:
        plain = pattern.sub(kind, plain)
    bare = QUOTED.sub(" ", plain)
    own_terms = set(terms(bare))
    unquoted = bare if own_terms else plain
    own_words = words(unquoted)[:_MAX_WORDS]
    intent = _main_intent(unquoted)
    synonyms = [*noun_meanings(own_words), [*intent.verbs[1:]]]
    spellings: dict[str, str] = {}
    for word in words(plain)[:_MAX_WORDS]:
        spellings |= {term: word for term in terms(word) if term not in spellings}
    return Wording(
        text=text,
        gist=" ".join(_CONNECTIVE.sub("", unquoted).split()),
        intent=intent,
        keywords=_keywords(spellings, synonyms, own_terms or set(spellings)),
        spellings=spellings,
        given=list(dict.fromkeys(_locative(unquoted) + _definite(unquoted))),
        plurals=[stem(word) for word in own_words if is_plural(word)],
        words=own_words,
        places=[(match[1] or match[2]).lower() for match in _PLACE.finditer(unquoted)],
        names_a_thing=bool(_PROPER_NAME.search(text)),
        names_an_owner=bool(_OWNER.search(text)),
    )


def parts_of(prompt: str) -> list[str]:
    """Returns what to search for beside the whole prompt: each of several clauses, and the files that it names.

    One request with a remark is not split, since the remark's hits would take the places of its own.
    """
    clauses = [each for each in clauses_of(prompt, split_lists=True) if terms(each.text)]
    requests = [each for each in clauses if each.is_request]
    has_several = len(requests) > 1 or (len(clauses) > 1 and len(clauses) > len(clauses_of(prompt)))
    files = [_file_request(each.text, path[1]) for each in clauses for path in _FILE_PATH.finditer(each.text)]
    parts = [each.text for each in (clauses if len(clauses) <= _MAX_PARTS else requests + clauses) if has_several]
    return [*dict.fromkeys(parts)][:_MAX_PARTS] + [*dict.fromkeys(files)][:_MAX_FILES]


def _file_request(clause: str, extension: str) -> str:
    verb = "read" if intent_of(clause).verbs[:1] in (("read",), ("get",)) else "write"
    meanings = noun_meanings([extension])
    return f"{verb} the {' '.join(meanings[0]) if meanings else 'file at a path'}"


def _main_intent(text: str) -> Intent:
    """Returns the intent of the first clause that asks for a change, else of the first that asks for anything."""
    asking = [intent for clause in clauses_of(text) if (intent := intent_of(clause.text)).action]
    writing = [intent for intent in asking if intent.writes]
    return (writing or asking or [intent_of(text)])[0]


def _keywords(spellings: Mapping[str, str], synonyms: list[list[str]], unquoted: set[str]) -> dict[str, float]:
    keywords = {term: 1.0 if term in unquoted else weights.QUOTED_KEYWORD for term in spellings}
    for meanings in synonyms:
        for term in terms(" ".join(meanings)):
            keywords.setdefault(term, weights.SYNONYM_KEYWORD)
    return dict(list(keywords.items())[:_MAX_TERMS])


def _locative(text: str) -> list[str]:
    """Returns the words that come only after the first preposition, and so say where a thing is."""
    before, _, after = _PREPOSITION.sub("\0", text, count=1).partition("\0")
    earlier = _nouns(before)
    return [noun for noun in _nouns(after) if noun not in earlier]


def _definite(text: str) -> list[str]:
    """Returns the nouns of things that exist already: "the Finance group", "Ada's order", "task 12"."""
    found = [match[1] for match in _NUMBERED.finditer(text)]
    for match in _DEFINITE.finditer(text):
        phrase = takewhile(lambda word: word.lower() not in STOP_WORDS, match[1].split())
        found += [word for word in phrase if word.islower() and not is_plural(word)]
    return _nouns(" ".join(found))


def _nouns(text: str) -> list[str]:
    return [singular(word) for word in words(text)[:_MAX_WORDS] if word not in STOP_WORDS]
