"""Sources for the inputs that a call lacks: the caller's known values, an earlier call, a lookup, or the user."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from toolpath.planning.binding.bound import Projection
from toolpath.planning.known import KnownValues
from toolpath.planning.parameters import default_value, schema_of
from toolpath.planning.plan import Alternative
from toolpath.planning.routing.parents import implicit_find
from toolpath.planning.routing.route import NoRoute
from toolpath.planning.schema.loading import Entities
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Column, Constant, Invocation, Limit, SelectedRows, Source, UserInput
from toolpath.query.call import Call
from toolpath.query.columns import column_of
from toolpath.query.items import Item
from toolpath.query.references import literal
from toolpath.weights.planning import LEAST_UNPROMPTED, LONGEST_CHAIN, PRODUCERS_FETCHED
from toolpath_cypher.errors import BindingError
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model import Json
from toolpath_ingest.model.paths import Place
from toolpath_ingest.model.schema import item_schema, main_type

_NOT_GIVEN = "The request does not give it."

Offers = dict[tuple[str, str], list[queries.ProducerRow]]  # by tool and parameter, as far as they were fetched


@dataclass(frozen=True)
class Hint:
    """What a prompt says of an input that no find can express. An empty one leaves it to a link or the user."""

    earlier: Literal["ask", "all"] | None = None  # it is an earlier call's row: "it" or "them"
    name: str | None = None  # a producer gives it for this name, as one gives a latitude for "Lima"


class Hinted(Call):
    hints: dict[str, Hint] = {}  # by parameter


@dataclass
class MissingInputs:
    entities: Entities
    known: KnownValues
    favoured: Mapping[str, float]
    chains_values: bool  # a plain value, such as a latitude, is looked up too
    offered: Offers
    calls: list[tuple[Invocation, dict[Key, Source]]] = field(default_factory=list)  # earlier, with their subjects
    _producer_calls: dict[tuple[str, str | None], Invocation] = field(default_factory=dict)

    def given(self, call: Call, signature: Signature, name: str) -> Source | None:
        """Returns the source that a hint or a known value gives, if any. Raises for a hint that leads nowhere."""
        hints = call.hints if isinstance(call, Hinted) else {}
        keys = signature.keys.get(name, ())
        entities = {key.entity for key in keys} if name in signature.required else set()
        partners = (hint for other, hint in hints.items() if hint.earlier and _takes(signature, other, entities))
        hint = hints.get(name) or next(partners, None)  # "it" gives each part of a compound key
        if hint is None:
            return self._known_value(signature, name) or self._by_side(signature, name, hints)
        if hint.earlier:
            found = (self.earlier(key, is_meant=True, takes_all=hint.earlier == "all") for key in keys)
            source = next(filter(None, found), None)
        elif hint.name:
            source = self._from_producer(signature, name, (), hint.name)
        else:
            linked = self._from_producer(signature, name, (), only_linked=True)
            if linked and (signature.effect == "read" or linked.rows.item):
                return linked
            return self._question(signature, name, "No lookup finds it.", "no_producer")
        if source is None:
            raise BindingError(f"{signature.name}: nothing before it gives {name}.")
        return source

    def _by_side(self, signature: Signature, name: str, hints: Mapping[str, Hint]) -> Source | None:
        """Returns a value such as `origin_id`, looked up by the name that was given for the same side of the call."""
        side_of = signature.tool.metadata.api_contract.side_of
        names = {side_of(other): hint.name for other, hint in hints.items() if hint.name and side_of(other)}
        side = side_of(name)
        if not (side and names) or name not in signature.tool.parameters.get("required", ()):
            return None
        source = self._from_producer(signature, name, (), names[side]) if side in names else None
        return source or default_value(signature, name) or self._question(signature, name, _NOT_GIVEN)

    def _question(self, signature: Signature, name: str, reason: str, limit: Limit = "") -> UserInput:
        return UserInput(f"{len(self.calls)} {signature.name} {name}", reason, limit)

    def _known_value(self, signature: Signature, name: str) -> Constant | None:
        keys = signature.keys.get(name)
        return self.known.value_for(signature.tool, name, str(keys[0]) if keys else signature.values.get(name))

    def earlier(self, key: Key, *, is_meant: bool, takes_all: bool = False) -> Source | None:
        """Returns a key from an earlier call. Unless the caller meant that call, its row must be listed or new."""
        for call, keys in reversed(self.calls):
            tool = call.signature.tool
            if is_meant and key in keys:
                return keys[key]
            for returns in tool.metadata.facts.returns or () if key.entity.startswith(f"{tool.source}/") else ():
                is_list = returns.at.endswith("[]")
                may_take = is_meant or is_list or tool.metadata.ai_metadata.action == "create"
                if returns.entity == short(key.entity) and may_take and key.field not in (returns.lacks or ()):
                    single = Item(take="all", is_itself=True) if call.is_several else None
                    item = Item(each=takes_all) if is_list else single
                    column = column_of(key.field, self.entities[key.entity].facts, returns)
                    return Column(SelectedRows(call, returns.at, item, "an earlier call"), column, str(key))
        return None

    def supply(
        self,
        signature: Signature,
        name: str,
        links: list[queries.LinkRow],
        is_parent: bool,
        route: Callable[[Projection], None],
    ) -> Source | None:
        """Returns a source for a required parameter, or None if `route` has filled it with a find."""
        keys = signature.keys.get(name, ())
        evidence = {each["evidence"] for each in links if each["parameter"] == name}
        if evidence - {"declared"} and (linked := self._from_producer(signature, name, ())):
            return linked
        if not keys and not evidence and (default := default_value(signature, name)):
            return default
        reason: tuple[str, Limit] = (_NOT_GIVEN, "")
        if keys:
            entity = self.entities[keys[0].entity]
            try:
                route(Projection(implicit_find(entity, self.known, "one" if is_parent else "ask"), keys[0].field))
            except NoRoute as failure:
                reason = (str(failure), "no_producer")
            else:
                return None
        schema = schema_of(signature, name)
        may_chain = (self.chains_values or bool(self.known.entities)) and "enum" not in (item_schema(schema) or schema)
        if (evidence or may_chain) and (produced := self._from_producer(signature, name, ())):
            return produced
        if keys and (is_parent or signature.location(name) == "header"):
            return UserInput(str(keys[0]), *reason)
        return self._question(signature, name, *reason)

    def _from_producer(
        self,
        consumer: Signature,
        name: str,
        consumers: tuple[str, ...],
        text: str | None = None,
        *,
        only_linked: bool = False,
    ) -> Column | None:
        """Returns the value from the best producer whose inputs can all be given, one of them as `text`."""
        fitting = []
        for offer in self._offers(consumer, name) if len(consumers) < LONGEST_CHAIN else ():
            producer, is_linked = Signature(offer["signature"], self.entities.session.tools), offer["confidence"] > 1
            is_usable = is_linked or (not only_linked and (producer.effect == "read" or self.chains_values))
            if producer.name in (*consumers, consumer.name) or not is_usable:
                continue
            planned = self._planned_call(producer.name, text)
            call = planned or self._invocation(producer, (*consumers, consumer.name), text, may_ask=is_linked)
            # From a producer that is given nothing, a write takes only what the user picks.
            is_likely = offer["closeness"] > LEAST_UNPROMPTED and (consumer.effect == "read" or "[]" in offer["path"])
            if call and (planned or is_linked or call.arguments or is_likely):
                fitting.append((offer, call))
                if planned or is_linked or consumers:
                    break
        if not fitting:
            return None
        (offer, call), *others = fitting
        self._producer_calls[call.signature.name, text] = call
        head, bracket, tail = offer["path"].rpartition("[]")
        item = Item(0) if text and consumer.effect == "read" else Item()  # a read may take a search's top result
        rivals = (Alternative(tool=_name(each), path=each["path"], score=each["confidence"]) for each, _ in others)
        rows = SelectedRows(call, head + bracket, item if bracket else None, offer["evidence"])
        return Column(replace(rows, alternatives=tuple(rivals)), tail.removeprefix(".") or "@", offer["field"])

    def _offers(self, consumer: Signature, name: str) -> list[queries.ProducerRow]:
        """Returns a parameter's producers, the best first. A call that is already made outranks a new one."""
        session = self.entities.session
        if (consumer.name, name) not in self.offered:
            wanted = queries.Wanted(
                consumer=consumer.name, parameter=name, vector=self.entities.vector, baseline=session.state.baseline
            )
            self.offered[consumer.name, name] = queries.producers(
                session.reader, wanted, limit=PRODUCERS_FETCHED, only=session.only, shadow=session.shadow
            )

        def rank(offer: queries.ProducerRow) -> tuple[float, bool, bool, float]:
            confidence, tool = offer["confidence"], _name(offer)
            is_new = self._planned_call(tool, None) is None
            return -confidence * (confidence > 1), is_new, tool not in self.favoured, -confidence - offer["closeness"]

        return sorted(self.offered[consumer.name, name], key=rank)

    def _planned_call(self, tool: str, text: str | None) -> Invocation | None:
        if text:
            return self._producer_calls.get((tool, text))
        calls = [*(call for call, _ in self.calls), *self._producer_calls.values()]
        return next((call for call in reversed(calls) if call.signature.name == tool), None)

    def _invocation(
        self, producer: Signature, consumers: tuple[str, ...], text: str | None, *, may_ask: bool
    ) -> Invocation | None:
        properties, required = producer.tool.parameters["properties"], producer.tool.parameters.get("required", ())
        texts = [name for name in required if name not in producer.keys and _is_free_text(properties.get(name, {}))]
        texts += [name for name in properties if producer.facts(name).searches]
        texts += [each.name for each in producer.tool.metadata.api_contract.consumes if each.is_query]
        if text and not texts:
            return None
        arguments: dict[Place, Source] = {}
        for name in properties:
            takes_text = text and name == texts[0]
            source: Source | None = Constant(literal(text)) if takes_text else self._known_value(producer, name)
            if name in required and source is None:
                source = default_value(producer, name) or self._from_producer(producer, name, consumers)
                if source is None and not may_ask:
                    return None
                source = source or UserInput(f"{producer.name} {name}", _NOT_GIVEN)
            arguments |= {(name,): source} if source else {}
        return Invocation(producer, arguments)


def _takes(signature: Signature, name: str, entities: set[str]) -> bool:
    return any(key.entity in entities for key in signature.keys.get(name, ()))


def _is_free_text(schema: Json) -> bool:
    return main_type(schema) == "string" and not {"enum", "format", "default"} & schema.keys()


def _name(offer: queries.ProducerRow) -> str:
    return str(offer["signature"]["tool"]["name"])
