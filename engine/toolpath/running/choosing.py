"""Selects a step's rows from a list. No match fails the run, and several matches for one row pause it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from toolpath.query.columns import DEFAULT, Rows, as_shown
from toolpath.query.items import Item, written
from toolpath.query.predicates import Condition, leaves
from toolpath.query.selecting import (
    matching,
    mixed_list_tests,
    named,
    ordered,
    passing,
    ranks_of,
    unshown_tests,
    untestable,
)
from toolpath.running.approval import yes_or_no
from toolpath.running.events import Paused, RunState
from toolpath.running.naming import RowNames
from toolpath_cypher.errors import RunError, map_advice
from toolpath_ingest.model.paths import members_of
from toolpath_ingest.text.names import nearest_values

_NEAREST = 5


class ChoiceNeeded(Exception):
    def __init__(self, pause: Paused) -> None:
        self.pause = pause


@dataclass(frozen=True)
class Chooser:
    state: RunState
    naming: RowNames
    question: str  # under which an answer is kept
    leads_to_write: bool
    scope: str = ""  # the keys that the list was read under, as in ` with list_id=7`

    def choose(self, item: Item, rows: Rows) -> Rows:
        where = self.naming.where
        self._check_unseen_names(item, rows)
        found = ordered(item, matching(item, rows, where), where)
        matches = found.take(range(item.skip, len(found)))
        warnings = [*self._unshown_fields(item, rows, is_final=bool(matches) or item.take == "any")]
        for test in mixed_list_tests(item, rows, where) if self.leads_to_write else ():
            self.state.note(f"{written(test)} means that no member equals it. A list that also has others fails it.")
        if item.take == "any":
            return matches
        if not found:
            raise RunError("binding", "no_match", " ".join([self._no_match(item, rows), *warnings]))
        if not matches:
            message = f"Only {len(found)} of {where}'s rows match, and {item.skip} are skipped."
            raise RunError("binding", "no_such_item", message)
        if item.is_confirmed and item.take == 1:
            return self._ask(matches.take(range(len(matches))[:_NEAREST]), "The search ranks these first.")
        if isinstance(item.take, int) or ((item.sort or item.skip) and item.take is None):
            return self._top(item, found)
        # Before a write, `[?]` is asked even for a single row. So is a choice that was already put to the user.
        must_ask = (item.is_choice and self.leads_to_write) or self.question in self.state.shown
        if item.take == "all" or (len(matches) == 1 and not must_ask):
            return matches
        if item.key:
            return self._ask(matches, f"{len(matches)} are named {item.value!r}.")
        return self._ask(matches, f"{len(matches)} match." if len(matches) > 1 else "")

    def _check_unseen_names(self, item: Item, rows: Rows) -> None:
        """Raises RunError if a row has the wanted name in a field that the sampled schema lacks."""
        naming = self.naming
        for at, field in naming.unseen_fields(rows.values, item.key, item.value) if item.key is not None else ():
            if (row := passing(item, rows.take([at]), naming.where)) and not named(item, row):
                message = f"A row of {naming.where} has {item.value!r} in `{field}`, which the map lacks."
                advice = "State that field's `type`, and add it to the entity's `name` if it names the row."
                raise RunError("binding", "unknown_field", f"{message} {map_advice(advice)}")

    def _unshown_fields(self, item: Item, rows: Rows, *, is_final: bool) -> Iterator[str]:
        """Yields a warning for each tested field that no row has, unless that fails the run or pauses its write."""
        naming, state = self.naming, self.state
        for test in unshown_tests(item, rows, naming.where) if naming.is_list else ():  # a single read shows all
            if naming.has_shown(column := as_shown(test.key)):
                continue
            doubt = f"No row of {naming.where} shows {column}: either all are empty, or this list leaves it out."
            if self.leads_to_write and is_final:
                question, doubt = f"empty:{naming.where}.{column}", f"{doubt} Treat it as empty?"
                if yes_or_no(state.answers.get(question)) is not True:
                    state.doubts[question] = doubt
                    raise ChoiceNeeded(state.confirmation(question))
            elif DEFAULT.search(test.key):  # the map says what a row that omits it has
                continue
            elif any(None in members_of(each).values() for each in rows.values):  # this server writes its nulls
                raise untestable(test, rows, naming.where)
            else:
                state.note(f"{doubt} It was treated as empty.")
                yield doubt

    def _top(self, item: Item, rows: Rows) -> Rows:
        """Returns the first of the sorted rows. For a write, a tie at either edge is asked about or refused."""
        count = item.take if isinstance(item.take, int) else 1
        top = rows.take(range(len(rows))[item.skip : item.skip + count])
        if not item.sort or not self.leads_to_write:
            return top
        ranks = ranks_of(item, rows, self.naming.where)
        if count == 1:
            tied = rows.where(rank == ranks[item.skip] for rank in ranks)
            return tied if len(tied) == 1 else self._ask(tied, f"{len(tied)} tie on {item.sort.lstrip('-')}.")
        for at in (item.skip, item.skip + count):
            if 0 < at < len(rows) and ranks[at - 1] == ranks[at]:
                pair = " and ".join(map(self.naming.caption, rows.take([at - 1, at])))
                raise RunError("binding", "ambiguous", f"{pair} tie for one of the {count} places. Say which to take.")
        return top

    def _ask(self, rows: Rows, why: str) -> Rows:
        """Returns the row that the user chose. Raises ChoiceNeeded until there is an answer."""
        state, options = self.state, [{"label": self.naming.caption(row, with_parents=True)} for row in rows]
        index, shown = state.answers.get(self.question), state.shown.get(self.question, options)
        if type(index) is int and 0 <= index < len(shown):
            # A choice that was made before a write is applied to the rows as they are after it.
            if shown == options or options.count(shown[index]) == 1:
                return rows.take([index if shown == options else options.index(shown[index])])
            state.answers.pop(self.question, None)
        state.shown[self.question] = options
        message = f"{why} Which {self.naming.thing} is meant?".strip()
        pause = Paused(reason="choice", question=self.question, message=message, options=rows.values, state=state)
        pause.labels = [each["label"] + more for each, more in zip(options, self.naming.differences(rows), strict=True)]
        raise ChoiceNeeded(pause)

    def _no_match(self, item: Item, rows: Rows) -> str:
        naming = self.naming
        rows = ordered(Item(distinct=item.distinct), rows, naming.where)
        tests = [written(each) for each in item.conditions if all(map(_is_plain, leaves([each])))]
        tests += ["the relation that was asked for"] * (len(tests) < len(item.conditions))
        wanted = [f"is named {item.value!r}"] * (item.key is not None) + [f"has {' and '.join(tests)}"] * bool(tests)
        if not wanted:
            return f"{naming.where} returns no {naming.thing}{self.scope}."
        if item.is_itself and item.key is None and len(rows) == 1:
            return f"The result of {naming.where} does not have {' and '.join(tests)}."
        message = f"No {naming.thing} of {naming.where}{self.scope} {' and '.join(wanted)}."
        if item.key is not None:
            rows = passing(item, rows, naming.where)
            if str(item.value) in map(naming.key, rows):
                message += " One has that as its key, so give it as `id`."
            names = dict.fromkeys(str(name) for own in rows.scalars(item.key) for name in own)
            nearest = nearest_values(str(item.value), names, _NEAREST)
        else:
            nearest = [naming.caption(row) for row in islice(rows, _NEAREST)]
        return f"{message} The nearest of {len(rows)}: {', '.join(nearest)}." if nearest else message


def _is_plain(condition: Condition) -> bool:
    return condition.tally is None and not isinstance(condition.value, frozenset)
