"""Whether a name, a path or a description names an action that changes something."""

import re
from functools import lru_cache

from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE, READ_ACTIONS
from toolpath_ingest.text.words import STOP_WORDS, plain, singular, words

# Verbs that change something, beyond those that search knows. The second set are as often nouns.
_PLAIN = frozenset(
    """abort acknowledge acquire allocate consume deallocate decommission decrement deregister dequeue disconnect
    dismiss enqueue escalate evict expire expunge flush halt increment initialize initiate invalidate logoff
    migrate overwrite poweroff promote prune reboot rebuild redeem refresh regenerate reindex reload renew resend revert
    rotate shutdown signout snooze truncate unban unblock unlink unmount unpublish unregister unset withdraw""".split()
)
_ALSO_NOUNS = frozenset(
    """ack ban block bump checkin checkout claim click copy download duplicate flag init login mount pop provision
    rebase receive rollback stash switch""".split()
)
EXTRA_WRITE_VERBS = _PLAIN | _ALSO_NOUNS
_TWO_WORDS = re.compile(r"\b(log|sign|shut|power|turn|switch)s? (out|off|on|in|up|down)\b|\bmarks? (\w+ ){0,3}as\b")
_MAKES_A_VIEW = re.compile(r"(generate|build)s? .*\b(report|summary|preview|chart)", re.IGNORECASE)
_DETERMINERS = frozenset("a an the all this that these those it them its their your every each any".split())
# Verbs that only look, beyond those that search knows.
_LOOKING = frozenset(
    """access aggregate audit autocomplete call contain decode evaluate examine explain explore export extract filter
    gather include indicate iterate load measure monitor open output paginate perform ping poll preview
    print pull redirect render report represent request resolve review scan select serve stream suggest test trace
    track use verify watch download collect""".split()
)

# In a description, these say how a result comes about: "Runs a search", "Accepts a date", "Enables users to look".
_HARMLESS = frozenset("accept apply enable execute generate make run".split())

_DESTROYS = "delete|remove|erase|purge|destroy|wipe|truncate|overwrite|revoke|discard"
_SUBJECT = re.compile(r"(?:(?:this|the) (?:\w+ )??(?:tool|call|endpoint|operation|method|function|request)|this|it)\b")
_ADVERBS = re.compile(r"\b(?:also|then|will|may|can|first|afterwards|always|note|warning|caution|\w{4,}ly) ")
_CLAUSE_START = re.compile(r"[,;:(]|\b(?:and|but|then|so|because|as)\b| [-–—] ")
_CONDITIONAL = re.compile(r"\b(?:not|never|no|nothing|without|if|whether|that|which|who|until|unless|where|when)\b|n't")
_PASSIVE_WRITE = re.compile(
    r"\b(?:is|are|be|gets?) (?:deleted|removed|erased|purged|destroyed|wiped|cleared|consumed|dequeued|marked as)\b"
    r"(?! from the (?:output|result|response))"
    r"|\b(?:is|are|be) (?:saved|written) to (?:\w+ ){0,3}(?:file|disk)\b"
)
_IRREVERSIBLE = re.compile(r"\b(?:can ?not|can't) be undone|\bis (?:irreversible|destructive)|\bas a side.effect")
_ABOUT_THE_API = re.compile(r"deprecat|discontinu|sunset|future (version|release)|(api|endpoint) will be removed")
_LONGEST_READ = 3000  # characters of a description


def is_write_verb(word: str) -> bool:
    return word in EXTRA_WRITE_VERBS or ACTION_OF.get(word, "get") not in READ_ACTIONS


def is_plain_write_verb(word: str) -> bool:
    """One that is seldom a noun, and so counts wherever it stands."""
    return word in _PLAIN or (word in ACTION_OF and word not in NOUN_LIKE and is_write_verb(word))


def is_read_verb(word: str) -> bool:
    return _base(word) in _LOOKING or ACTION_OF.get(_base(word)) in READ_ACTIONS


def _base(word: str) -> str:
    """The known verb in "retrieves" or "queries". The rules for nouns make "retrief" of the first."""
    forms = (word, word.removesuffix("s"), word.removesuffix("es"), singular(word))
    return next((form for form in forms if form in ACTION_OF or form in _LOOKING or form in EXTRA_WRITE_VERBS), word)


def orders_an_action(sentence: str) -> bool:
    """Whether it opens with a verb that does more than look. Any word is a verb in "Defragment the disk"."""
    verb, following, *_ = [*words(sentence), "", ""]
    if is_read_verb(verb) or verb in STOP_WORDS or verb in ("whether", "note") or _MAKES_A_VIEW.match(sentence):
        return False
    if _TWO_WORDS.match(" ".join(words(sentence))) or is_plain_write_verb(_base(verb)):
        return True
    return following in _DETERMINERS


def has_two_word_verb(name: str) -> bool:
    """As in `/sign_out` and `mark-as-read`."""
    return bool(_TWO_WORDS.fullmatch(" ".join(words(name)[:2])))


def describes_a_write(description: str) -> bool:
    """Whether any sentence says that the tool changes something, as "Lists the mail. Then deletes it." does."""
    sentences = re.split(r"(?<=[.!?])\s", plain(description, _LONGEST_READ).lower())
    return any(_says_it_writes(each) for each in sentences if not _ABOUT_THE_API.search(each))


@lru_cache(maxsize=4096)  # an API repeats its notices in tool after tool
def _says_it_writes(sentence: str) -> bool:
    if _IRREVERSIBLE.search(sentence):
        return True
    passive = _PASSIVE_WRITE.search(_ADVERBS.sub("", sentence))
    if passive and not _CONDITIONAL.search(passive.string[: passive.start()]):
        return True
    main_clause = _CONDITIONAL.split(sentence)[0]
    return any(_is_a_write_clause(clause.strip()) for clause in _CLAUSE_START.split(main_clause))


def _is_a_write_clause(clause: str) -> bool:
    """ "It also resets the counter", "deleting them". "Set `limit` to 5" is advice, and "Orders are..." a noun."""
    clause = _ADVERBS.sub("", clause)
    subject = _SUBJECT.match(clause)
    verb, following, *_ = [*words(clause[subject.end() :] if subject else clause), "", ""]
    if re.fullmatch(rf"(?:{_DESTROYS})", verb) and not subject:
        return following in _DETERMINERS
    if verb.endswith("ing"):
        is_doing = any(is_plain_write_verb(verb[:-3] + end) or verb == "marking" for end in ("", "e"))
        return is_doing and following in ("it", "them", "each")
    base = _base(verb)
    if not is_write_verb(base) or is_read_verb(base) or base in _HARMLESS or (base == verb and not subject):
        return False
    return is_plain_write_verb(base) or following in _DETERMINERS or base == "mark"
