"""What a verb does, in a tool's name or in a prompt."""

from toolpath_ingest.text.words import singular

_VERBS = {
    "search": "search find lookup query discover autocomplete locate",
    "list": "list enumerate browse",
    "get": "get fetch read retrieve show describe view return obtain inspect check count download display tell "
    "give provide see look",
    "compute": "calculate compute convert estimate analyze analyse validate translate compare predict summarize "
    "parse geocode determine identify detect recommend",
    "create": "create add make insert register upload post submit book schedule invite send publish write "
    "place generate save append import fork clone issue store record log comment draft compose request",
    "update": "update edit modify change set rename replace patch put move assign close reopen mark enable "
    "disable lock unlock merge approve reject activate deactivate suspend archive unarchive restore reset "
    "transfer upsert attach pin star follow subscribe scale resize toggle turn adjust confirm finalize grant "
    "fix correct protect bind link tag label mute resolve accept decline complete",
    "delete": "delete remove destroy cancel revoke drop erase purge clear kick unassign detach unpin unstar "
    "unfollow unsubscribe terminate discard wipe uninstall void leave logout kill",
    "execute": "run execute start stop restart trigger invoke deploy refund pay charge capture retry rerun "
    "pause resume install share join play buy order reserve notify email reply push commit sync apply "
    "ask remind react vote",
}
ACTION_OF = {verb: action for action, verbs in _VERBS.items() for verb in verbs.split()}
READ_ACTIONS = ("search", "list", "get", "compute")
# These name a thing more often than an action, unless they come first.
NOUN_LIKE = frozenset(
    "issue order post book schedule star pin archive transfer run refund charge commit email reply share play "
    "list view count check query place fork set lock merge patch change import scale grant mark return display "
    "estimate download upload invite leave start stop trigger push sync pay capture turn register look show "
    "update install deploy follow reserve drop clear close void store record log "
    "comment draft request link tag label vote complete fix".split()
)


def leading_verb(sentence: list[str]) -> str | None:
    """Returns the verb that a summary starts with, as in `Lists the...` or `This endpoint returns...`."""
    skipped = ("this", "endpoint", "method", "tool", "function", "api", "use", "to", "will", "partially", "bulk")
    first = next((word for word in sentence[:5] if word not in skipped), "")
    return next((form for form in (first, singular(first)) if form in ACTION_OF), None)
