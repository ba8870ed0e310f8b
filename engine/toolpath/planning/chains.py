"""The best cover of a tool's inputs. A plan is an AND/OR graph: every required input needs one source."""

from dataclasses import dataclass, replace

from toolpath.planning.goal import Goal
from toolpath.planning.inputs import direction_of, entity_of, entity_stems, inputs_of, is_query
from toolpath.planning.items import item_for, label_key
from toolpath.planning.naming import Name, has_unused_name, name_for, query_for
from toolpath.planning.nodes import Ask, Flow, Node, Source, State, Value
from toolpath.planning.offers import Offer, Offers
from toolpath.planning.plan import Alternative
from toolpath.planning.scope import is_in_scope, rescoped, shared_source
from toolpath.planning.stated import loose_value, stated_value, vocabulary
from toolpath.planning.worth import WORTH, edge_worth, is_asked_for, step_worth
from toolpath.reading.mentions import Mention
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import nouns, terms

MAX_DEPTH = 4
_LONGER_CHAINS = 4  # tried for an input of the target; one fewer at each level below

Trail = tuple[str, ...]  # the fields that a step is on the way to


@dataclass(frozen=True)
class _Option:
    offer: Offer
    flow: Flow
    state: State


class Chains:
    def __init__(self, goal: Goal, offers: Offers) -> None:
        self._goal = goal
        self._offers = offers

    def cover(self, tool: ToolSchema, state: State) -> tuple[Node, State]:
        """Find a source for each input that a target needs, and each optional one that the goal is about."""
        inputs = [each for each in inputs_of(tool) if each.required or self._is_wanted(each, tool)]
        self._offers.fetch({tool.name: [each.name for each in inputs if self._is_open(each, tool, state, ())]})
        node = Node(tool)
        return node, self._fill(node, state.covering(self._offers.profiles[tool.name]), ())

    def cover_input(self, each: Input, tool: ToolSchema, state: State) -> Source:
        """The best chain for one input."""
        self._offers.fetch({tool.name: [each.name]})
        return self._produce(each, Node(tool), state.covering(self._offers.profiles[tool.name]), ())[0]

    def _fill(self, node: Node, state: State, trail: Trail) -> State:
        tool = node.tool

        def turn(each: Input) -> tuple[bool, bool]:
            """What a write is to store gets its words from the goal before a lookup can take them."""
            is_content = not each.is_key and not trail and tool.effect == "write"
            return not is_content, not each.required

        for each in sorted(inputs_of(tool), key=turn):
            is_needed = each.required or (not trail and self._is_wanted(each, tool))
            if each.name not in node.sources:
                source, state = (
                    self._source(each, node, state, trail) if is_needed else self._extra(each, tool, state, trail)
                )
                if source is not None:
                    node.sources[each.name] = source
                if source is not None and each.field and (each.is_key or isinstance(source, Ask)):
                    state = replace(state, bound=state.bound | {(each.field, direction_of(each)): source})
        return replace(state, nodes=(*state.nodes, node))

    def _source(self, each: Input, node: Node, state: State, trail: Trail) -> tuple[Source, State]:
        goal, tool = self._goal, node.tool
        if known := self._known(each, tool, state, trail):
            return known
        if shared := shared_source(each, node, state):
            return shared, state
        if each.role == "auth":
            return Ask("", "It is a credential."), state.gaining(WORTH["slot"])
        stated = stated_value(each, tool, goal, state.used)
        schema = tool.parameters["properties"][each.name]
        if stated is None and not self._is_linked(each, tool):
            if "default" in schema and not each.is_key:
                return Value(schema["default"], "default", "default"), state
            stated = loose_value(each, tool, goal, state.used)
        if stated:
            return Value(stated.value, "prompt", "prompt"), state.gaining(
                WORTH["stated"] * bool(stated.mention), stated.mention
            )
        return self._produce(each, node, state, trail)

    def _extra(self, each: Input, tool: ToolSchema, state: State, trail: Trail) -> tuple[Source | None, State]:
        """An optional input is filled only with what the caller or the goal gives for it."""
        if known := self._known(each, tool, state, trail):
            # A value that found the thing is not also written to it.
            return (None, state) if tool.effect == "write" and self._found_by(known[0], each, tool) else known
        if trail:
            choices = tool.parameters["properties"][each.name].get("enum", ())
            is_narrowed = nouns(each.name) in (("state",), ("status",)) and "all" in choices
            is_widened = is_narrowed and self._goal.clause.verb != "close" and bool(state.used)
            return (Value("all", "default", "so that a lookup by name misses nothing") if is_widened else None), state
        stated = None if each.is_key or each.role != "data" else stated_value(each, tool, self._goal, state.used)
        if stated is None and is_query(each, tool) and tool.metadata.ai_metadata.action == "search":
            stated = loose_value(each, tool, self._goal, state.used)
        return (Value(stated.value, "prompt", "prompt"), state.gaining(0, stated.mention)) if stated else (None, state)

    def _known(self, each: Input, tool: ToolSchema, state: State, trail: Trail) -> tuple[Value, State] | None:
        known = self._goal.known.value_for(each, tool.metadata.ai_metadata.resource)
        if known is None:
            return None
        origin, key, value = known
        is_put_to_use = bool(trail) and origin != "context" and (each.field, "") not in state.bound
        return Value(value, origin, f"{origin} {key}"), state.gaining(WORTH["given"] * is_put_to_use)

    def _found_by(self, value: Value, each: Input, tool: ToolSchema) -> bool:
        keys = [other for other in inputs_of(tool) if other.required and self._is_open(other, tool, State(), ())]
        takers = (
            need for key in keys for offer in self._offers.curated(tool, key.name) for need in inputs_of(offer.tool)
        )
        return value.origin == "entity" and any(nouns(need.name) == nouns(each.name) for need in takers)

    def _is_linked(self, each: Input, tool: ToolSchema) -> bool:
        return any(offer.is_curated for offer in self._offers.curated(tool, each.name))

    def _is_wanted(self, each: Input, tool: ToolSchema) -> bool:
        """An optional input that the goal is about, such as the tracks to add, or one that people linked."""
        if self._is_linked(each, tool):
            return True
        if not each.is_key or each is not next(other for other in inputs_of(tool) if other.field == each.field):
            return False
        if each is inputs_of(tool)[0] and not tool.metadata.openapi and not tool.parameters.get("required"):
            return has_unused_name(self._goal, State())  # such a function is about whatever its first input names
        taken = {stem for other in inputs_of(tool) if other.required and other.is_key for stem in entity_stems(other)}
        stems, about = entity_stems(each) - taken, tool.metadata.ai_metadata
        is_own = (
            about.action in ("create", "list", "search") and each.type != "array" and stems & set(terms(about.resource))
        )
        is_named = tool.effect == "write" or self._goal.naming(stems, vocabulary(tool))
        return bool(stems & set(self._goal.clause.terms) and is_named and not is_own)

    def _is_open(self, each: Input, tool: ToolSchema, state: State, trail: Trail) -> bool:
        """Whether an input will need a producer."""
        if each.field is None or each.field in trail or (each.field, direction_of(each)) in state.bound:
            return False
        known = self._goal.known.value_for(each, tool.metadata.ai_metadata.resource)
        return known is None and stated_value(each, tool, self._goal, state.used) is None

    def _produce(self, each: Input, node: Node, state: State, trail: Trail) -> tuple[Source, State]:
        tool = node.tool
        has_choices = "enum" in tool.parameters["properties"][each.name]
        asked = state.gaining(WORTH["key_slot" if each.is_key else "choice_slot" if has_choices else "slot"])
        unsaid = Ask("", "The goal does not give it.")
        if each.field in trail:
            return Ask("cycle", f"Its producers need {each.field} themselves."), asked.gaining(-1)
        if len(trail) >= MAX_DEPTH:
            return Ask("depth_limit", f"Its chain would be longer than {MAX_DEPTH} steps."), asked
        offers = self._offers.of(tool, each.name) if each.field else self._offers.curated(tool, each.name)
        planned = {other.tool.name for other in state.nodes}
        offers = [offer for offer in offers if offer.tool.effect != "write" or offer.tool.name in planned]
        if not offers:
            return Ask("no_producer", "No tool that only reads returns it.") if each.is_key else unsaid, asked
        trail += (each.field or f"{tool.name}.{each.name}",)
        name = name_for(each, tool, self._goal, state)
        tried = (
            self._take(offer, each, name, state, trail) for offer in self._promising(offers, each, name, state, trail)
        )
        options = sorted(filter(None, tried), key=lambda option: -option.state.worth)
        if not options or (options[0].state.worth <= asked.worth and not options[0].offer.is_curated):
            limits = [
                ask for option in options[:1] for ask in option.flow.node.asks() if ask.code in ("cycle", "depth_limit")
            ]
            unmet = Ask("no_producer", "Its producers need more than the goal gives.")
            return limits[0] if limits else unmet if each.is_key else unsaid, asked
        best = options[0]
        others = [
            Alternative(tool=o.offer.tool.name, path=o.offer.path, score=round(o.state.worth - best.state.worth, 3))
            for o in options[1:4]
        ]
        return replace(best.flow, alternatives=tuple(others)), rescoped(best.flow, best.offer.scope, node, best.state)

    def _promising(
        self, offers: list[Offer], each: Input, name: Name | None, state: State, trail: Trail
    ) -> list[Offer]:
        """Those that need no producer themselves, and the few others that could beat them."""
        needs = {
            offer: [
                need.name
                for need in inputs_of(offer.tool)
                if need.required and not is_query(need, offer.tool) and self._is_open(need, offer.tool, state, trail)
            ]
            for offer in offers
            if is_in_scope(offer, state)
        }
        worth = {
            offer: step_worth(offer, each, self._goal, state) for offer, open_inputs in needs.items() if open_inputs
        }
        ready = [offer for offer in needs if offer not in worth]
        # A name or a given value that is not this thing's may belong to one further back.
        is_left = self._goal.known.entities or (name is None and has_unused_name(self._goal, state))
        leads_back = is_left and len(trail) < 3
        longer = [offer for offer in worth if leads_back or not ready or worth[offer] > 0]
        longer = sorted(longer, key=lambda offer: -worth[offer])[: max(1, _LONGER_CHAINS + 1 - len(trail))]
        self._offers.fetch({offer.tool.name: needs[offer] for offer in longer})
        return ready + longer

    def _take(self, offer: Offer, each: Input, name: Name | None, state: State, trail: Trail) -> _Option | None:
        """The plan with this producer in it, or None if it cannot serve."""
        if earlier := self._earlier(offer, each, name, state):
            named = earlier.name or (name.mention if name and name.is_typed else None)
            return self._option(offer, each, earlier, named, state.gaining(WORTH["shared"] + edge_worth(offer)))
        node = Node(offer.tool, direction=direction_of(each))
        after = state.gaining(step_worth(offer, each, self._goal, state)).covering(offer.profile)
        looking = None if offer.tool.effect == "write" else self._look_up(offer, each, name, node, after)
        if looking is None:
            return None
        node.sources |= _entity_choices(offer, each)
        after = self._fill(node, looking, trail)
        is_list, is_directed = "[]" in offer.path, node.name is not None or after.worth > looking.worth
        if offer.field is not None:
            # A plain value is looked up only from what is at hand, and a write takes no stray single thing.
            is_stray = not is_list and not node.sources and not is_asked_for(offer, each, self._goal, state)
            is_roundabout = node.asks() or not (is_directed or offer.cosine > 0.25)
            if (is_stray and self._goal.writes) if each.is_key else is_roundabout:
                return None
        return self._option(
            offer, each, node, node.name, after.gaining(WORTH["arbitrary"] * (is_list and not is_directed))
        )

    def _earlier(self, offer: Offer, each: Input, name: Name | None, state: State) -> Node | None:
        """A step of this tool that the plan has already, unless it looked up something else."""
        for node in reversed(state.nodes):
            is_other = (
                name and node.name and name.mention in self._goal.own_mentions and node.name.text != name.mention.text
            )
            if node.tool.name == offer.tool.name and node.direction == direction_of(each) and not is_other:
                return node
        return None

    def _look_up(self, offer: Offer, each: Input, name: Name | None, node: Node, state: State) -> State | None:
        """Have a new step find the thing by its name. None if it would find some other thing."""
        tool = offer.tool
        required = [need for need in inputs_of(tool) if need.required]
        if name is None:
            takes_text = any(is_query(need, tool) and not self._goal.known.value_for(need, "") for need in required)
            return None if takes_text and each.is_key and has_unused_name(self._goal, state) else state
        query = query_for(tool, name.mention)
        can_filter = label_key(offer, name.mention) is not None
        if query or (can_filter and (name.is_typed or self._goal.writes or not any(need.is_key for need in required))):
            node.name = name.mention
            node.sources |= {query.name: Value(name.mention.text, "prompt", "prompt")} if query else {}
            return state.gaining(name.worth * (1 if query else WORTH["filter_only"]), name.mention)
        takes_another_key = any(entity_of(need.field) == entity_of(each.field) for need in required)
        return None if name.is_typed and not takes_another_key and not offer.is_curated else state

    def _option(self, offer: Offer, each: Input, node: Node, name: Mention | None, state: State) -> _Option:
        item = item_for(offer, node, name, entity_stems(each), self._goal)
        return _Option(offer, Flow(node, offer.path, item, offer.evidence, offer.field, offer.confidence), state)


def _entity_choices(offer: Offer, each: Input) -> dict[str, Value]:
    """A search's `type` must be the kind of thing that is needed."""
    chosen = {}
    for name in offer.tool.parameters.get("required", ()) if offer.evidence == "choice" else ():
        schema = offer.tool.parameters["properties"][name]
        for value in schema.get("items", schema).get("enum", ()):
            if entity_stems(each) & set(terms(str(value))):
                chosen[name] = Value(value, "prompt", "the entity needed")
    return chosen
