"""The things that a request speaks of: its noun phrases, each with its values."""

from dataclasses import dataclass, field, replace

from toolpath.reading.rules.tokens import Token
from toolpath.search.mentions import NAMING
from toolpath_ingest.text.words import STOP_WORDS

QUANTIFIERS = ("all", "every", "each")
PRONOUNS = frozenset("it them him her this that these those its his their".split())
DETERMINERS = frozenset(("the", "a", "an", "my", "our", *QUANTIFIERS, *PRONOUNS))
INTRODUCING = (*NAMING, "id", "number", "no", "#")  # between a noun and its value
_BOUNDS = STOP_WORDS - DETERMINERS | {"under", "inside", "within"}
_LISTING = (",", "and")


@dataclass(eq=False)
class Thing:
    """`before` and `after` are its words on each side of its values."""

    link: str = ""  # the preposition before it
    tokens: list[Token] = field(default_factory=list)
    before: list[Token] = field(default_factory=list)
    values: list[Token] = field(default_factory=list)
    after: list[Token] = field(default_factory=list)
    is_owner: bool = False  # as in "Ada's"

    @property
    def words(self) -> list[Token]:
        return self.before + self.after

    @property
    def is_pronoun(self) -> bool:
        return not self.values and self.has(*PRONOUNS)

    @property
    def is_plural(self) -> bool:
        return any(each.is_plural for each in self.words)

    @property
    def lists_several(self) -> bool:
        return any(each.is_plural for each in self.before[-1:])

    @property
    def separate_values(self) -> list[Token]:
        """After a plural, "101,102" is two numbers."""
        if not self.lists_several or any(each.kind != "number" for each in self.values):
            return self.values
        return [replace(each, text=piece) for each in self.values for piece in each.text.split(",")]

    def has(self, *words: str) -> bool:
        return bool(self.saying(*words))

    def saying(self, *words: str) -> list[Token]:
        return [token for token in self.tokens if token.word in words]

    def add(self, token: Token) -> None:
        self.tokens.append(token)
        if token.is_value:
            self.values.append(token)
        elif token.word not in DETERMINERS:
            (self.after if self.values else self.before).append(token)


def things_in(tokens: list[Token]) -> list[Thing]:
    things = [Thing()]
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        thing = things[-1]
        if token.word == "'s":
            thing.is_owner = True
            things.append(Thing(tokens=thing.saying(*QUANTIFIERS)))  # in "all of Ada's orders" it goes with the orders
            thing.tokens = [each for each in thing.tokens if each.word not in QUANTIFIERS]
        elif _joins(thing, token, following):
            continue
        elif token.word in (*INTRODUCING, ":", ".", "=", "$") or _continues_list(thing, token, following):
            thing.tokens.append(token)
        elif token.kind == "mark" or token.word in _BOUNDS:
            things.append(Thing(token.word))
        else:
            if _starts_another(thing, token, following):
                things.append(Thing())
            things[-1].add(token)
    return [thing for thing in things if thing.tokens]


def _joins(thing: Thing, token: Token, following: Token | None) -> bool:
    """The "of" in "all of the orders" and the "with" in "the order with id 12" start no other thing."""
    if token.word == "of":
        return thing.has(*QUANTIFIERS) and not thing.words
    return token.word == "with" and following is not None and following.word == "id"


def _continues_list(thing: Thing, token: Token, following: Token | None) -> bool:
    """ "Orders 11, 12 and 13"."""
    if token.word not in _LISTING or not thing.values or thing.after or following is None:
        return False
    kind = thing.values[0].kind
    return (thing.lists_several or kind == "number") and (following.kind == kind or following.word == "and")


def _starts_another(thing: Thing, token: Token, following: Token | None) -> bool:
    if token.is_value:
        return bool(thing.values) and thing.tokens[-1].word not in _LISTING
    if token.word in DETERMINERS:
        return bool(thing.words or thing.values)
    return bool(thing.values) and following is not None and following.is_value  # "season 1 episode 2"
