"""Which of a list's items a step gets. No match and several matches are answers, and a write never gets a guess."""

from dataclasses import dataclass
from typing import Any

from toolpath.query.comparing import scalars, values_at
from toolpath.query.items import Item
from toolpath.query.selecting import Found, named, ordered, passing, rank_of
from toolpath.reading.labels import caption_of
from toolpath.running.events import RunState
from toolpath_cypher.errors import RunError

_NEAREST = 5


class ChoiceNeeded(Exception):
    def __init__(self, question: str, options: list[Any]) -> None:
        self.question = question
        self.options = options


@dataclass(frozen=True)
class Chooser:
    state: RunState
    leads_to_write: bool
    is_ranked: bool  # the items are a search's results, best first

    def has_answer(self, item: Item, found: list[Found], where: str) -> bool:
        candidates = passing(item, found, where)
        return bool(candidates if self._takes_top(item) else named(item, candidates))

    def _takes_top(self, item: Item) -> bool:
        return self.is_ranked and not self.leads_to_write and not item.is_several

    def choose(self, item: Item, found: list[Found], where: str, question: str) -> list[Found]:
        candidates = passing(item, found, where)
        matches = named(item, candidates)
        if candidates and not matches and self._takes_top(item):
            self.state.note(
                f"Nothing is called {item.value!r}. The top result, {caption_of(candidates[0].value)}, stands in."
            )
            return candidates[:1]
        if not matches:
            raise RunError("binding", "no_match", _no_match(item, found, where))
        matches = ordered(item, matches, where)
        if len(matches) <= item.skip:
            raise RunError("binding", "no_such_item", f"Only {len(matches)} items of {where} match {item}.")
        if item.take == "all":
            return matches[item.skip :]
        if isinstance(item.take, int) or ((item.sort or item.skip) and item.take is None):
            return self._top(item, matches, question)
        matches = matches[item.skip :]
        # That a list has one item does not make it the one that a write was meant for.
        is_settled = len(matches) == 1 and not (item.is_choice and self.leads_to_write)
        return matches if is_settled else [self._ask(question, matches)]

    def _top(self, item: Item, matches: list[Found], question: str) -> list[Found]:
        count = item.take if isinstance(item.take, int) else 1
        top = matches[item.skip : item.skip + count]
        if not item.sort or not self.leads_to_write:
            return top
        if count == 1:
            tied = [each for each in matches if rank_of(item, each) == rank_of(item, top[0])]
            return top if len(tied) == 1 else [self._ask(question, tied)]
        following = matches[item.skip + count :][:1]
        if following and rank_of(item, following[0]) == rank_of(item, top[-1]):
            pair = f"{caption_of(top[-1].value)} and {caption_of(following[0].value)}"
            raise RunError("binding", "ambiguous", f"{pair} tie for the last of the {count} places. Say which to take.")
        return top

    def _ask(self, question: str, options: list[Found]) -> Found:
        index = self.state.answers.get(question)
        if type(index) is not int or not 0 <= index < len(options):
            raise ChoiceNeeded(question, [each.value for each in options])
        return options[index]


def _no_match(item: Item, found: list[Found], where: str) -> str:
    tests = [] if item.key is None else [f"{item.key} equal to {item.value!r}"]
    message = f"No item of {where} has {' and '.join([*tests, *map(str, item.conditions)])}."
    if item.is_itself and item.key is None and len(found) == 1:
        return f"The result of {where} does not have {' and '.join(map(str, item.conditions))}."
    if item.key is not None:
        from rapidfuzz import fuzz, process, utils

        names = dict.fromkeys(str(name) for each in found for name in scalars(values_at(each.value, item.key)) if name)
        close = process.extract(
            str(item.value), list(names), scorer=fuzz.WRatio, processor=utils.default_process, limit=_NEAREST
        )
        nearest = [name for name, _, _ in close]
    else:
        nearest = [caption_of(each.value) for each in found[:_NEAREST]]
    return f"{message} The nearest of {len(found)}: {', '.join(nearest)}." if nearest else message
