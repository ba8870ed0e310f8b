"""Infers how much of its entity each list covers, and which tool returns the signed-in user."""

import re
from collections.abc import Iterable

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.arguments import Arguments, NeededKeys
from toolpath_ingest.inference.entities import EntityDraft, EntityIndex
from toolpath_ingest.inference.listings import Listing
from toolpath_ingest.inference.names import Noun, split_key
from toolpath_ingest.inference.places import ValueSlot
from toolpath_ingest.inference.routes import Endpoint
from toolpath_ingest.inference.rows import RowSet
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import MINE, ROOTS
from toolpath_ingest.text.verbs import ACTION_OF
from toolpath_ingest.text.words import canonical, first_sentence, nouns, plain, singular, words

_VERBS = lexicon.LISTING | lexicon.SEARCHING | lexicon.READING
_COPULAS = {"are", "is", "can", "will", "may"}
_OWN = re.compile(
    r"\b(my|your own|to (me|you)|the caller"
    r"|(authenticated|current|calling|requesting|logged.in|signed.in) (user|member))\b"
    r"(?!'s (org|account|team|workspace|company))"
)
_ALIAS = re.compile(r"""[`'"](@?me|self|current)[`'"]""")
_ADMINS_ONLY = re.compile(r"(?i)\b(requires?|needs?|must be|only)( \w+){0,3} admin|\badmin\w* only")
_VISIBLE = re.compile(r"\b(visible|access|accessible|available|permission|can (see|view)|authorized)\b")
_CUT = re.compile(
    r"\b(the (\d+|two|three|four|five|ten|twenty) (most|latest|newest|last)|(last|past) \d+ (hour|day|week|month)s)"
)
_ONLY_SOME = re.compile(
    r"\b(only the (\w+ )?(first|last|latest|newest|top|most)|not (a|the) (complete|full|exhaustive) list)"
)
_LEFT_OUT = re.compile(
    r"\b(archived|inactive|closed|private|draft|hidden) (\w+)"
    r" (are|will) (not (be )?(included|returned|listed)|excluded)"
)
_MUST = re.compile(
    r"\b[Yy]ou must (specify|provide|supply)|\b([Aa]t least|[Ee]xactly) one of .{5,80} (is required|must be)"
)
_NEWEST_FIRST = re.compile(
    r"\b(newest|most recent(ly created)?|latest)( \w+){0,3} first\b|reverse.chronological|newest to oldest"
)
_ROOTS = re.compile(r"\b(top|root).level\b|\b(under|of|in|at) the root\b")
_OLDEST_FIRST = re.compile(r"\boldest( \w+){0,2} first\b|oldest to newest")


def with_coverage(listings: list[Listing], needed: NeededKeys, own: Arguments) -> list[Listing]:
    """Returns these listings with their coverage set, without embedded lists that a whole list makes redundant.

    `own` holds the arguments by which each tool picks its own rows.
    """
    lists: dict[EntityDraft, list[Listing]] = {}
    for each in listings:
        keys = (slot for slot, key in own.get(each.route, {}).items() if slot.required and key.entity is each.entity)
        _set_coverage(each, needed[each.route], next(keys, None))
        if each.rows.many and each.route.reads and each.returns.covers != "one":
            lists.setdefault(each.entity, []).append(each)
    singled_out = {each.rows for each in listings if _is_one_of_many(each, needed[each.route])}
    for each in listings:
        if each.holder in singled_out and each.returns.covers == "all":
            each.returns.covers = "some"  # the tags of the latest post are not all tags
    redundant = set()
    for peers in lists.values():
        if any(each.rows.is_main and each.returns.covers == "all" and not each.returns.as_ for each in peers):
            redundant |= {each for each in peers if each.holder and not each.returns.given}  # they stay fields
        for each in peers:
            if each.holder and not each.returns.given and any(_outranks(other, each, needed) for other in peers):
                each.returns.covers, each.doubt = "some", "such rows also have a list of their own"
        _reconcile([each for each in peers if each not in redundant], needed)
    return [each for each in listings if each not in redundant]


def signed_in_user(listings: list[Listing], entities: EntityIndex) -> tuple[ToolSchema, dict[str, str]] | None:
    """Returns the tool that gives the signed-in user, and any arguments that it needs, such as `me` for an id."""
    found = []
    for each in listings:
        route, tool = each.route, each.route.tool
        if not route.reads or each.rows.many or not each.rows.is_main:
            continue
        tokens = [word for word in route.tokens if word not in lexicon.SELF and singular(word) not in _VERBS]
        rest = _without(tokens, [*each.entity.words.values(), ("user",), ("profile",)])
        is_person = each.entity is entities.person() or each.entity.noun[-1] in (*lexicon.PEOPLE, "profile")
        required, schemas = tool.required, tool.inputs
        aliases = {
            name: alias[1] for name in required if (alias := _ALIAS.search(schemas[name].get("description", "")))
        }
        if required:
            is_caller = is_person and route.at_item and len(aliases) == len(required)
        else:
            is_caller = (route.collection.own and not rest) or (is_person and bool(_OWN.search(_headline(route))))
        if is_caller:
            found.append(((not is_person, len(aliases), len(rest), len(tokens)), tool, aliases))
    return min(found, key=lambda each: each[0])[1:] if found else None


def _set_coverage(listing: Listing, needed: list[EntityDraft], key: ValueSlot | None) -> None:
    """Sets a listing's coverage. `key` is the argument by which the tool picks rows of this entity."""
    route, rows, returns = listing.route, listing.rows, listing.returns
    is_keyed = key is not None and listing.entity.has_name(route.collection.noun)
    is_picked = rows is route.items and (route.at_item or is_keyed)
    if route.at_item and rows.is_main and not rows.label and listing.entity is needed[-1]:  # a list of one
        pick = route.picks[-1]
        is_picked |= any(split_key(name)[1] == "id" for name in pick.parameters[-1:]) and not pick.is_partial
    if is_picked and key and key.is_list:  # a batch read, if it needs only the rows' own keys
        takes_ids = split_key(key.name) in (((), "id"), (route.collection.noun, "id"))
        returns.covers = "one" if route.reads and len(route.tool.required) == 1 and takes_ids else "some"
    elif not route.reads:
        returns.covers = "some" if rows.many and not is_picked and not route.creates else "one"
    elif is_picked:
        returns.covers = "one"
    elif rows.many:
        returns.covers, returns.as_ = "all", _list_name(listing, needed)
        _apply_description(listing, needed)
    elif "search" not in route.tokens:
        returns.covers, returns.as_, returns.own = "one", _list_name(listing, needed), route.collection.own or None
        returns.as_ = returns.as_ or (MINE if returns.own and needed else None)


def _outranks(listing: Listing, inner: Listing, needed: NeededKeys) -> bool:
    """Returns whether a separate list, such as a project's `history`, may have more rows than an embedded one."""
    is_subset = not lexicon.SUBSETS.isdisjoint(words(listing.returns.as_ or ""))
    is_beside = not listing.holder and bool(needed[inner.route]) and needed[listing.route] == needed[inner.route]
    are_whole = listing.returns.covers == inner.returns.covers == "all"
    return is_beside and are_whole and not (is_subset or inner.returns.as_)


def _is_one_of_many(listing: Listing, needed: list[EntityDraft]) -> bool:
    """Returns whether this row is picked by a word such as `latest`, and not by its key."""
    returns, home = listing.returns, listing.entity.home
    is_named = returns.covers == "one" and bool(returns.as_) and not returns.own
    return is_named and bool(home and home.picks) and listing.entity not in needed


def _list_name(listing: Listing, needed: list[EntityDraft]) -> str | None:
    """Returns a list's name: the words of its path or name that remain once the known entities are removed."""
    route, rows, entity = listing.route, listing.rows, listing.entity
    collection, tokens = route.collection, route.tokens
    if rows.is_main and entity.has_name(nouns(route.tool.operation)):
        return None
    if not rows.is_main and (listing.holder or not entity.has_name(rows.label)):
        tokens = list(rows.label)
    elif route.at_item:
        tokens = list(collection.noun)
    elif not route.tool.metadata.openapi:  # `acme_list_orders`
        verb = next((at for at, word in enumerate(tokens) if word in ACTION_OF), 0)
        tokens = tokens if verb == len(tokens) - 1 else tokens[verb:]
    known = [*entity.words.values(), *(noun for each in needed if each is not entity for noun in each.words.values())]
    known += [collection.noun] if listing.returns.when and collection.picks else []  # the folders among `/files`
    known += [entity.noun[-1:], *[("user",)] * collection.own]
    home = entity.home
    if home is collection and collection.picks and lexicon.SUBSETS.isdisjoint(collection.noun):
        known.append(collection.noun)
    while home and (home.picks or home is collection):
        known += [(word,) for word in home.prefix if word not in lexicon.SUBSETS]
        home = home.parent
        known += [home.noun] if home and not route.picks else []  # `/pages/incidents` spans all pages
    known += [entity.noun[:-1]] if entity.noun[-1] in ("item", "entry") else []  # the lines of an invoice
    rest = _without(tokens, known)
    if not rest and not rows.is_main and not listing.holder:  # one of several lists, which may be there for reference
        rest = _without(route.tokens, known)
    is_bare = not route.tool.required and len(route.tool.inputs) < 2
    rest += [word for word in _without(route.condition, known) if word in lexicon.SUBSETS or is_bare]
    ignored = lexicon.SELF | _VERBS | (lexicon.NEUTRAL - lexicon.SUBSETS) | {"service", "info", "details"}
    ignored |= {"items", "children", "contents"} if listing.returns.when else set()
    rest = [word for word in rest if word not in ignored]
    if not rest and route.picks and needed[-1:] == [entity] and rows.many and rows.is_main:
        rest = [word for word in tokens if word not in ignored]  # the folders of a folder
    return "_".join(rest) or None


def _without(tokens: list[str], known: list[Noun]) -> list[str]:
    """Returns the words that remain once the known nouns are removed."""
    names, rest, at = {"".join(noun) for noun in known}, [], 0
    while at < len(tokens):
        end = next((end for end in range(len(tokens), at, -1) if "".join(map(singular, tokens[at:end])) in names), None)
        rest += [] if end else [tokens[at]]
        at = end or at + 1
    return rest


def _headline(route: Endpoint) -> str:
    return first_sentence(route.tool.summary or route.tool.description).lower()


def _apply_description(listing: Listing, needed: list[EntityDraft]) -> None:
    """Narrows a list's coverage, and sets its name and order, from its tool's description."""
    route, returns, tool = listing.route, listing.returns, listing.route.tool
    parameters, required = tool.inputs, tool.required
    returns.own = route.collection.own or None
    if holder := listing.holder:
        connection = (tool.metadata.graphql or {}).get("connections", {}).get((returns.given or {}).get("connection"))
        if filters := (connection or {}).get("default_filters"):
            returns.covers, listing.doubt = "some", f"the default of `{filters[0]}` may hide rows"
        elif parameters and not (needed or returns.own or required):
            returns.covers = "some"  # its optional arguments pick the row that holds the list
        elif not returns.given and (_may_be_shortened(listing.rows, holder) or _subset_word(_headline(route), listing)):
            returns.covers, listing.doubt = "some", "a list inside a row may be shortened"
        return
    rest = plain(tool.description.removeprefix(tool.summary), 400).lower()
    openings = (_headline(route), first_sentence(rest))
    is_search = "search" in route.tokens or openings[0].startswith("search")
    if _takes_text(required) or (is_search and _takes_text(parameters)):
        returns.covers = "matches"
    if not any(each.noun[-1] in lexicon.PEOPLE for each in needed):
        returns.own = returns.own or any(_OWN.search(each) and not _VISIBLE.search(each) for each in openings) or None
    is_paged = any(not {"page", "cursor", "offset", "skip"}.isdisjoint(nouns(name)) for name in parameters)
    # With pages to follow, "the most recent" in a description only tells which come first.
    described = openings[1].replace("most recent", "") if is_paged else openings[1]
    returns.as_ = returns.as_ or _subset_word(openings[0], listing) or _subset_word(described, listing)
    returns.order = _order(f"{openings[0]} {rest}", listing)
    returns.as_ = returns.as_ or (ROOTS if _lists_roots(f"{openings[0]} {rest}", listing) else None)
    if is_search and returns.covers == "all" and (criterion := _required_criterion(tool)):
        returns.covers, listing.doubt = "some", f"it searches by `{criterion}`"
    cut = _CUT.search(" ".join(openings)) or _ONLY_SOME.search(f"{openings[0]} {rest}")
    left_out = _LEFT_OUT.search(rest)
    if left_out and listing.entity.has_name(nouns(left_out[2])) and left_out[1] not in str(parameters).lower():
        cut = cut or left_out  # no parameter brings them back
    if cut and returns.covers == "all" and not returns.as_ and not (is_paged and "first" in cut[0]):
        returns.covers, listing.doubt = "some", f'its description says "{cut[0]}"'


def _lists_roots(prose: str, listing: Listing) -> bool:
    """Returns whether a tree's list holds only the roots: its rows nest their children, or the prose says so."""
    entity, rows = listing.entity, listing.rows
    _, children = rows.members.get("child") or rows.members.get("sub" + "".join(entity.noun), ("", {}))
    is_nested = bool(rows.title) and children.get("items", {}).get("title") == rows.title
    is_described = any(name.startswith("parent") for name in rows.shape) and bool(_ROOTS.search(prose))
    return listing.route.collection is entity.home and (is_nested or is_described)


def _required_criterion(tool: ToolSchema) -> str | None:
    """Returns a parameter that a search needs and no find gives: an optional position, or a required free-form map."""
    for name, schema in tool.inputs.items():
        is_map = schema.get("additionalProperties") and "properties" not in schema
        if is_map if name in tool.required else name.lower() in ("lat", "latitude"):
            return str(name)
    return None


def _takes_text(parameters: Iterable[str]) -> bool:
    return any(canonical(name) in lexicon.SEARCH_TEXT for name in parameters)


def _order(prose: str, listing: Listing) -> str | None:
    returns, parameters = listing.returns, listing.route.tool.inputs
    if not lexicon.RANKED.isdisjoint(nouns(returns.as_ or "")) or (returns.covers == "matches" and "relevan" in prose):
        return "rank"
    if "updat" in prose or any("default" in each for name, each in parameters.items() if "sort" in name.lower()):
        return None
    return "-created" if _NEWEST_FIRST.search(prose) else "created" if _OLDEST_FIRST.search(prose) else None


def _may_be_shortened(rows: RowSet, holder: RowSet) -> bool:
    """Returns whether a sibling count, an envelope or the description shows that an embedded list is partial."""
    stem = "".join(rows.label)
    counts = {stem + "count", "number" + stem, "total" + stem, stem + "total", "hasmore" + stem, stem + "truncated"}
    name = rows.at.removeprefix(holder.at).strip(".[]")
    schema = holder.schema["properties"].get(name) or holder.members.get(stem, ("", {}))[1]
    tokens = {*nouns(schema.get("description", "")), *rows.label}
    is_page = "items" not in schema
    return bool(counts & holder.shape or tokens & lexicon.SHORTENED or is_page)


def _subset_word(sentence: str, listing: Listing) -> str | None:
    """Returns the word that narrows the list in "List recent files", unless it only states a parameter's default."""
    tokens, entity = words(sentence), listing.entity
    heads = {noun[-1] for noun in entity.words.values()}
    at = next((at for at, word in enumerate(tokens) if singular(word) in heads), 0)
    following = tokens[at + 1 : at + 3]
    around = tokens[max(0, at - 4) : at] + tokens[at + 1 : at + 5] * (following[:1] in (["that"], ["which"]))
    is_subject = at < 3 and following != ["that", "are"] and not _COPULAS.isdisjoint(following)
    if is_subject or not {"and", "or", "including"}.isdisjoint(around):  # "Draft invoices are free" lists nothing
        return None
    names = (*entity.words.values(), *(nouns(each.title) for each in entity.samples))
    lifted = {word for noun in names for word in noun}
    lifted |= {"assigned"} if listing.route.picks else set()  # to the parent
    for name, schema in listing.route.tool.inputs.items():
        lifted |= {str(schema.get("default")).lower(), *(words(name) if schema.get("type") == "boolean" else ())}
    if entity.shape.isdisjoint(("status", "state", "visibility", *lexicon.SUBSETS.intersection(around))):
        # Its rows have no state, so "active" or "open" leaves none out.
        lifted |= lexicon.USUAL_STATES if entity.home is listing.route.collection else {"open", "pending"}
    return next((word.removesuffix("ly") for word in around if word in lexicon.SUBSETS - lifted), None)


def _reconcile(lists: list[Listing], needed: NeededKeys) -> None:
    """Sets the coverage and names that depend on an entity's other lists."""

    def plain_lists() -> list[Listing]:
        return [each for each in lists if each.returns.covers == "all" and not (each.returns.as_ or each.returns.own)]

    unnamed = [each for each in lists if each.returns.covers != "some" and not (each.returns.as_ or each.returns.own)]
    for each in filter(_is_for_admins, unnamed):  # most callers are refused there, so another list serves first
        public = [other.route for other in unnamed if not _is_for_admins(other)]
        if any(needed[other] == needed[each.route] or other.collection is each.entity.home for other in public):
            each.returns.as_ = "admin"
    for each in lists:
        route, returns = each.route, each.returns
        others = [other for other in plain_lists() if other is not each]
        is_alone = each.rows.is_main and all(needed[other.route] != needed[route] for other in others)
        is_narrow = returns.given or returns.when or _takes_text(route.tool.required)
        if returns.covers == "matches" and is_alone and not is_narrow:
            returns.covers = "all"  # a search that needs no text lists everything
        elif returns.covers == "all" and others and not route.picks and _needs_a_filter(route):
            returns.covers, each.doubt = "some", "it needs one of its optional filters"
    has_plain = any(not any(pick.collection.own for pick in each.route.picks) for each in plain_lists())
    is_for_all = any(not any(one.noun[-1] in lexicon.PEOPLE for one in needed[each.route]) for each in plain_lists())
    for each in lists:
        is_named = each.returns.as_ not in (None, "admin")
        # With `/user/keys/{id}`, the caller's list stays the plain one even if other users' keys can be listed.
        is_home = each.entity.home is each.route.collection and each.route.collection.own and not is_for_all
        if each.returns.own and not each.returns.as_ and has_plain and not (is_home and each.route.collection.picks):
            each.returns.as_ = MINE
        elif each.returns.covers == "all" and is_named and not (has_plain or needed[each.route]):
            each.doubt = f"it is named for the {str(each.returns.as_).replace('_', ' ')} ones"


def _is_for_admins(listing: Listing) -> bool:
    route = listing.route
    prefixes = [*route.collection.prefix, *(word for pick in route.picks for word in pick.collection.prefix)]
    return not lexicon.PRIVILEGED.isdisjoint(prefixes) or bool(_ADMINS_ONLY.search(route.tool.description[:400]))


def _needs_a_filter(route: Endpoint) -> bool:
    """Returns whether a list needs an optional argument: its prose says so, or it is a "get" that takes many ids."""
    inputs, ids = route.tool.inputs, (((), "id"), (route.collection.noun, "id"))
    texts = (route.tool.description, *(each.get("description", "") for each in inputs.values()))
    takes_ids = any("items" in schema and split_key(name) in ids for name, schema in inputs.items())
    is_batch = takes_ids and not lexicon.READING.isdisjoint(route.tokens) and lexicon.LISTING.isdisjoint(route.tokens)
    return is_batch or (not route.tool.required and any(_MUST.search(text) for text in texts))
