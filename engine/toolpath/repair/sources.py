"""Chooses the value for an input among what is already there: memory, earlier steps and the user's prompt."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from toolpath.planning.roles import direction_of, is_lookup, is_query
from toolpath.query.call import Call
from toolpath.query.references import Item, Reference, fresh_label, references_in, whole_reference
from toolpath.query.values import fits
from toolpath.repair.at_hand import Found as Found
from toolpath.repair.at_hand import at_hand
from toolpath.repair.draft import Context, Draft
from toolpath.repair.prompt import clause_for, literals, spare_name, unused, values_in
from toolpath.repair.spelling import path_likeness
from toolpath.search.mentions import Mention
from toolpath.weights import repair as weights
from toolpath_ingest.inference.names import GENERIC, split_key
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.model.schema import at_path, main_type
from toolpath_ingest.text.names import is_same_name
from toolpath_ingest.text.opposites import are_opposed
from toolpath_ingest.text.words import nouns, terms

_LOOKS_BACK = re.compile(r"\b(it|its|them|their|that|this|these|those|result\w*|same|the \w+ed)\b", re.IGNORECASE)
_LONGEST_QUANTITY = 5  # digits; a longer number may be a code, and so a text


class Sources:
    """The possible sources of one parameter of one call."""

    def __init__(self, draft: Draft, context: Context, call: Call, parameter: str) -> None:
        self._draft = draft
        self._context = context
        self._call = call
        self._parameter = parameter
        self._tool = draft.tools.get(call.name)
        self._inputs = self._tool.metadata.api_contract.consumes if self._tool else []
        self.input = next((each for each in self._inputs if each.name == parameter), None)

    def reference(self, found: Found, like: Reference | None = None) -> Reference:
        """A list's item stays the one that was written. If none was, a write leaves it to the user."""
        if found.call and not found.call.label:
            found.call.label = fresh_label(self._draft.taken_names())
        label = (found.call.label if found.call else found.label) or ""
        if like and _bare(like.contract_path) == _bare(found.path):
            return Reference(label, like.path)
        models = [like] if like else []
        models += [each for each in references_in(self._call.arguments) if each.label == label and each != like]
        items = [part for model in models for part in model.parts if isinstance(part, Item)]
        fallback = Item(0) if self._draft.only_reads(self._call) else Item()
        return Reference.to(label, found.path, *items or [fallback])

    def like(self, written: Reference) -> Found | None:
        """What a reference that leads nowhere meant."""
        path = written.contract_path

        def score(found: Found) -> float:
            return (
                (path_likeness(path, found.path) if path else 0.0)
                + weights.SAME_PATH_GAIN * (_bare(path) == _bare(found.path))
                + weights.SAME_LABEL_GAIN * (found.label == written.label)
                + weights.LINK_GAIN * found.link
                + weights.MEANING_GAIN * found.meaning
                + self._nearness(found)
            )

        return _best(self._could_be_meant(written), score)

    def is_only_source(self, found: Found, written: Reference) -> bool:
        """Whether no other call could be meant, and more than a bare name such as `id` speaks for this one."""
        has_rival = any(other.call is not found.call for other in self._could_be_meant(written))
        return not has_rival and (found.link >= weights.LEAST_SOURCE_LINK or not _is_generic(found.path))

    def linked(self) -> Found | None:
        """A value that the graph, a mapping or its very name ties to the parameter."""
        tied = [found for found in self._free if found.link >= weights.LEAST_SOURCE_LINK]
        return _best(tied, lambda found: found.link + self._nearness(found))

    def shared(self) -> Reference | None:
        """The earlier result that another call passes for the same field."""
        if self.input is None or self.input.field is None or self._leftovers:
            return None
        labels = {call.label for call in self._draft.earlier(self._call)}
        banned = {(found.label, _bare(found.path)) for found in self._at_hand if found.is_banned}
        for call in self._draft.calls:
            tool = self._draft.tools.get(call.name)
            fields = {each.name: each.field for each in tool.metadata.api_contract.consumes} if tool else {}
            reference = whole_reference(call.arguments.get(self._parameter))
            if call is self._call or reference is None or fields.get(self._parameter) != self.input.field:
                continue
            if reference.label in labels and (reference.label, _bare(reference.contract_path)) not in banned:
                return reference
        return None

    def implied(self) -> Found | None:
        """The result that the prompt points back to, as in "get a joke and send it"."""
        scored = [(score, found) for found in self._free if (score := self._implication(found)) is not None]
        return max(scored, key=lambda pair: pair[0])[1] if scored else None

    def stated(self) -> Any:
        """The literal that the prompt gives for the parameter, if there is no doubt about it."""
        if self._clause is None or self.input is None or self._tool is None or self.input.role == "auth":
            return None
        value = self._context.stated(self._clause, self._tool, self._parameter, self._leftovers)
        if value is None and is_query(self.input, self._tool) and "text" not in nouns(self._parameter):
            value = spare_name(self._draft, self._context, self._tool)
        is_valid = value is not None and fits(value, self._tool.parameters["properties"][self._parameter])
        return value if is_valid else None

    @cached_property
    def _clause(self) -> str | None:
        return clause_for(self._draft, self._context, self._call)

    @cached_property
    def _at_hand(self) -> list[Found]:
        is_plain = self.input is not None and not self.input.is_key
        clause = self._clause if self._clause and is_plain else None
        return at_hand(self._draft, self._context, self._call, self._parameter, clause)

    @cached_property
    def _free(self) -> list[Found]:
        return list(filter(self._is_free, self._at_hand))

    @cached_property
    def _taken(self) -> set[tuple[str | None, str]]:
        others = [value for name, value in self._call.arguments.items() if name != self._parameter]
        return {(reference.label, _bare(reference.contract_path)) for reference in references_in(others)}

    @cached_property
    def _used_labels(self) -> set[str]:
        return self._draft.used_labels()

    @cached_property
    def _leftovers(self) -> list[Mention]:
        """The values in this call's clause that no argument has, and that could be this parameter's."""
        if self._clause is None or self._tool is None:
            return []
        wants_number = self.input is not None and self.input.type in ("integer", "number")

        def could_fit(mention: Mention) -> bool:
            if mention.kind == "number":
                return wants_number or len(mention.text) > _LONGEST_QUANTITY
            return not wants_number and mention.kind != "ordinal"

        lookups = filter(self._has_looked_up, self._draft.earlier(self._call))
        return list(filter(could_fit, unused(values_in(self._clause, self._tool), [self._call, *lookups])))

    def _is_free(self, found: Found) -> bool:
        """Not unlinked, and not the value of another argument: the destination cannot be the origin too."""
        return not found.is_banned and (found.label, _bare(found.path)) not in self._taken

    def _could_be_meant(self, written: Reference) -> list[Found]:
        path = written.contract_path

        def could_be(found: Found) -> bool:
            is_named, is_linked = found.label == written.label, found.link >= weights.LEAST_SOURCE_LINK
            if not is_named and not self._is_free(found):
                return False
            if not is_named and not is_linked:
                least = 1.0 if _is_generic(found.path) else weights.LEAST_UNRELATED_LIKENESS
                return is_same_name(leaf_of(path), leaf_of(found.path)) and path_likeness(path, found.path) >= least
            if are_opposed(path, found.path):
                return False
            if is_linked and not found.is_banned and (is_named or not path):
                return True
            return bool(path) and path_likeness(path, found.path) >= weights.LEAST_FIELD_LIKENESS

        return list(filter(could_be, self._at_hand))

    def _implication(self, found: Found) -> float | None:
        """How strongly the clause points back to this value. None if it does not."""
        clause = self._clause
        if not (clause and self.input and found.call and found.output and self._type_fits(found.call, found.path)):
            return None
        words = set(terms(found.path)) - set(terms(f"{self._call.name} {' '.join(self._call.arguments)}"))
        said = len(words.intersection(terms(clause))) / max(1, len(words))
        is_last = found.call is self._draft.earlier(self._call)[-1]
        is_unused = found.label not in self._used_labels
        # An unused lookup of the very thing that this clause names was made for this call.
        is_for_this = is_unused and self._has_looked_up(found.call) and found.meaning >= weights.LEAST_LOOKUP_MEANING
        if self.input.is_key:
            is_meant = is_for_this and split_key(leaf_of(found.path))[1] == "id"
        else:
            points_back = said > 0 or is_for_this or (is_last and bool(_LOOKS_BACK.search(clause)))
            is_meant = (said == 1 and is_unused) or (points_back and not self._leftovers)
        if not is_meant:
            return None
        return (
            found.output["mentioned"]
            + weights.SAID_GAIN * said
            + (weights.LOOKUP_MEANING_GAIN if is_for_this else weights.PLAIN_MEANING_GAIN) * found.meaning
            + weights.LAST_CALL_GAIN * is_last
            + weights.UNUSED_CALL_GAIN * is_unused
        )

    def _has_looked_up(self, call: Call) -> bool:
        """Whether a call searched for something that this call's clause names."""
        if self._clause is None or call.name not in self._draft.tools or not is_lookup(self._draft.tools[call.name]):
            return False
        return any(len(given) > 2 and given in self._clause for given in literals(call.arguments))

    def _nearness(self, found: Found) -> float:
        """What breaks a tie between two calls of one tool."""
        direction = direction_of(self._parameter)
        nearness = weights.UNUSED_SOURCE_GAIN * (found.label not in self._used_labels)
        for other in self._inputs:
            labels = [reference.label for reference in references_in(self._call.arguments.get(other.name))]
            if other.name == self._parameter or found.label not in labels:
                continue
            if direction_of(other.name) == direction:
                nearness += weights.SAME_DIRECTION_GAIN
            elif direction and direction_of(other.name):
                nearness -= weights.OTHER_DIRECTION_LOSS
        if found.call:
            tool = self._draft.tools[found.call.name]
            searches = any(each.required and is_query(each, tool) for each in tool.metadata.api_contract.consumes)
            lateness = self._draft.position(found.call) / len(self._draft.calls)
            nearness += weights.LOOKUP_SOURCE_GAIN * searches
            nearness += weights.LATER_SOURCE_GAIN * (-lateness if direction == "from" else lateness)
        return nearness

    def _type_fits(self, producer: Call, path: str) -> bool:
        given = main_type(at_path(self._draft.tools[producer.name].output_schema or {}, path) or {})
        wants_number = self.input is not None and self.input.type in ("integer", "number")
        return not wants_number or given in ("integer", "number", None)


def _best(options: Iterable[Found], score: Callable[[Found], float]) -> Found | None:
    return max(options, key=score, default=None)


def _bare(path: str) -> str:
    return path.replace("[]", "")


def _is_generic(path: str) -> bool:
    return "_".join(nouns(leaf_of(path))) in GENERIC
