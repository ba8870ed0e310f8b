"""The inputs that nobody gave. They come from what the caller knows, an earlier call, a lookup, or the user."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from toolpath.planning.bound import Picked
from toolpath.planning.entities import Entities, Key, Signature, short
from toolpath.planning.known import Known
from toolpath.planning.parameters import preset, schema_of
from toolpath.planning.parents import implied
from toolpath.planning.route import NoRoute
from toolpath.planning.scope import Scope
from toolpath.planning.sources import Column, Constant, Invocation, Limit, Question, Rows, Source
from toolpath.query.columns import column_of
from toolpath.query.finds import Place, item_schema
from toolpath.query.items import Item
from toolpath.weights.planning import LONGEST_CHAIN, PRODUCERS_FETCHED
from toolpath_cypher.queries import plan as queries


@dataclass
class Missing:
    entities: Entities
    given: Known
    favoured: Mapping[str, float]
    chains_values: bool  # a plain value, such as a latitude, is looked up too
    calls: list[tuple[Invocation, dict[Key, Source]]] = field(default_factory=list)  # so far, each with its keys
    _made: dict[tuple[str, str], Rows] = field(default_factory=dict)

    def known(self, signature: Signature, name: str) -> Constant | None:
        keys = signature.keys.get(name)
        return self.given.value_for(signature.tool, name, str(keys[0]) if keys else signature.values.get(name))

    def earlier(
        self, signature: Signature, name: str, own: Mapping[Place, Key], values: Mapping[Place, Source], is_scope: bool
    ) -> Source | None:
        """The thing of an earlier call. A write takes only a parent, a listed thing, or one that was just made."""
        key = own.get((name,))
        is_meant = is_scope or signature.effect == "read"
        for call, keys in reversed(self.calls) if key else ():
            assert key is not None
            tool = call.signature.tool
            if is_meant and key in keys:
                return keys[key]
            for returns in tool.metadata.facts.returns or () if key.entity.startswith(f"{tool.source}/") else ():
                is_list = returns.at.endswith("[]")
                may_take = is_meant or is_list or tool.metadata.ai_metadata.action == "create"
                if returns.entity == short(key.entity) and may_take and key.field not in (returns.lacks or ()):
                    item = Item() if is_list else Item(take="all", is_itself=True) if call.is_several else None
                    column = column_of(key.field, self.entities[key.entity].facts, returns)
                    return Column(Rows(call, returns.at, item, "an earlier call"), column, str(key))
        return None

    def supplied(
        self,
        signature: Signature,
        name: str,
        links: list[queries.Link],
        is_scope: bool,
        route: Callable[[str, Picked], None],
    ) -> Source | None:
        """None if `route` has filled the parameter, by a find for whichever row the user picks."""
        keys = signature.keys.get(name, ())
        evidence = {each["evidence"] for each in links if each["parameter"] == name}
        if evidence - {"declared"} and (linked := self._produced(signature, name, ())):
            return linked
        if not keys and not evidence and (default := preset(signature, name)):
            return default
        reason: tuple[str, Limit] = ("The request does not give it.", "")
        if keys:
            entity = self.entities[keys[0].entity]
            try:
                route(name, Picked(implied(entity, Scope(self.given), "one" if is_scope else "ask"), keys[0].field))
            except NoRoute as failure:
                reason = (str(failure), "no_producer")
            else:
                return None
        schema = schema_of(signature, name)
        may_chain = (self.chains_values or bool(self.given.entities)) and "enum" not in (item_schema(schema) or schema)
        if (evidence or may_chain) and (produced := self._produced(signature, name, ())):
            return produced
        topic = str(keys[0]) if keys and is_scope else f"{len(self.calls)} {signature.name} {name}"
        return Question(name if signature.location(name) == "header" else topic, *reason)

    def _produced(self, consumer: Signature, name: str, trail: tuple[str, ...]) -> Column | None:
        """The best producer whose own inputs can all be given. A longitude comes from the same call as its latitude."""
        session = self.entities.session
        offers = queries.producers(
            session.reader,
            consumer=consumer.name,
            parameter=name,
            limit=PRODUCERS_FETCHED,
            only=session.only,
            shadow=session.shadow,
            ranking=self.entities.ranking,
        )
        made = {tool for tool, _ in self._made}
        offers.sort(
            key=lambda each: (
                -int(each["confidence"]) * (each["confidence"] > 1),
                _name(each) not in made,
                _name(each) not in self.favoured,
                -each["confidence"] - each["closeness"],
            )
        )
        for offer in offers if len(trail) < LONGEST_CHAIN else ():
            producer = Signature(offer["signature"], session.tools)
            head, bracket, tail = offer["path"].rpartition("[]")
            is_usable = producer.effect == "read" or offer["confidence"] > 1 or self.chains_values
            if producer.name in (*trail, consumer.name) or not is_usable:
                continue
            rows = self._made.get((producer.name, head + bracket))
            if rows is None and (call := self._invocation(producer, (*trail, consumer.name))):
                rows = self._made[producer.name, head + bracket] = Rows(
                    call, head + bracket, Item() if bracket else None, offer["evidence"]
                )
            if rows:
                return Column(rows, tail.removeprefix(".") or "@", offer["field"])
        return None

    def _invocation(self, producer: Signature, trail: tuple[str, ...]) -> Invocation | None:
        if earlier := next((call for call, _ in reversed(self.calls) if call.signature.name == producer.name), None):
            return earlier
        arguments: dict[Place, Source] = {}
        for name in producer.tool.parameters["properties"]:
            is_required = name in producer.tool.parameters.get("required", ())
            source: Source | None = self.known(producer, name)
            if is_required and source is None:
                source = preset(producer, name) or self._produced(producer, name, trail)
                if source is None:
                    return None
            arguments |= {(name,): source} if source else {}
        return Invocation(producer, arguments)


def _name(offer: queries.ProducerRow) -> str:
    return str(offer["signature"]["tool"]["name"])
