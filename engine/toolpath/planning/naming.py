"""Binds a find's `name`: which members may hold it, and which parameter can be asked for it."""

from dataclasses import replace

from toolpath.planning.draft import Draft, unescaped
from toolpath.planning.lookups import attribute_of
from toolpath.planning.matching import core_of
from toolpath.planning.sending import place_words
from toolpath.planning.shape import Member
from toolpath.planning.sources import Unbound
from toolpath.query.references import whole_reference
from toolpath.reading import labels, vocabulary
from toolpath.reading.vocabulary import stems
from toolpath.weights import planning as weights
from toolpath_ingest.inference.names import HANDLE_WORDS
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.schemas import join
from toolpath_ingest.text.words import nouns

_SHARED_LABELS = (("tag",), ("label",))


def bind_name(draft: Draft, name: str) -> None:
    keys = _label_keys(draft, name)
    place = _place_for_name(draft, name, keys)
    if place:
        draft.send(place, name if draft.is_required(place) else name.lstrip("#@") or name, "the name")
    else:
        draft.cost += weights.NAME_NOT_SENT
    if not keys and not draft.shape.list_path and place:
        return  # the tool itself turns a name into its one thing
    if not keys:
        keys = _last_resort(draft, name, is_sent=place is not None)
    if not draft.shape.list_path and not place and not draft.find.of:
        raise Unbound(f"{draft.tool.name} returns one thing, whatever the name.")
    if whole_reference(name):
        draft.test(",".join(keys), "eq", name)
    else:
        draft.item = replace(draft.item, key=",".join(keys), value=unescaped(name))


def _label_keys(draft: Draft, name: str) -> list[str]:
    shape = draft.shape
    own_nouns = frozenset(nouns(f"{shape.entity} {draft.find.kind}"))
    texts = [each for each in _texts(draft) if len(each.names) == 1 or nouns(each.names[0])[-1:] == ("user",)]
    if labels.is_email(name):
        texts += [each for each in shape.members if tuple(map(nouns, each.names)) == (("email",), ("email",))]
    elif parted := labels.parted_name(_parts_of_name(draft), name):
        return parted
    # A thing that has a name is not called by one of its tags.
    own = [each for each in texts if not (each.path.endswith("[]") and nouns(each.key)[-1:] in _SHARED_LABELS)]
    labelled = (labels.label_keys([each.key for each in some], name, own_nouns) for some in (own, texts))
    if keys := next(filter(None, labelled), []):
        return keys if labels.has_plain_name(keys) else keys + _chosen_id(draft, name, keys)
    deeper = [each.key for each in _texts(draft) if len(each.names) == 2 and labels.has_plain_name(each.names[1:])]
    worded = labels.last_resort_keys(each.key for each in texts if nouns(each.key) != ("url",))
    if len(deeper) > 3 or "[]" in shape.key or worded:
        return []
    return deeper


def _parts_of_name(draft: Draft) -> list[str]:
    return [each.key for each in _texts(draft) if len(each.names) == 2 and nouns(each.names[0]) == ("name",)]


def _chosen_id(draft: Draft, name: str, keys: list[str]) -> list[str]:
    """A thing with no plain name may have a `job_id` that people chose, such as "nightly_billing"."""
    own = [each for each in _texts(draft) if each.key == draft.shape.key and "format" not in each.schema]
    is_possible = len(nouns(draft.shape.key.rpartition(".")[2])) > 1 and labels.is_spelled_as_a_key(name)
    return [each.key for each in own if is_possible and each.key not in keys]


def _last_resort(draft: Draft, name: str, *, is_sent: bool) -> list[str]:
    draft.cost += weights.UNDECLARED_MEMBER
    holder = draft.shape.open_object
    if holder is not None:
        return [join(holder, key) for key in labels.LABELS_OF_UNKNOWN_THINGS]
    keys = labels.last_resort_keys(each.key for each in _texts(draft) if len(each.names) == 1)
    if keys := keys + _chosen_id(draft, name, keys):
        return keys
    if is_sent and draft.shape.holder == "":
        return ["*"]
    if any(each.key == draft.shape.key for each in _texts(draft)) and not labels.is_spelled_as_a_name(name):
        draft.cost += weights.KEY_FOR_NAME
        return [draft.shape.key]
    raise draft.failure(f"No {draft.find.kind or draft.shape.entity} has a name to match.")


def _texts(draft: Draft) -> list[Member]:
    members = draft.shape.members if draft.shape.holder is not None else []
    return [each for each in members if not each.inside and main_type(each.schema) in ("string", None)]


def _place_for_name(draft: Draft, name: str, keys: list[str]) -> Member | None:
    """Best is a search text. A parameter for one label serves only if no other label could hold the name."""
    if draft.shape.is_inside_another and draft.shape.holder != "" and len(draft.shape.words) > 1:
        return None
    texts = [each for each in draft.open_places if main_type(each.schema) in ("string", None)]
    texts = [each for each in texts if "enum" not in each.schema and not vocabulary.is_query_language(each.schema)]
    texts = [each for each in texts if not _picks_its_holder(draft, each)]
    tested = {each.place: place_words(draft, each) for each in texts}
    exact = [each for each in texts if tested[each.place][1] in ("eq", "in")]
    emails = [each for each in exact if labels.is_email(name) and tested[each.place][0] == stems("email")]
    searches = [each for each in texts if vocabulary.is_search_text(each.names[-1], each.schema)]
    label_words = {core_of(stems(key.rpartition(".")[2]), draft.shape.entity) for key in keys}
    by_label = [each for each in exact if label_words == {tested[each.place][0]}]
    required = [each for each in texts if draft.is_required(each) and _may_be_its_name(draft, each, name, keys)]
    searches.sort(key=lambda each: not draft.is_required(each))
    return next(iter(emails + searches + by_label + required), None)


def _picks_its_holder(draft: Draft, place: Member) -> bool:
    """The `name` of `repository(name:)` is not that of a label in its result."""
    need = draft.need_at(place)
    is_in_the_path = draft.shape.list_path and f"{{{place.key}}}/" in draft.tool.operation  # `/roles/{name}/children`
    return draft.is_required(place) and need.is_key and bool(need.entity != draft.shape.entity or is_in_the_path)


def _may_be_its_name(draft: Draft, place: Member, name: str, keys: list[str]) -> bool:
    """As the one thing that `geocode(city)` takes is."""
    need = draft.need_at(place)
    if place.key in draft.lookup.contract.settings or (not need.is_key and nouns(place.key)[-1:] == ("id",)):
        return False  # a tenant's id is no name of anything
    if "email" in nouns(place.key) and not labels.is_email(name) and not whole_reference(name):
        return False
    if need.is_key:
        could_be = ("name",) if " " in name else HANDLE_WORDS  # "Ada Lovelace" is no login
        is_no_slug = attribute_of(need.field) == "slug" and not labels.is_spelled_as_a_key(name)
        return need.entity == draft.shape.entity and attribute_of(need.field) in could_be and not is_no_slug
    is_plain_list = draft.shape.list_path and keys and draft.tool.metadata.ai_metadata.action != "search"
    if is_plain_list or draft.shape.is_inside_another or place.schema.get("format"):
        return False
    return not stems(place.key) & vocabulary.RANGE_WORDS
