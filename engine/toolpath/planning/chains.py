"""The cheapest cover of a tool's inputs.

A plan is an AND/OR graph: every required input needs one source. Each step costs something, and earns
for the parts of the goal that no later step explains.
"""

import re
from dataclasses import replace

from toolpath.language.mentions import Mention
from toolpath.language.phrases import focus
from toolpath.planning.goal import Goal, entity_stems
from toolpath.planning.items import label_key, unnamed_item
from toolpath.planning.nodes import Ask, Flow, Node, Source, State, Value
from toolpath.planning.offers import Offer, Offers
from toolpath.planning.plan import Alternative
from toolpath.planning.stated import direction_of, is_key, is_query, loose_value, stated_value, vocabulary
from toolpath.references import Item
from toolpath_ingest.models import Input, ToolSchema
from toolpath_ingest.words import nouns, terms

MAX_DEPTH = 4
WORTH = {
    "step": -0.3,
    "doubt": -0.6,
    "goal": 0.5,
    "phrase": 1.5,
    "said": 0.25,
    "unsaid": -0.1,
    "typed_name": 1.9,
    "name": 1.5,
    "stated": 0.4,
    "choice_slot": -0.1,
    "filter_only": 0.85,  # the share of a name's worth that a list gets, which cannot be asked for it
    "given": 0.5,
    "personal": 0.4,
    "arbitrary": -0.15,
    "key_slot": -0.9,
    "slot": -0.5,
    "unknown_effect": -0.45,
    "manual": 2.0,
    "declared": 0.5,
    "trace": 0.45,
    "shared": 0.6,
}
_EXPANDED = 4
_PLAIN_SUBJECT = frozenset(terms("search list all get query find lookup detail information"))
_CURRENT_USER = re.compile(
    r"\b(me|my|myself|whoami|(current|authenticated|logged.in) (user|account))\b", re.IGNORECASE
)


class Chains:
    def __init__(self, goal: Goal, offers: Offers) -> None:
        self._goal = goal
        self._offers = offers

    def cover(self, tool: ToolSchema, state: State) -> tuple[Node, State]:
        """Find a source for each input that a target needs, and each optional one that the goal is about."""
        inputs = [each for each in _inputs(tool) if each.required or self._is_wanted(each, tool)]
        self._offers.fetch(
            {tool.name: [each.name for each in inputs if self._is_open(each, tool, state, ())]}
        )
        node = Node(tool)
        return node, self._fill(node, state.covering(self._offers.profiles[tool.name]), ())

    def cover_input(self, each: Input, tool: ToolSchema, state: State) -> tuple[Source, State]:
        """The best chain for one input."""
        self._offers.fetch({tool.name: [each.name]})
        return self._produce(each, Node(tool), state.covering(self._offers.profiles[tool.name]), ())

    def _fill(self, node: Node, state: State, trail: tuple[str | None, ...]) -> State:
        """`trail` holds the fields that this step is on the way to."""
        tool = node.tool
        inputs = sorted(
            _inputs(tool), key=lambda each: (not each.required and not is_query(each, tool), not is_key(each))
        )
        if not trail:  # a new thing's name is claimed before a lookup can take it
            inputs.sort(
                key=lambda each: (
                    is_key(each) or not (each.required or nouns(each.name)[-1:] in (("name",), ("title",)))
                )
            )
        for each in inputs:
            if each.name in node.sources:
                continue
            source, after = self._source(each, node, state, trail)
            if source is None or (
                isinstance(source, Ask) and not each.required and (trail or not self._is_wanted(each, tool))
            ):
                continue
            node.sources[each.name], state = source, after
            if each.field and (is_key(each) or isinstance(source, Ask)):
                state = replace(state, bound=state.bound | {(each.field, direction_of(each)): source})
        return replace(state, nodes=(*state.nodes, node))

    def _source(
        self, each: Input, node: Node, state: State, trail: tuple[str | None, ...]
    ) -> tuple[Source | None, State]:
        goal, tool = self._goal, node.tool
        if known := goal.known.value_for(each, tool.metadata.ai_metadata.resource):
            origin, key, value = known
            # A lookup takes the caller's values to look by; a write takes an optional one only if it is new.
            is_spent = (
                not each.required
                and tool.effect == "write"
                and each.name not in terms(goal.clause.text)
                and self._is_lookup_value(key, state)
            )
            if not is_spent:
                return Value(value, origin, f"{origin} {key}"), state.gaining(
                    WORTH["given"] * (bool(trail) and origin == "entity" and not is_key(each))
                )
        if not each.required and (trail or not self._is_wanted(each, tool)):
            stated = (
                None
                if trail or is_key(each) or each.role != "data"
                else stated_value(each, tool, goal, state.used)
            )
            if (
                stated is None
                and not trail
                and is_query(each, tool)
                and tool.metadata.ai_metadata.action == "search"
            ):
                stated = loose_value(each, tool, goal, state.used)
            return (
                (Value(stated.value, "prompt", "prompt"), state.gaining(0, stated.mention))
                if stated
                else (None, state)
            )
        if shared := self._shared(each, node, state):
            return shared, state
        if each.role != "auth" and (stated := stated_value(each, tool, goal, state.used)):
            return Value(stated.value, "prompt", "prompt"), state.gaining(
                WORTH["stated"] * bool(stated.mention), stated.mention
            )
        schema = tool.parameters["properties"][each.name]
        if "default" in schema and not is_key(each):
            return Value(schema["default"], "default", "default"), state
        is_linked = any(
            offer.evidence in ("manual", "trace") for offer in self._offers.curated(tool, each.name)
        )
        if each.role == "data" and not is_linked and (stated := loose_value(each, tool, goal, state.used)):
            return Value(stated.value, "prompt", "prompt"), state.gaining(WORTH["stated"], stated.mention)
        return self._produce(each, node, state, trail)

    def _is_lookup_value(self, key: str, state: State) -> bool:
        values = (
            source for node in state.nodes for source in node.sources.values() if isinstance(source, Value)
        )
        return any(value.evidence.endswith(f" {key}") for value in values)

    def _shared(self, each: Input, node: Node, state: State) -> Source | None:
        """A field has one source in a plan, and an entity's other keys come from the same item."""
        direction = direction_of(each)
        is_own = (each.field, direction) in state.bound and not any(
            other.field == each.field and other.name in node.sources and direction_of(other) == direction
            for other in _inputs(node.tool)
        )
        if each.field is None or is_own:
            return state.bound.get((each.field or "", direction))
        for (name, bound_direction), source in state.bound.items():
            if isinstance(source, Flow) and bound_direction == direction and name != each.field:
                if name.partition(".")[0] == each.field.partition(".")[0] or direction:
                    if sibling := _sibling(source, each.field):
                        return sibling
        return None

    def _is_wanted(self, each: Input, tool: ToolSchema) -> bool:
        """An optional input that the goal is about, such as the tracks to add, or one that people linked."""
        if any(offer.evidence in ("manual", "trace") for offer in self._offers.curated(tool, each.name)):
            return True
        others = [other for other in _inputs(tool) if other is not each and is_key(other)]
        stems = entity_stems(each) - {
            stem for other in others if other.required for stem in entity_stems(other)
        }
        if not is_key(each) or not stems & set(self._goal.clause.terms):
            return False
        if any(other.field == each.field for other in _inputs(tool)[: _inputs(tool).index(each)]):
            return False
        is_own = (
            tool.metadata.ai_metadata.action in ("create", "list", "search")
            and each.type != "array"
            and bool(stems & set(terms(tool.metadata.ai_metadata.resource)))
        )
        return not is_own and (tool.effect == "write" or bool(self._goal.naming(stems, vocabulary(tool))))

    def _is_open(self, each: Input, tool: ToolSchema, state: State, trail: tuple[str | None, ...]) -> bool:
        """Whether an input will need a producer."""
        if each.field is None or each.field in trail or (each.field, direction_of(each)) in state.bound:
            return False
        known = self._goal.known.value_for(each, tool.metadata.ai_metadata.resource)
        return known is None and stated_value(each, tool, self._goal, state.used) is None

    def _produce(
        self, each: Input, node: Node, state: State, trail: tuple[str | None, ...]
    ) -> tuple[Source, State]:
        tool = node.tool
        has_choices = "enum" in tool.parameters["properties"][each.name]
        asked = state.gaining(WORTH["key_slot" if is_key(each) else "choice_slot" if has_choices else "slot"])
        if each.field is not None and each.field in trail:
            return Ask("cycle", f"Its producers need {each.field} themselves."), asked.gaining(-1)
        if len(trail) >= MAX_DEPTH:
            return Ask("depth_limit", f"Its chain would be longer than {MAX_DEPTH} steps."), asked
        offered = self._offers.of(tool, each.name) if each.field else self._offers.curated(tool, each.name)
        planned = {other.tool.name for other in state.nodes}
        offers = [offer for offer in offered if offer.tool.effect != "write" or offer.tool.name in planned]
        if not offers:
            reason = "No tool that only reads returns it." if is_key(each) else "The goal does not give it."
            return Ask("no_producer" if is_key(each) else "", reason), asked
        trail += (each.field or f"{tool.name}.{each.name}",)
        options = [
            option
            for offer in self._promising(offers, each, node, state, trail)
            if (option := self._take(offer, each, node, state, trail))
        ]
        options.sort(key=lambda option: -option[1].worth)
        is_curated = bool(options) and options[0][0].evidence in ("manual", "trace")
        if (
            not options
            or (options[0][1].worth <= asked.worth and not is_curated)
            or (not is_key(each) and not is_curated and _asks(options[0][0].node))
        ):
            return self._why_not(each, options), asked
        flow, after = options[0]
        others = [
            Alternative(tool=o.node.tool.name, path=o.path, score=round(s.worth - after.worth, 3))
            for o, s in options[1:4]
        ]
        return replace(flow, alternatives=tuple(others)), self._rescoped(flow, node, after)

    def _why_not(self, each: Input, options: list[tuple[Flow, State]]) -> Ask:
        asks = [
            ask for flow, _ in options[:1] for ask in _asks(flow.node) if ask.code in ("cycle", "depth_limit")
        ]
        if asks:
            return asks[0]
        return (
            Ask("no_producer", "Its producers need more than the goal gives.")
            if is_key(each)
            else Ask("", "The goal does not give it.")
        )

    def _promising(
        self, offers: list[Offer], each: Input, consumer: Node, state: State, trail: tuple[str | None, ...]
    ) -> list[Offer]:
        """Those that need no producer themselves, and the few others that could beat them."""
        needs = {
            offer: [
                need.name
                for need in _inputs(offer.tool)
                if need.required
                and self._is_open(need, offer.tool, state, trail)
                and not is_query(need, offer.tool)
            ]
            for offer in offers
        }
        ready = [offer for offer in offers if not needs[offer]]
        is_complete = any(not _needs_any(offer.tool, trail) for offer in ready)
        longer = sorted(
            (offer for offer in offers if needs[offer]),
            key=lambda offer: -self._own_worth(offer, each, state),
        )
        if is_complete and not self._goal.known.entities:
            is_for_another = (
                self._has_name(state) and self._name_for(each, consumer, state, len(trail) - 1)[0] is None
            )
            least = -9 if is_for_another and len(trail) < 3 else 0.0
            longer = [offer for offer in longer if self._own_worth(offer, each, state) > least]
        longer = longer[: max(1, _EXPANDED - len(trail) + 1)]
        self._offers.fetch({offer.tool.name: needs[offer] for offer in longer})
        return ready + longer

    def _has_name(self, state: State) -> bool:
        return any(mention.is_name and mention not in state.used for mention in self._goal.own_mentions)

    def _own_worth(self, offer: Offer, each: Input, state: State) -> float:
        goal, tool = self._goal, offer.tool
        news = [
            term for term in offer.profile.subject if term not in state.terms and term not in _PLAIN_SUBJECT
        ]
        news = [term for term in news if term not in entity_stems(each)]
        said = [
            term
            for term in {*news, *terms(offer.path.rpartition(".")[0])} - state.terms - entity_stems(each)
            if term in goal.clause.terms
        ]
        is_personal = bool(
            _CURRENT_USER.search(
                f"{tool.operation} {tool.summary or tool.description[:80]}".replace("_", " ")
            )
        )
        return (
            WORTH["step"]
            + WORTH["doubt"] * (1 - offer.confidence)
            + WORTH["goal"] * offer.cosine
            + WORTH["phrase"]
            * sum(max(0.0, new - old) for new, old in zip(offer.profile.phrases, state.phrases, strict=True))
            + WORTH["said"] * len(said)
            + WORTH["unsaid"] * min(2, len(set(news) - set(said)))
            + WORTH["personal"] * is_personal * (1 if goal.is_personal else -0.1)
            + WORTH["unknown_effect"] * (tool.effect == "unknown")
            + (WORTH.get(offer.evidence, 0.0) if offer.evidence in ("manual", "declared", "trace") else 0.0)
            + offer.boost * 3
        )

    def _take(
        self, offer: Offer, each: Input, consumer: Node, state: State, trail: tuple[str | None, ...]
    ) -> tuple[Flow, State] | None:
        """The plan with this producer in it, or None if it cannot serve."""
        tool, stems = offer.tool, entity_stems(each)
        name, name_worth = self._name_for(each, consumer, state, len(trail) - 1)
        if not self._is_in_scope(offer, state):
            return None
        key = label_key(tool, offer.path, name) if name and "[]" in offer.path else None
        for earlier in reversed(state.nodes):
            is_other = (
                name
                and name in self._goal.own_mentions
                and earlier.name
                and earlier.name.text != name.text
                and name_worth >= WORTH["name"]
            )
            if earlier.tool.name == tool.name and earlier.direction == direction_of(each) and not is_other:
                named = earlier.name or (name if name_worth == WORTH["typed_name"] else None)
                return self._flow(offer, earlier, named, stems), state.gaining(
                    WORTH["shared"] + WORTH["doubt"] * (1 - offer.confidence)
                )
        if tool.effect == "write":
            return None
        node = Node(tool, direction=direction_of(each))
        after = state.gaining(self._own_worth(offer, each, state)).covering(offer.profile)
        query = _query_for(tool, name) if name and offer.confidence >= 0.5 else None
        is_listed = key is not None and not offer.path.rpartition("[]")[2].strip(".").removeprefix(
            "metadata."
        ).count(".") > (each.field or "").endswith("owner")
        is_named = query is not None or (
            is_listed and (name_worth == WORTH["typed_name"] or self._goal.writes or not _needs_keys(tool))
        )
        if (
            name is None
            and any(need.required and is_query(need, tool) for need in _inputs(tool))
            and is_key(each)
            and self._has_name(state)
        ):
            return None  # the search would take another thing's name
        if name and is_named:
            node.name = name
            after = after.gaining(name_worth * (1 if query else WORTH["filter_only"]), name)
            node.sources |= {query.name: Value(name.text, "prompt", "prompt")} if query else {}
        elif name_worth == WORTH["typed_name"] and not _takes_key_of(tool, each):
            return None  # it would give some other one than the one named
        for choice in _inputs(tool) if offer.evidence == "choice" else ():
            schema = tool.parameters["properties"][choice.name]
            values = [
                value
                for value in schema.get("items", schema).get("enum", ())
                if stems & set(terms(str(value)))
            ]
            if choice.required and values:
                node.sources[choice.name] = Value(
                    values[:1] if "items" in schema else values[0], "prompt", "the entity needed"
                )
        before = after.worth
        after = self._fill(node, after, trail)
        is_open_list = "[]" in offer.path and node.name is None and after.worth <= before
        if (
            "[]" not in offer.path
            and not node.sources
            and self._goal.writes
            and not self._explains(offer, each, state)
        ):
            return None  # such as the latest release, when the goal never said so
        return self._flow(offer, node, node.name, stems), after.gaining(WORTH["arbitrary"] * is_open_list)

    def _explains(self, offer: Offer, each: Input, state: State) -> bool:
        news = set(offer.profile.subject) - state.terms - _PLAIN_SUBJECT - entity_stems(each)
        is_personal = self._goal.is_personal and bool(
            _CURRENT_USER.search(f"{offer.tool.operation} {offer.tool.description[:120]}".replace("_", " "))
        )
        return (
            is_personal
            or offer.field is None
            or not is_key(each)
            or bool(news & set(self._goal.clause.terms))
        )

    def _flow(self, offer: Offer, node: Node, name: Mention | None, stems: frozenset[str]) -> Flow:
        key = label_key(offer.tool, offer.path, name) if name and "[]" in offer.path else None
        if name and key:
            item = Item(key=key, value=name.text)
        else:
            item = self._given_item(offer, node) or unnamed_item(
                self._goal,
                stems,
                is_ranked=name is not None
                or offer.tool.metadata.ai_metadata.action == "search"
                or bool(set(offer.profile.subject[-1:]) - stems & set(self._goal.clause.terms)),
            )
        return Flow(node, offer.path, item, offer.evidence, offer.field, offer.confidence)

    def _given_item(self, offer: Offer, node: Node) -> Item | None:
        """A list that was asked for an email is also filtered by it, since an API's filter may match loosely."""
        items = offer.path.rpartition("[]")[0] + "[]."
        members = {
            nouns(o.path.removeprefix(items)): o.path.removeprefix(items)
            for o in offer.tool.metadata.api_contract.produces
            if o.path.startswith(items)
        }
        for each in _inputs(offer.tool):
            source = node.sources.get(each.name)
            is_label = (
                nouns(each.name)[-1:] in (("email",), ("name",), ("title",), ("username",))
                and each.location != "path"
            )
            if isinstance(source, Value) and is_label and nouns(each.name) in members:
                return Item(key=members[nouns(each.name)], value=source.value)
        return None

    def _name_for(
        self, each: Input, consumer: Node, state: State, trail_length: int
    ) -> tuple[Mention | None, float]:
        """The name of the thing that an input identifies, and how surely it is that thing's."""
        goal, stems = self._goal, entity_stems(each)
        if not is_key(each):
            return None, 0.0
        usable = [
            m
            for m in goal.mentions
            if (m.is_name or m.kind == "email") and m.naming != "text" and "/" not in m.text
        ]
        if direction := direction_of(each):
            usable = [mention for mention in usable if mention.preposition == direction] or usable
        typed = [
            m
            for m in goal.naming(stems, vocabulary(consumer.tool))
            if m.is_name and (m not in state.used or m.kind == "word")
        ]
        if typed:
            return typed[0], WORTH["typed_name"]
        free = [mention for mention in usable if mention not in state.used]
        others = {
            stem
            for other in _inputs(consumer.tool)
            if other is not each and is_key(other)
            for stem in entity_stems(other)
        } - stems
        free = [mention for mention in free if not mention.is_beside(others)]
        if not free:
            return None, 0.0
        # In "Nolan's latest movie" and "a movie of the collection X", the name is not the movie's.
        name = free[0]
        if stems & set(goal.clause.terms) and (name.is_owner or name.link in ("by", "from", "of")):
            return None, 0.0
        # Nor is it the person's in "the birthday of the director of X", until a step explains "director".
        role = (
            set(terms(name.governor))
            - set(terms(" ".join(m.text for m in goal.mentions)))
            - others
            - state.terms
            - set(terms(focus(goal.clause)))
        )
        is_role = (
            name.link == "of" and bool(role) and not trail_length and goal.clause.action in ("get", None)
        )
        return (None, 0.0) if is_role else (name, WORTH["name"])

    def _is_in_scope(self, offer: Offer, state: State) -> bool:
        """A producer either takes the child's parents, or returns them while nothing has said which they are."""
        taken = {each.field for each in _inputs(offer.tool) if each.required}
        sources = [state.bound.get((name, "")) for name in offer.scope if name not in taken]
        return all(
            source is None
            or isinstance(source, Ask)
            or (isinstance(source, Flow) and source.item == Item() and "[]" in source.path)
            for source in sources
        ) and all(
            _sibling(Flow(Node(offer.tool), offer.path, Item(), ""), name)
            for name in offer.scope
            if name not in taken
        )

    def _rescoped(self, flow: Flow, consumer: Node, state: State) -> State:
        """Take a child's parents from its own item, where its producer was not given them."""
        taken = {each.field for each in _inputs(flow.node.tool) if each.name in flow.node.sources}
        offer = next(
            o
            for name in consumer.tool.parameters["properties"]
            for o in self._offers.curated(consumer.tool, name)
            if o.tool is flow.node.tool or o.tool.name == flow.node.tool.name
        )
        for each in _inputs(consumer.tool):
            if (
                each.field in offer.scope
                and each.field not in taken
                and (parent := _sibling(flow, each.field or ""))
            ):
                consumer.sources[each.name] = parent
                state = replace(state, bound=state.bound | {(each.field or "", ""): parent})
        return state


def _inputs(tool: ToolSchema) -> list[Input]:
    return [
        each for each in tool.metadata.api_contract.consumes if each.name in tool.parameters["properties"]
    ]


def _needs_keys(tool: ToolSchema) -> bool:
    return any(each.required and is_key(each) for each in _inputs(tool))


def _needs_any(tool: ToolSchema, fields: tuple[str | None, ...]) -> bool:
    return any(each.required and each.field and each.field in fields for each in _inputs(tool))


def _takes_key_of(tool: ToolSchema, wanted: Input) -> bool:
    """As a tool that finds a team by its slug gives its id."""
    entity = (wanted.field or "").partition(".")[0]
    return any(each.required and (each.field or "").partition(".")[0] == entity for each in _inputs(tool))


def _query_for(tool: ToolSchema, name: Mention) -> Input | None:
    """Where a lookup takes a name: its search text, or its one required text."""
    if name.kind == "email":
        return next(
            (each for each in _inputs(tool) if "email" in nouns(each.name) and each.type != "boolean"), None
        ) or next((each for each in _inputs(tool) if is_query(each, tool)), None)
    queries = sorted(
        (each for each in _inputs(tool) if is_query(each, tool)), key=lambda each: not each.required
    )
    return queries[0] if queries else None


def _asks(node: Node) -> list[Ask]:
    sources = node.sources.values()
    return [source for source in sources if isinstance(source, Ask)] + [
        ask for source in sources if isinstance(source, Flow) for ask in _asks(source.node)
    ]


def _sibling(flow: Flow, wanted: str) -> Flow | None:
    """Another field of the item that a flow takes."""
    item = flow.path.rpartition("[]")[0]
    outputs = [
        o
        for o in flow.node.tool.metadata.api_contract.produces
        if o.field == wanted and o.path.rpartition("[]")[0] == item
    ]
    holder = flow.path.rpartition(".")[0]
    best = max(outputs, key=lambda o: (o.path.startswith(holder), o.confidence), default=None)
    return best and Flow(flow.node, best.path, flow.item, "same item", wanted, best.confidence)
