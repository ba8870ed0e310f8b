"""Which of a list's rows a step gets. No match and several matches are answers, and nothing is guessed."""

from dataclasses import dataclass

from toolpath.query.columns import Row
from toolpath.query.items import Item, written
from toolpath.query.predicates import Condition, leaves
from toolpath.query.selecting import Ranked, distinct, matching, named, ordered, passing
from toolpath.running.events import RunState
from toolpath.running.naming import Naming
from toolpath_cypher.errors import RunError, map_advice
from toolpath_ingest.text.names import nearest_values

_NEAREST = 5


class ChoiceNeeded(Exception):
    def __init__(self, question: str, message: str, rows: list[Row], naming: Naming) -> None:
        self.question = question
        self.message = message
        self.options = [row.value for row in rows]
        self.labels = [naming.caption(row, with_parents=True) for row in rows]


@dataclass(frozen=True)
class Chooser:
    state: RunState
    naming: Naming
    question: str  # under which an answer is kept
    leads_to_write: bool

    def choose(self, item: Item, rows: list[Row]) -> list[Row]:
        self._check_unseen_names(item, rows)
        found = matching(item, rows, self.naming.where)
        if item.take == "any" and not item.sort:
            return distinct(item, found)[item.skip :]
        ranked = ordered(item, found, self.naming.where)
        matches = [row for _, row in ranked[item.skip :]]
        if item.take == "any":
            return matches
        if not ranked:
            raise RunError("binding", "no_match", self._no_match(item, rows))
        if not matches:
            message = f"Only {len(ranked)} of {self.naming.where}'s rows match, and {item.skip} are skipped."
            raise RunError("binding", "no_such_item", message)
        if item.is_confirmed and item.take == 1:
            return [self._ask(matches[:_NEAREST], "The search ranks these first.")]
        if item.take == "all":
            return matches
        if isinstance(item.take, int) or ((item.sort or item.skip) and item.take is None):
            return self._top(item, ranked)
        # That a list has one row does not make it the one that a write was meant for.
        if len(matches) == 1 and not (item.is_choice and self.leads_to_write):
            return matches
        said = (
            f"{len(matches)} are named {item.value!r}." if item.key else f"{len(matches)} match." * (len(matches) > 1)
        )
        return [self._ask(matches, said)]

    def _check_unseen_names(self, item: Item, rows: list[Row]) -> None:
        """A learned shape comes from a sample, so other rows may bear their name in a field that it lacks."""
        naming = self.naming
        for row in rows if item.key is not None else ():
            field = naming.unseen_field(row, str(item.key), item.value)
            if field and passing(item, [row], naming.where) and not named(item, [row]):
                message = f"A {naming.thing} of {naming.where} has {item.value!r} in `{field}`, which the map lacks."
                advice = map_advice("State that field's `type`, and add it to the entity's `name` if it names the row.")
                raise RunError("binding", "unknown_field", f"{message} {advice}")

    def _top(self, item: Item, ranked: Ranked) -> list[Row]:
        """A tie at either end of a write's selection is not broken by chance."""
        count = item.take if isinstance(item.take, int) else 1
        top = ranked[item.skip : item.skip + count]
        if not item.sort or not self.leads_to_write:
            return [row for _, row in top]
        if count == 1:
            tied = [row for rank, row in ranked if rank == top[0][0]]
            return tied if len(tied) == 1 else [self._ask(tied, f"{len(tied)} tie on {item.sort.lstrip('-')}.")]
        for at in (item.skip, item.skip + count):
            if 0 < at < len(ranked) and ranked[at - 1][0] == ranked[at][0]:
                pair = " and ".join(self.naming.caption(row) for _, row in ranked[at - 1 : at + 1])
                raise RunError("binding", "ambiguous", f"{pair} tie for one of the {count} places. Say which to take.")
        return [row for _, row in top]

    def _ask(self, rows: list[Row], why: str) -> Row:
        index = self.state.answers.get(self.question)
        if type(index) is not int or not 0 <= index < len(rows):
            raise ChoiceNeeded(self.question, f"{why} Which {self.naming.thing} is meant?".strip(), rows, self.naming)
        return rows[index]

    def _no_match(self, item: Item, rows: list[Row]) -> str:
        naming = self.naming
        tests = [written(each) for each in item.conditions if all(map(_is_plain, leaves([each])))]
        tests += ["the relation that was asked for"] * (len(tests) < len(item.conditions))
        wanted = [f"is named {item.value!r}"] * (item.key is not None) + [f"has {' and '.join(tests)}"] * bool(tests)
        if not wanted:
            return f"{naming.where} returns no {naming.thing}."
        if item.is_itself and item.key is None and len(rows) == 1:
            return f"The result of {naming.where} does not have {' and '.join(tests)}."
        message = f"No {naming.thing} of {naming.where} {' and '.join(wanted)}."
        if item.key is not None:
            rows = passing(item, rows, naming.where)
            names = dict.fromkeys(str(name) for row in rows for name in row.scalars(item.key))
            nearest = nearest_values(str(item.value), names, _NEAREST)
        else:
            nearest = [naming.caption(row) for row in rows[:_NEAREST]]
        return f"{message} The nearest of {len(rows)}: {', '.join(nearest)}." if nearest else message


def _is_plain(condition: Condition) -> bool:
    return condition.tally is None and not isinstance(condition.value, frozenset)
