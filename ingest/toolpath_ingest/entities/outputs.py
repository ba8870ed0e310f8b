"""Binds the values in a result to the fields of the entities that they identify."""

from collections.abc import Iterator

from toolpath_ingest.entities.entity import Entities, Entity
from toolpath_ingest.entities.names import GENERIC, Noun, path_nouns, split_key, title_noun, without_role
from toolpath_ingest.entities.paths import PathEntities, place_of
from toolpath_ingest.entities.results import ResultObject
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Output, ToolSchema
from toolpath_ingest.text.words import first_sentence, nouns

_PER_LEVEL = 0.8  # a result is less about the objects nested in it
_FOREIGN_KEY = 0.62
_ROLE_KEY = 0.5
_USER_ROLES = ("owner", "assignee", "author", "creator", "reporter", "manager")
_LEAST = 0.3

Match = tuple[Entity, float, str]


class OutputBinder:
    def __init__(self, entities: Entities, paths: PathEntities) -> None:
        self._entities = entities
        self._paths = paths

    def bind(self, tool: ToolSchema, objects: list[ResultObject]) -> None:
        contract = tool.metadata.api_contract
        given = {each.field for each in contract.consumes if each.required}
        outputs = {each.path: each for each in contract.produces}
        for holder in objects:
            matches = self._identify(tool, holder)
            found = [key for match in matches for key in self._own_keys(holder, match)]
            if holder.depth <= 1:
                found += self._foreign_keys(tool, holder, [match[0] for match in matches])
            for path, field, confidence, evidence in found:
                is_listed = holder.depth == 0 and "[]" in holder.path and evidence != "name"
                confidence = round(confidence * _PER_LEVEL**holder.depth, 3)
                if path not in outputs or confidence < _LEAST or (field in given and not is_listed):
                    continue
                output = outputs[path]
                if output.field and output.field != field:  # a repository's `owner.login` is also a user's
                    contract.produces.append(output := Output(path=path, type=output.type))
                if confidence > output.confidence:
                    output.field, output.confidence, output.evidence = field, confidence, evidence

    def _identify(self, tool: ToolSchema, holder: ResultObject) -> list[Match]:
        if holder.depth == 0 and (collection := self._paths.collection_of(tool, holder)) and collection.entity:
            return [(collection.entity, 0.95, "structure")]
        if holder.depth == 0 and (chosen := self._chosen_by_caller(tool)):
            return [(entity, 0.75, "choice") for entity in chosen]
        titles = holder.title.split(" | ")
        matches = [match for title in titles if (match := self._by_title(title, place_of(tool)))]
        if matches:
            return [(entity, score * (0.9 if titles[1:] else 1), evidence) for entity, score, evidence in matches]
        match = self._by_surroundings(tool, holder) or self._new_entity(tool, holder)
        return [match] if match else []

    def _chosen_by_caller(self, tool: ToolSchema) -> list[Entity]:
        """A required `type` of album, artist or track says what comes back."""
        for name in tool.parameters.get("required", ()):
            schema = tool.parameters["properties"][name]
            choices = schema.get("items", schema).get("enum", ())
            named = [self._entities.named(nouns(str(choice)), "") for choice in choices]
            if tool.effect == "read" and len(found := list(filter(None, named))) > max(1, len(choices) / 2):
                return found
        return []

    def _by_title(self, title: str, place: str) -> Match | None:
        if entity := self._entities.titled(title, place):
            return entity, 0.88, "schema"
        entity = self._entities.named(title_noun(title), place) if title else None
        return (entity, 0.84, "schema") if entity else None

    def _by_surroundings(self, tool: ToolSchema, holder: ResultObject) -> Match | None:
        entities, place = self._entities, place_of(tool)

        def fits(entity: Entity | None) -> bool:
            known = [sample.shape for sample in entity.samples] if entity else []
            return bool(entity) and (
                not known
                or any(len(shape & holder.shape) >= 0.5 * min(len(shape), len(holder.shape)) for shape in known)
            )

        if (entity := entities.ending(holder.key, place)) and fits(entity):
            return entity, 0.82, "key"
        # An object with both `id` and `credit_id` is not the credit.
        others = frozenset(member[:-1] for member in holder.shape if member[-1:] == ("id",) and ("id",) in holder.shape)
        if entity := entities.shaped(holder.shape, 0.7 if holder.title else 0.4, others):
            return entity, 0.8, "shape"
        if holder.depth > 0 or (holder.key and len(holder.shape) <= 2):
            return None
        api = tool.metadata.openapi
        subjects = [nouns(tool.metadata.ai_metadata.resource), title_noun(holder.title)]
        if api and "{" not in api.path:  # `/movie/top_rated`
            subjects += reversed(path_nouns(api.path))
        for subject in subjects:
            if (entity := entities.ending(subject, place)) and fits(entity):
                return entity, 0.8, "path" if api else "name_of_tool"
        if not holder.title and not holder.key and set(subjects[0]) <= GENERIC:
            for word in nouns(first_sentence(tool.description, 100)):
                if (entity := entities.named((word,), place)) and "id" in entity.keys:
                    return entity, 0.6, "description"
        return None

    def _new_entity(self, tool: ToolSchema, holder: ResultObject) -> Match | None:
        """Nothing here takes this object's id, but another source may."""
        noun = title_noun(holder.title) or holder.key or nouns(tool.metadata.ai_metadata.resource)[-1:]
        if holder.depth > 0 or ("id",) not in holder.members or not noun or noun[-1] in GENERIC:
            return None
        if tool.metadata.openapi and not holder.title and not holder.path:
            return None
        entity = self._entities.named(noun, "") or self._entities.add(noun)
        return None if entity.collections else (entity, 0.75, "schema" if holder.title else "key")

    def _own_keys(self, holder: ResultObject, match: Match) -> Iterator[tuple[str, str, float, str]]:
        entity, confidence, evidence = match
        for attribute, wanted in (entity.keys or {"id": None}).items():
            if found := entity.locate(attribute, holder):
                is_named = len(nouns(found[0].rpartition(".")[2])) > 1
                factor = _type_fit(found[1], wanted, is_sure=is_named or evidence == "structure")
                yield found[0], f"{entity.name}.{attribute}", confidence * factor, evidence

        ids = [path for member, (path, _) in holder.members.items() if member[-1:] == ("id",)]
        if evidence == "name_of_tool" and len(ids) == 1 and "id" in entity.keys and not entity.locate("id", holder):
            yield ids[0], f"{entity.name}.id", _FOREIGN_KEY, evidence  # a location search's only id, by any name

    def _foreign_keys(
        self, tool: ToolSchema, holder: ResultObject, own: list[Entity]
    ) -> Iterator[tuple[str, str, float, str]]:
        """As in an order's `customer_id`, or Stripe's `customer`."""
        place = place_of(tool)
        for member, (path, schema) in holder.members.items():
            path, schema = (path + "[]", schema["items"]) if "items" in schema else (path, schema)
            named, attribute = split_key("_".join(member))
            entity = self._entities.named(without_role(named), place) if named else None
            by_role = self._by_role(named, own, place) if entity is None and attribute == "id" else None
            if by_role and "id" in by_role.keys and _type_fit(main_type(schema), by_role.keys["id"], is_sure=False):
                yield path, f"{by_role.name}.id", _ROLE_KEY, "name"
            if entity is None or entity in own or main_type(schema) in ("object", "array", "boolean"):
                continue
            if attribute is None and tool.metadata.openapi and len(entity.keys) == 1:
                attribute = next(iter(entity.keys))
            if attribute in entity.keys:
                # A result with no identity of its own is about the ids in it.
                is_other = any(each.has("id") or ("id",) in holder.members for each in own)
                confidence = _FOREIGN_KEY if is_other else 0.8
                factor = _type_fit(main_type(schema), entity.keys[attribute], is_sure=attribute == member[-1])
                yield path, f"{entity.name}.{attribute}", confidence * factor, "name"

    def _by_role(self, named: Noun, own: list[Entity], place: str) -> Entity | None:
        """A `parent_id` is of the object's own kind, an `owner_id` a user's, a `primary_contact_id` a contact's."""
        if named == ("parent",):
            return own[0] if own else None
        if named[-1:] in [(role,) for role in _USER_ROLES]:
            return self._entities.named(("user",), place)
        return self._entities.named(named[1:], place) if named[:1] in (("primary",), ("main",), ("current",)) else None


def _type_fit(given: str | None, wanted: str | None, *, is_sure: bool) -> float:
    """Types must agree. Documents often call a numeric id a string, so sure evidence outweighs that."""
    if given is None or wanted is None or (given == "string") == (wanted == "string"):
        return 1.0
    return 0.92 if is_sure else 0.0
