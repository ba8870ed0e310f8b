"""What a reader made of a request. The gate judges this, whoever the reader was."""

from dataclasses import dataclass, field

from toolpath.query.call import Call


@dataclass(frozen=True)
class Account:
    calls: list[Call]
    is_ordered: bool = True  # the request plainly asks for the calls' own action, and for it now
    guesses_its_subject: bool = False  # no word says what kind of thing it names, as in "delete Apollo"
    values: list[str] = field(default_factory=list)  # its names and numbers, which the plan must hold
    stated: list[str] = field(default_factory=list)  # the same, where a model may have rewritten them
    unread: list[str] = field(default_factory=list)  # its words that have no place in the calls
    unread_values: list[str] = field(default_factory=list)  # the names and numbers among those
    conditions: list[str] = field(default_factory=list)  # its unplaced words that may narrow a read
    remarks: list[str] = field(default_factory=list)  # what it says beside the request, and was not read
    doubts: list[str] = field(default_factory=list)  # further questions for the user, if the tool writes
    unspoken_keys: int = 0  # how many keys the call needs of which the request says nothing
    is_vague: bool = False  # it speaks of several things where the tool takes one
    hedge: str | None = None  # a word in the remarks that may take the request back or put it off
