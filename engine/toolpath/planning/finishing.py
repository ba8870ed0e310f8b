"""Turns a draft with all its parts bound into the value that it yields."""

from dataclasses import replace

from toolpath.planning.costs import is_about_me, unsaid_words
from toolpath.planning.draft import Draft
from toolpath.planning.lookups import attribute_of
from toolpath.planning.sources import Flow, Unbound, Value
from toolpath.query.items import Item
from toolpath.reading import pages, roles, vocabulary
from toolpath.reading.synonyms import member_names
from toolpath_ingest.inference.names import ID_WORDS
from toolpath_ingest.text.words import words


def add_comforts(draft: Draft) -> None:
    """Ask for the closed things too, which a list may hide, and for the largest page where all will be read."""
    is_about_all = not (draft.wish.trail and not draft.find.is_qualified)
    reads_all = draft.item != Item() or not isinstance(draft.find.take, int)
    for place in draft.open_places if draft.shape.list_path else ():
        if len(place.place) > 1:
            continue
        if is_about_all and (widest := vocabulary.widest_value(place.key, place.schema)):
            draft.arguments[place.place] = Value(widest, "default", "so that the lookup misses nothing")
        largest = place.schema.get("maximum")
        if reads_all and " ".join(words(place.key)) in pages.SIZES and largest and largest <= pages.LARGEST_PAGE:
            draft.arguments[place.place] = Value(int(largest), "default", "the largest page")


def flow_of(draft: Draft) -> Flow:
    lookup, node, outer = draft.lookup, draft.node, draft.enclosing
    settled = outer.items if outer else ()
    lists = draft.shape.list_path.count("[]") - len(settled)
    inner = (Item(take="all"),) * (draft.path.count("[]") - draft.shape.list_path.count("[]"))
    if inner and not draft.find.is_several:
        inner = (*inner[:-1], Item(take="one"))
    flow = Flow(node, draft.path, settled, None, lookup.field, lookup.evidence, lookup.confidence, (), (*draft.notes,))
    if lists:
        _check_list(draft)
        return replace(flow, items=(*settled, *(Item(take="all"),) * (lists - 1), _selection(draft), *inner))
    if outer:
        if draft.item != Item() or draft.arguments or (outer.is_several and not draft.find.is_several):
            raise draft.failure(f"The {draft.find} cannot be told apart inside its parent.")
        if not (outer.is_several or inner):
            _check_is_all(draft)
        return replace(flow, items=(*settled, *inner))
    _check_single(draft)
    if draft.shape.is_inside_another and not (node.is_repeated or inner):
        _check_is_all(draft)
    is_guess = draft.find.take == "ask" and draft.wish.need.is_key and lookup.kind != "feeds" and not node.arguments
    is_plain = draft.item == Item() and not node.is_repeated and not is_guess
    return replace(flow, items=inner, whole=None if is_plain else replace(_selection(draft), is_itself=True))


def _check_is_all(draft: Draft) -> None:
    """A channel's `creator` is not its members, but an issue's `assignee` is all of its assignees."""
    find = draft.find
    is_named = any(vocabulary.stems(role) & draft.shape.words for role in member_names(find.kind))
    if find.is_several and not (find.relation or is_named):
        raise draft.failure(f"Its parent shows one {draft.shape.entity}, and not all of them.")


def _selection(draft: Draft) -> Item:
    find, item = draft.find, replace(draft.item, skip=draft.find.skip)
    is_unique = attribute_of(draft.lookup.field) in ID_WORDS or not draft.wish.need.scope
    if (draft.shape.is_inside_another or draft.node.is_repeated) and is_unique and draft.lookup.path:
        item = replace(item, distinct=draft.shape.key or "@")
    is_narrowed = item.key is not None or bool(item.conditions)
    if find.take == "one" and is_narrowed and not item.sort and not item.skip:
        return item  # that one must match goes without saying
    if find.take == "ask" and item == Item() and draft.shape.list_path:
        return item
    return replace(item, take=find.take)


def _check_list(draft: Draft) -> None:
    if draft.find.is_me:
        raise Unbound(f"{draft.tool.name} does not say who the signed-in user is.")


def _check_single(draft: Draft) -> None:
    """A tool that returns one thing must be asked for it: the latest release is not just any release."""
    find, name = draft.find, draft.tool.name
    if draft.lookup.kind != "produces":
        return
    if find.sort and draft.shape.is_a_mention and not draft.node.is_repeated:
        raise Unbound(f"{name} shows one {draft.shape.entity}, so there is nothing to sort.")
    is_personal = vocabulary.is_personal(draft.tool)
    tells_who = is_personal or roles.checks_credentials(draft.tool)
    if find.is_me and (not tells_who or draft.shape.is_inside_another):
        raise Unbound(f"{name} does not say who the signed-in user is.")
    if is_personal and not is_about_me(find):
        raise Unbound(f"{name} returns only the signed-in user's own.")
    is_directed = find.of or find.relation or find.name or find.id is not None or find.is_me
    was_given = any(isinstance(each, Value) and each.origin != "default" for each in draft.arguments.values())
    is_the_only_one = not unsaid_words(find, draft.lookup) and not draft.shape.is_inside_another and not draft.arguments
    if not (is_directed or was_given or (is_the_only_one and not find.where and not find.sort)):
        raise Unbound(f"{name} returns one {draft.shape.entity}, and the find does not say that it means that one.")
