"""How much of its entity each list covers, and which tool returns the signed-in user."""

import re
from collections.abc import Iterable

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.arguments import Arguments, Taken
from toolpath_ingest.inference.entities import EntityDraft, EntityIndex
from toolpath_ingest.inference.listings import Listing
from toolpath_ingest.inference.names import Noun, split_key
from toolpath_ingest.inference.places import ValueSlot
from toolpath_ingest.inference.routes import Endpoint
from toolpath_ingest.inference.rows import Rows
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


def covered(listings: list[Listing], taken: Taken, own: Arguments) -> list[Listing]:
    """These listings with their coverage, less the needless ones.

    `own` has the arguments that pick its own rows.
    """
    lists: dict[EntityDraft, list[Listing]] = {}
    for each in listings:
        keys = (slot for slot, key in own.get(each.route, {}).items() if slot.required and key.entity is each.entity)
        _cover(each, taken[each.route], next(keys, None))
        if each.rows.many and each.route.reads and each.returns.covers != "one":
            lists.setdefault(each.entity, []).append(each)
    singled_out = {each.rows for each in listings if _is_one_of_many(each, taken[each.route])}
    for each in listings:
        if each.holder in singled_out and each.returns.covers == "all":
            each.returns.covers = "some"  # the tags of the latest post are not all tags
    needless = set()
    for rivals in lists.values():
        if any(each.rows.is_main and each.returns.covers == "all" and not each.returns.as_ for each in rivals):
            needless |= {each for each in rivals if each.holder and not each.returns.given}  # they stay fields
        for each in rivals:
            if each.holder and not each.returns.given and any(_rivals(other, each, taken) for other in rivals):
                each.returns.covers, each.doubt = "some", "such rows also have a list of their own"
        _compare([each for each in rivals if each not in needless], taken)
    return [each for each in listings if each not in needless]


def signed_in_user(listings: list[Listing], entities: EntityIndex) -> tuple[ToolSchema, dict[str, str]] | None:
    """The tool that returns the caller, with any argument that makes it do so, as `/users/{id}` may take `me`."""
    found = []
    for each in listings:
        route, tool = each.route, each.route.tool
        if not route.reads or each.rows.many or not each.rows.is_main:
            continue
        said = [word for word in route.said if word not in lexicon.SELF and singular(word) not in _VERBS]
        rest = _without(said, [*each.entity.words.values(), ("user",), ("profile",)])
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
            found.append(((not is_person, len(aliases), len(rest), len(said)), tool, aliases))
    return min(found, key=lambda each: each[0])[1:] if found else None


def _cover(listing: Listing, taken: list[EntityDraft], key: ValueSlot | None) -> None:
    """Sets a listing's coverage. `key` is the argument by which the tool picks rows of this very entity."""
    route, rows, returns = listing.route, listing.rows, listing.returns
    is_keyed = key is not None and listing.entity.is_called(route.collection.noun)
    is_picked = rows is route.items and (route.at_item or is_keyed)
    if route.at_item and rows.is_main and not rows.label and listing.entity is taken[-1] and route.picks[-1].parameters:
        is_picked = is_picked or split_key(route.picks[-1].parameters[-1])[1] == "id"  # a list of one
    if is_picked and key and key.is_list:  # a batch read, if it needs no more than the rows' own keys
        is_batch = route.reads and len(route.tool.required) == 1 and split_key(key.name)[1] == "id"
        returns.covers = "one" if is_batch and split_key(key.name)[0] in ((), route.collection.noun) else "some"
    elif not route.reads:
        returns.covers = "some" if rows.many and not is_picked and not route.creates else "one"
    elif is_picked:
        returns.covers = "one"
    elif rows.many:
        returns.covers, returns.as_ = "all", _list_name(listing, taken)
        _read_description(listing, taken)
    elif "search" not in route.said:
        returns.covers, returns.as_, returns.own = "one", _list_name(listing, taken), route.collection.own or None
        returns.as_ = returns.as_ or (MINE if returns.own and taken else None)


def _rivals(listing: Listing, inner: Listing, taken: Taken) -> bool:
    """Whether a list such as a project's `history` may have more than the list inside that project's row."""
    is_subset = not lexicon.SUBSETS.isdisjoint(words(listing.returns.as_ or ""))
    is_beside = not listing.holder and bool(taken[inner.route]) and taken[listing.route] == taken[inner.route]
    are_whole = listing.returns.covers == inner.returns.covers == "all"
    return is_beside and are_whole and not (is_subset or inner.returns.as_)


def _is_one_of_many(listing: Listing, taken: list[EntityDraft]) -> bool:
    """Whether a word such as `latest`, and no key, picks this row."""
    returns, home = listing.returns, listing.entity.home
    is_named = returns.covers == "one" and bool(returns.as_) and not returns.own
    return is_named and bool(home and home.picks) and listing.entity not in taken


def _list_name(listing: Listing, taken: list[EntityDraft]) -> str | None:
    """The words of a tool's path or name that say more than which entity it lists."""
    route, rows, entity = listing.route, listing.rows, listing.entity
    collection, said = route.collection, route.said
    if rows.is_main and entity.is_called(nouns(route.tool.operation)):
        return None
    if not rows.is_main and (listing.holder or not entity.is_called(rows.label)):
        said = list(rows.label)
    elif route.at_item:
        said = list(collection.noun)
    elif not route.tool.metadata.openapi:  # `acme_list_orders`
        verb = next((at for at, word in enumerate(said) if word in ACTION_OF), 0)
        said = said if verb == len(said) - 1 else said[verb:]
    known = [*entity.words.values(), *(noun for each in taken if each is not entity for noun in each.words.values())]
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
    rest = _without(said, known)
    if not rest and not rows.is_main and not listing.holder:  # one of several lists, which may be there for reference
        rest = _without(route.said, known)
    is_bare = not route.tool.required and len(route.tool.inputs) < 2
    rest += [word for word in _without(route.condition, known) if word in lexicon.SUBSETS or is_bare]
    silent = lexicon.SELF | _VERBS | (lexicon.NEUTRAL - lexicon.SUBSETS) | {"service", "info", "details"}
    silent |= {"items", "children", "contents"} if listing.returns.when else set()
    rest = [word for word in rest if word not in silent]
    if not rest and route.picks and taken[-1:] == [entity] and rows.many and rows.is_main:
        rest = [word for word in said if word not in silent]  # the folders of a folder
    return "_".join(rest) or None


def _without(said: list[str], known: list[Noun]) -> list[str]:
    """The words that are left when each of the known nouns is taken out."""
    names, rest, at = {"".join(noun) for noun in known}, [], 0
    while at < len(said):
        end = next((end for end in range(len(said), at, -1) if "".join(map(singular, said[at:end])) in names), None)
        rest += [] if end else [said[at]]
        at = end or at + 1
    return rest


def _headline(route: Endpoint) -> str:
    return first_sentence(route.tool.summary or route.tool.description).lower()


def _read_description(listing: Listing, taken: list[EntityDraft]) -> None:
    """Narrow a list's coverage by what its tool says of it."""
    route, returns, tool = listing.route, listing.returns, listing.route.tool
    parameters, required = tool.inputs, tool.required
    returns.own = route.collection.own or None
    if holder := listing.holder:
        if parameters and not (taken or returns.own or required):
            returns.covers = "some"  # of whichever row its optional arguments pick
        elif not returns.given and (_may_be_shortened(listing.rows, holder) or _subset(_headline(route), listing)):
            returns.covers, listing.doubt = "some", "a list inside a row may be shortened"
        return
    rest = plain(tool.description.removeprefix(tool.summary), 400).lower()
    openings = (_headline(route), first_sentence(rest))
    is_search = "search" in route.said or openings[0].startswith("search")
    if _takes_text(required) or (is_search and _takes_text(parameters)):
        returns.covers = "matches"
    if not any(each.noun[-1] in lexicon.PEOPLE for each in taken):
        returns.own = returns.own or any(_OWN.search(each) and not _VISIBLE.search(each) for each in openings) or None
    is_paged = any(not {"page", "cursor", "offset", "skip"}.isdisjoint(nouns(name)) for name in parameters)
    # With pages to follow, "the most recent" in a description only tells which come first.
    described = openings[1].replace("most recent", "") if is_paged else openings[1]
    returns.as_ = returns.as_ or _subset(openings[0], listing) or _subset(described, listing)
    returns.order = _order(f"{openings[0]} {rest}", listing)
    returns.as_ = returns.as_ or (ROOTS if _lists_roots(f"{openings[0]} {rest}", listing) else None)
    if is_search and returns.covers == "all" and (criterion := _criterion(tool)):
        returns.covers, listing.doubt = "some", f"it searches by `{criterion}`"
    cut = _CUT.search(" ".join(openings)) or _ONLY_SOME.search(f"{openings[0]} {rest}")
    left_out = _LEFT_OUT.search(rest)
    if left_out and listing.entity.is_called(nouns(left_out[2])) and left_out[1] not in str(parameters).lower():
        cut = cut or left_out  # no parameter brings them back
    if cut and returns.covers == "all" and not returns.as_ and not (is_paged and "first" in cut[0]):
        returns.covers, listing.doubt = "some", f'its description says "{cut[0]}"'


def _lists_roots(prose: str, listing: Listing) -> bool:
    """Whether the list of a tree holds only the roots: each row nests its children, or the prose says so."""
    entity, rows = listing.entity, listing.rows
    _, children = rows.members.get("child") or rows.members.get("sub" + "".join(entity.noun), ("", {}))
    is_nested = bool(rows.title) and children.get("items", {}).get("title") == rows.title
    is_said = any(name.startswith("parent") for name in rows.shape) and bool(_ROOTS.search(prose))
    return listing.route.collection is entity.home and (is_nested or is_said)


def _criterion(tool: ToolSchema) -> str | None:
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


def _may_be_shortened(rows: Rows, holder: Rows) -> bool:
    """Whether a count beside it, an envelope or its description shows that a list inside a row is a preview."""
    stem = "".join(rows.label)
    counts = {stem + "count", "number" + stem, "total" + stem, stem + "total", "hasmore" + stem, stem + "truncated"}
    _, schema = holder.members.get(stem, ("", {}))
    said = {*nouns(schema.get("description", "")), *rows.label}
    is_page = "items" not in schema
    return bool(counts & holder.shape or said & lexicon.SHORTENED or is_page)


def _subset(sentence: str, listing: Listing) -> str | None:
    """The word in "List recent files" that narrows the list, unless it only tells a parameter's default."""
    said, entity = words(sentence), listing.entity
    heads = {noun[-1] for noun in entity.words.values()}
    at = next((at for at, word in enumerate(said) if singular(word) in heads), 0)
    has_clause = said[at + 1 : at + 2] in (["that"], ["which"])
    around = said[max(0, at - 4) : at] + said[at + 1 : at + 5] * has_clause
    is_subject = said[at + 1 : at + 3] != ["that", "are"] and not _COPULAS.isdisjoint(said[at + 1 : at + 3]) and at < 3
    if is_subject or not {"and", "or", "including"}.isdisjoint(around):  # "Draft invoices are free" lists nothing
        return None
    names = (*entity.words.values(), *(nouns(each.title) for each in entity.samples))
    lifted = {word for noun in names for word in noun}
    lifted |= {"assigned"} if listing.route.picks else set()  # to the parent
    for name, schema in listing.route.tool.inputs.items():
        lifted |= {str(schema.get("default")).lower(), *(words(name) if schema.get("type") == "boolean" else ())}
    if entity.shape.isdisjoint(("status", "state", "visibility", *lexicon.SUBSETS.intersection(around))):
        is_home = entity.home is listing.route.collection
        lifted |= lexicon.USUAL_STATES if is_home else {"open", "pending"}  # its rows know no other
    return next((word.removesuffix("ly") for word in around if word in lexicon.SUBSETS - lifted), None)


def _compare(lists: list[Listing], taken: Taken) -> None:
    """Settle what depends on an entity's other lists."""

    def plain_lists() -> list[Listing]:
        return [each for each in lists if each.returns.covers == "all" and not (each.returns.as_ or each.returns.own)]

    unnamed = [each for each in lists if each.returns.covers != "some" and not (each.returns.as_ or each.returns.own)]
    for each in filter(_is_for_admins, unnamed):  # most callers are refused there, so another list serves first
        if any(taken[other.route] == taken[each.route] and not _is_for_admins(other) for other in unnamed):
            each.returns.as_ = "admin"
    for each in lists:
        route, returns = each.route, each.returns
        others = [other for other in plain_lists() if other is not each]
        is_alone = each.rows.is_main and all(taken[other.route] != taken[route] for other in others)
        is_narrow = returns.given or returns.when or _takes_text(route.tool.required)
        if returns.covers == "matches" and is_alone and not is_narrow:
            returns.covers = "all"  # a search that needs no text lists everything
        elif returns.covers == "all" and others and not taken[route] and _needs_a_filter(route.tool):
            returns.covers, each.doubt = "some", "it needs one of its optional filters"
    has_plain = any(not any(pick.collection.own for pick in each.route.picks) for each in plain_lists())
    is_for_all = any(not any(one.noun[-1] in lexicon.PEOPLE for one in taken[each.route]) for each in plain_lists())
    for each in lists:
        # Beside `/user/keys/{id}`, other people's lists of keys make the caller's no less the plain one.
        is_home = each.entity.home is each.route.collection and each.route.collection.own and not is_for_all
        if each.returns.own and not each.returns.as_ and has_plain and not (is_home and each.route.collection.picks):
            each.returns.as_ = MINE
        elif each.returns.covers == "all" and not (
            each.returns.as_ in (None, "admin") or has_plain or taken[each.route]
        ):
            each.doubt = f"it is named for the {str(each.returns.as_).replace('_', ' ')} ones"


def _is_for_admins(listing: Listing) -> bool:
    route = listing.route
    prefixes = [*route.collection.prefix, *(word for pick in route.picks for word in pick.collection.prefix)]
    return not lexicon.PRIVILEGED.isdisjoint(prefixes) or bool(_ADMINS_ONLY.search(route.tool.description[:400]))


def _needs_a_filter(tool: ToolSchema) -> bool:
    texts = (tool.description, *(each.get("description", "") for each in tool.inputs.values()))
    return not tool.required and any(_MUST.search(text) for text in texts)
