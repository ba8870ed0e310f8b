"""Which entity a find's word means. The parameter's own Field decides, and the word breaks ties."""

from dataclasses import dataclass, replace

from toolpath.planning.lookups import Contract, Lookups, Need, attribute_of, entity_names
from toolpath.planning.matching import MEANT, NESTED, PART, SAME, SYNONYM, Matcher, is_person, kind_fit
from toolpath.query.finds import Find, item_schema
from toolpath.reading.roles import PLACEHOLDERS
from toolpath.reading.vocabulary import stems, takes_logins
from toolpath.weights.planning import RELATED_KIND, SAME_MEANING
from toolpath_ingest.inference.names import HANDLE_WORDS, SPELLINGS, split_key
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import nouns


@dataclass(frozen=True)
class Reading:
    """A key to find. With `must_say`, the kind is another entity, so only a lookup that is about it will do."""

    need: Need
    must_say: bool = False


class Kinds:
    def __init__(self, lookups: Lookups, matcher: Matcher) -> None:
        self._lookups = lookups
        self._matcher = matcher
        self._aliases: dict[tuple[str, ...], str] = {}

    def readings(self, find: Find, consumer: Contract, place: str, schema: Json) -> list[Reading]:
        """The keys that a find at this place may stand for, likeliest first."""
        base = consumer.need_at(place)
        own = consumer.needs_at(place)
        if _is_joined_by(consumer.tool, base):
            own = [replace(need, scope=(), collection=None) for need in own]
        keys = [need for need in own if need.is_key]
        parameter = consumer.tool.parameters["properties"].get(base.parameter, {})  # a list describes its items
        described = {"description": parameter.get("description", "")} | (item_schema(schema) or {}) | schema
        named = [Reading(need) for need in self.needs_of(find, consumer.tool, base, described)]
        if not find.kind:
            return [Reading(need) for need in own or [base]]
        if same := [need for need in keys if kind_fit(find.kind, _unnumbered(need.entity)) == SAME]:
            return [Reading(need) for need in same]
        if find.get:
            longer = [Reading(need) for need in keys if kind_fit(find.kind, need.entity) == NESTED]
            unlinked = Reading(Need(base.parameter, base.place, source=base.source))
            return [*longer, *(named or map(Reading, own)), unlinked]
        if not keys:
            return named + [Reading(need) for need in own or [base]]
        keys.sort(key=lambda need: -kind_fit(find.kind, need.entity))
        is_role = attribute_of(keys[0].field) not in SPELLINGS  # such as a repository's owner
        if find.is_me and is_role:
            return [*named, *map(Reading, keys)]
        if find.is_me or not self._is_entity(find.kind, base.source):
            self._aliases.setdefault(nouns(find.kind), keys[0].entity)
            return [*map(Reading, keys), *named]
        if not is_role and kind_fit(find.kind, keys[0].entity) == NESTED:
            return [Reading(keys[0])]  # where a bank account is due, "account" is short for one
        if (
            is_role
            or stems(place) <= PLACEHOLDERS
            or stems(find.kind) <= stems(f"{place} {schema.get('description', '')[:300]}")
        ):
            return [*named, *map(Reading, keys)]
        if self.fit(find, keys[0]) > 0 or kind_fit(find.kind, keys[0].entity) > PART:
            return [*map(Reading, keys), *named]
        return [Reading(need, must_say=True) for need in keys]

    def needs_of(self, find: Find, tool: ToolSchema, base: Need, schema: Json | None = None) -> list[Need]:
        """The keys of the entity that the kind itself names, as if `base` took them. Its `schema` may say which."""
        needs = self._named_keys(find, tool, base, by_handle=False)
        if needs and schema and self._wants_a_handle(needs[0], schema):
            return self.handles_of(find, tool, base)
        return needs

    def handles_of(self, find: Find, tool: ToolSchema, base: Need) -> list[Need]:
        return self._named_keys(find, tool, base, by_handle=True)

    def _wants_a_handle(self, need: Need, schema: Json) -> bool:
        """Where users have numbers for ids, a text that says nothing of ids takes a login."""
        is_text = main_type(item_schema(schema) or schema) == "string"
        says_id = "id" in nouns(f"{need.place} {schema.get('description', '')}")
        return takes_logins(schema) or (is_text and not says_id and self._lookups.type_of(need) == "integer")

    def _named_keys(self, find: Find, tool: ToolSchema, base: Need, *, by_handle: bool) -> list[Need]:
        attribute = split_key(base.place.rpartition(".")[2])[1] or attribute_of(base.field)
        is_role = base.is_key and attribute not in SPELLINGS
        wanted = (*HANDLE_WORDS, "id") if by_handle or is_role else (attribute, "id")
        for entity in entity_names(find, tool):
            if keys := self._lookups.keys_of(base.source, entity):
                keys.sort(key=lambda key: (*wanted, attribute_of(key)).index(attribute_of(key)))
                return [replace(base, field=keys[0], scope=(), collection=None, confidence=1.0)]
        return []

    def fit(self, find: Find, need: Need) -> float:
        """How well a parent fits a key: 1 for the same word, and 0 for another thing."""
        if not find.kind:
            return SYNONYM if is_person(need.entity) else PART
        fit = kind_fit(find.kind, need.entity)
        if fit == SAME or find.is_me or self._aliases.get(nouns(find.kind)) == need.entity:
            return max(fit, SYNONYM * (not find.is_me))
        if self._is_entity(find.kind, need.source):  # a flow run is no flow, where the API knows both
            is_short_for_it = fit == NESTED and need.required and stems(find.kind) < stems(need.entity)
            return fit if fit == SYNONYM or is_short_for_it else 0.0
        if fit or not need.is_key:
            return fit
        least = RELATED_KIND if find.name else SAME_MEANING
        likeness = self._matcher.likeness(find.kind, [need.entity])[0]
        return MEANT * likeness if likeness >= least else 0.0

    def is_only_spoken_of(self, find: Find, source: str) -> bool:
        """Whether the kind is in the API's texts, and yet none of its entities."""
        return bool(find.kind and not self._is_entity(find.kind, source) and self._lookups.speaking_of(source, find))

    def is_another(self, find: Find, need: Need) -> bool:
        """Whether the API knows the find's kind as another thing than this key's."""
        return self._is_entity(find.kind, need.source) and not kind_fit(find.kind, need.entity)

    def _is_entity(self, kind: str, source: str) -> bool:
        return any(self._lookups.keys_of(source, joint.join(nouns(kind))) for joint in ("_", ""))


def _unnumbered(entity: str) -> str:
    """Ingest numbers namesakes, such as the things of two versions of an API. A find calls both by the one word."""
    return entity.rstrip("0123456789").removesuffix("_")


def _is_joined_by(tool: ToolSchema, need: Need) -> bool:
    """`PUT /users/{id}/groups/{group_id}` with no body adds a group, which is therefore not yet the user's."""
    api, inputs = tool.metadata.openapi, tool.metadata.api_contract.consumes
    if api is None or api.method not in ("PUT", "POST") or attribute_of(need.field) != "id":
        return False
    last = next((each for each in inputs if api.path.endswith(f"{{{each.wire_name}}}")), None)
    return last is not None and last.name == need.parameter and not any("body" in each.location for each in inputs)
