"""How a wanted thing stands to another one."""

from dataclasses import dataclass
from typing import Protocol

from toolpath.planning.kinds import Kinds
from toolpath.planning.lookups import Lookup, Need
from toolpath.planning.shape import Member
from toolpath.planning.sources import Route, Wish
from toolpath.query.finds import Find, Operator
from toolpath.reading import vocabulary
from toolpath.reading.vocabulary import stems


class Binder(Protocol):
    kinds: Kinds

    def bind(self, wish: Wish) -> Route: ...

    def through(self, wish: Wish, lookup: Lookup) -> Route: ...


@dataclass(frozen=True)
class Tie:
    """Another thing, and what it is to the wanted one. Without a role, it is simply its parent."""

    find: Find
    role: str | None = None
    operator: Operator = "eq"


def is_plainly_named(member: Member, need: Need) -> bool:
    """`customer_id` is, and `referrer_id` is not."""
    said = stems(" ".join(member.names)) - vocabulary.FILTER_WRAPPERS - vocabulary.KEY_WORDS
    return said <= stems(need.entity) or vocabulary.are_same_kind(said, stems(need.entity))
