"""What a lookup costs in itself, apart from the further lookups that it needs."""

from collections.abc import Mapping

from toolpath.planning.draft import Draft
from toolpath.planning.lookups import Lookup, entity_of
from toolpath.planning.matching import is_person
from toolpath.planning.shape import shape_of
from toolpath.planning.sources import Wish
from toolpath.query.finds import Find
from toolpath.reading.roles import WHOLE_LISTS
from toolpath.reading.vocabulary import PERSONAL_WORDS, PLAIN_WORDS, Stems, is_personal, stems
from toolpath.weights import planning as weights


def least_cost(wish: Wish, lookup: Lookup, boosts: Mapping[str, float]) -> float:
    """A floor under the cost of any route that ends in this lookup."""
    find = wish.find
    unsaid = frozenset() if find.relation or find.of else unsaid_words(find, lookup)
    further = weights.LOOKUP_STEP if _needs_another_lookup(wish, lookup) else 0.0
    mismatch = weights.UNSAID_WORD / 100 * len(unsaid_words(find, lookup))  # so that the likeliest is tried first
    return _edge_cost(wish, lookup, boosts) + _cost_of_unsaid(unsaid) + further + mismatch


def _needs_another_lookup(wish: Wish, lookup: Lookup) -> bool:
    find = wish.find
    if find.name is not None or any(parent.is_me or parent.id is not None or parent.where for parent in find.of):
        return False
    if any(need.required and need.is_key and need.key not in wish.scope for need in lookup.contract.needs):
        return True
    return bool(find.of) and not shape_of(lookup).is_inside_another  # or the parent may be in the same result


def cost_of_words(draft: Draft, boosts: Mapping[str, float]) -> float:
    find, lookup = draft.find, draft.lookup
    way = draft.shape.words - _said(find, lookup)
    unsaid = (unsaid_words(find, lookup) | way) - draft.explained
    cost = _edge_cost(draft.wish, lookup, boosts) + _cost_of_unsaid(unsaid)
    if draft.shape.is_inside_another and lookup.kind == "produces":
        cost += _cost_of_being_inside(draft)
    if is_personal(lookup.tool) and not is_about_me(find):
        cost += weights.SOMEONES_OWN
    if _searches_a_parent(lookup):
        cost += weights.SEARCH_IN_A_PARENT
    return cost


def _searches_a_parent(lookup: Lookup) -> bool:
    """People are the exception, since one parent may have many thousands."""
    has_parent = any(need.required and need.is_key for need in lookup.contract.needs)
    is_search = lookup.tool.metadata.ai_metadata.action == "search"
    return has_parent and is_search and not is_person(entity_of(lookup.field))


def _cost_of_being_inside(draft: Draft) -> float:
    if draft.lookup.path.count("[]") > 1:
        return weights.LIST_INSIDE_LIST
    if draft.find.of and draft.lookup.path == draft.shape.list_path:  # the parent's list of bare ids
        return 0.0
    is_in_the_parent = draft.enclosing is not None or (draft.find.of and not draft.shape.list_path)
    return 0.0 if is_in_the_parent else weights.INSIDE_OTHERS


def is_about_me(find: Find) -> bool:
    return find.is_me or any(parent.is_me for parent in find.of)


def unsaid_words(find: Find, lookup: Lookup) -> Stems:
    """The words by which the lookup lists less than the find means, or something else."""
    return frozenset(word for word in lookup.contract.subject if word.isalpha()) - _said(find, lookup)


def _said(find: Find, lookup: Lookup) -> Stems:
    parents = [need.entity for need in lookup.contract.needs if need.required and need.is_key]
    kinds = [find.kind, find.relation or "", entity_of(lookup.field), *parents, *(parent.kind for parent in find.of)]
    run_together = [kind.replace(" ", "").replace("_", "") for kind in kinds]
    said = stems(" ".join(kinds + run_together)) | PLAIN_WORDS | WHOLE_LISTS
    return said | PERSONAL_WORDS if is_personal(lookup.tool) else said


def _is_for_subtype(wish: Wish, lookup: Lookup) -> bool:
    narrower = stems(wish.find.kind) - stems(entity_of(lookup.field))
    return bool(narrower) and narrower <= set(lookup.contract.subject)


def _cost_of_unsaid(words: Stems) -> float:
    return weights.UNSAID_WORD * min(len(words), weights.MOST_UNSAID_WORDS)


def _edge_cost(wish: Wish, lookup: Lookup, boosts: Mapping[str, float]) -> float:
    is_its_collection = lookup.collection is not None and lookup.collection == wish.need.collection
    vouched = weights.VOUCHED_FOR.get(lookup.evidence, 0.0) if lookup.kind == "feeds" else 0.0
    return (
        weights.LOOKUP_STEP
        + weights.LOOKUP_DOUBT * (0.0 if is_its_collection else 1 - lookup.confidence)
        + weights.LOOKUP_CLOSENESS * (1 - lookup.closeness)
        + weights.UNKNOWN_EFFECT * (lookup.tool.effect != "read")
        + weights.DEPRECATED_LOOKUP * lookup.tool.deprecated
        - weights.LESSON_FOR_LOOKUP * boosts.get(lookup.tool.name, 0.0)
        - weights.KIND_SAID * _is_for_subtype(wish, lookup)
        - vouched
    )
