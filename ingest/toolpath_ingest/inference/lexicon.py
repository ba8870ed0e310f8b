"""The English words that inference knows. Each is singular and unabbreviated, as `text.words.nouns` gives it."""

from toolpath_ingest.text.secrets import SECRET_WORDS


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Keys
ID_WORDS = ("id", "uuid", "sid", "gid", "guid", "uid", "identifier", "pk")
HANDLE_WORDS = ("login", "username", "slug", "handle", "name")
# The field names of each kind of key, best first.
SPELLINGS: dict[str, tuple[str, ...]] = {
    "id": ID_WORDS,
    "username": ("username", "login", "handle", "name"),
    "name": ("name", "login", "username", "slug"),
    "slug": ("slug", "name"),
    "number": ("number", "no", "nr", "index", "iid"),
    "sha": ("sha", "hash"),
    "ref": ("ref", "reference"),
    **{word: (word,) for word in ("key", "code", "uri", "urn", "arn", "token")},
}
KEY_WORDS = {
    **{word: kind for kind, spellings in SPELLINGS.items() for word in spellings},
    **{word: word for word in SPELLINGS},
    **dict.fromkeys(("login", "handle"), "username"),
}
NATURAL_KEYS = _set("sku isbn ean upc gtin vin iban imei barcode serial symbol email")
# `request_id` and `external_user_id` refer to none of the API's entities.
NOT_ENTITIES = _set(
    "request correlation trace idempotency mutation client unique tracking tax national type display reference global"
)
FOREIGN = _set("external ext remote foreign third legacy your own temporary temp local federated social")
# These only look like `userid`. Words with a vowel before the ending, such as `paid`, need no list.
NOT_IDS = _set(
    """hybrid pyramid valid invalid solid rapid vivid humid lucid orchid candid lipid rigid madrid outbid forbid
    plasmid covid david datagrid subgrid offgrid microgrid"""
)
PLAIN_VALUES = _set("date timestamp year month day format latitude longitude lat lon lng query term ext extension")

# Results
GENERIC = _set(
    """id name title description status type kind state date time text message query q url link value result
    data content body code key number count total amount size format path item success error output input
    label tag note comment source target category summary information detail mode method action option"""
)
ENVELOPES = _set(
    """data result item value embedded record content object entry element row hit node edge payload response
    match body resource list collection d"""
)
# These hold a row's own attributes, as in `metadata.name` and `attributes.title`.
WRAPPERS = ("attributes", "metadata", "fields", "properties", "profile", "spec", "relationships", "body")
FIELD_HOLDERS = ("attributes", "fields", "properties", "relationships", "data", "body")  # filters' names omit these
BOOKKEEPING = _set(
    """meta metadata link pagination paging page error warning included raw cursor count total size limit offset
    next previous prev more token ok success status message code kind object url uri href self version etag type
    took start last first schema context facet aggregation"""
)
# What a schema's name adds to its entity's, as in `SimplifiedAlbumObject`.
DECORATION = _set(
    """dto response result simplified simple minimal full short compact summary detail base object model schema
    resource entity nullable public private bean data out output read representation information extended get
    create created search paginated wrapper obj objs def json my ref brief lite mini basic partial slim nested
    expanded serializer resp"""
)

PACKAGES = _set("main api domain type entity model")  # as in `models.User`

# Paths and the names of operations
PATH_NOISE = _set("api rest json xml rpc")
LISTING = _set("list all iter paginate paginated paged browse enumerate index json")
SEARCHING = _set("search query filter find lookup")
READING = _set("get show detail information retrieve fetch read describe view inspect")
MAKING = _set("create new add insert register")
SELF = _set("me my mine myself self current viewer whoami authenticated")
PREPOSITIONS = _set("by for from with in of to on under")
PRIVILEGED = _set("admin administration internal")
NEUTRAL = _set("admin administration management manage core public internal service")
VIEWS = _set("report metric statistic analytic usage watch preview")  # `/reports/users` is about users
# A list with one of these words holds only some rows. RANKED words also give its order.
RANKED = _set("top popular trending best bestseller bestselling hot featured recommended suggested similar")
SUBSETS = RANKED | _set(
    """recent recently latest newest last upcoming past active inactive open closed archived deleted removed trash
    trashed pending starred favorite favourite pinned unread overdue expired failed running draft published public
    private shared completed unpaid unassigned assigned blocked suspended flagged watched followed due today
    random sample unresolved outstanding online enabled disabled approved rejected cancelled canceled"""
)
USUAL_STATES = _set("active pending open public outstanding enabled assigned")
SHORTENED = _set("preview recent latest first last top truncated sample few most newest")
SEARCH_TEXT = _set("q query text term keyword search searchterm searchtext searchquery querystring phrase")
QUERY_WORDS = _set("q query search keyword term text name title")

# Entities that partition a whole API. If a call names none, the server may use a default one.
TENANTS = _set(
    """project workspace tenant organization namespace team space environment realm site cluster region
    branch"""
)
# Flags that ask for whole rows, and for shortened ones.
FULL = _set("hydrate hydrated full verbose detailed detail extended expand expanded")
BRIEF = _set("brief compact minimal summary lite")
SECRETS = SECRET_WORDS | {"key"}

# Relations
ORIGINS, DESTINATIONS = _set("origin source from"), _set("destination target to new")
ROLES = ORIGINS | DESTINATIONS | _set("parent child old base head start end default")
RELATIONS = ROLES | _set(
    """primary secondary main current previous prev next last latest first original root home away preferred
    other input output include exclude without not add remove filter only"""
)
PARTICIPLES = _set("assigned created updated linked related associated attached selected referenced merged owning")
OF_THINGS = _set("replaced blocked superseded related linked attached applied sorted grouped reversed")  # before `by`
PEOPLE = ("user", "person", "employee", "member", "agent", "staff", "teammate", "rep", "technician", "worker")
PERSON_ROLES = _set(
    """owner assignee author creator reporter manager follower watcher reviewer approver requester collaborator
    host lead member organizer supervisor cast crew"""
)
# Wrapper members of an argument, and operators such as the `in` of `id.in`.
ARGUMENT_WRAPPERS = _set("data body payload filter input where attribute param parameter request query relationship")
MATCHING = _set("any in eq is equal all anyof oneof include notany notin nin ne neq not notequal noneof exclude")
NEGATIONS = _set("not nin ne neq none without exclude excluded except")
COMPARING = _set("lt lte gt gte like notlike contain prefix startwith")

# Parameters of lists
STATES = _set("state status visibility lifecycle stage")
KINDS = _set("type kind scope filter category folder show")
HIDDEN = _set(
    """archived deleted closed disabled expired removed trashed completed resolved cancelled canceled suspended
    deactivated inactive active hidden draft private trash spam done past unlisted pending bot all"""
)
NARROWING = _set("exclude hide skip omit ignore only mine owned membership")  # flags that leave rows out when set
CUTTING = _set("exclude delimiter lookback")  # any value leaves rows out
SETTINGS = _set("language locale currency format version timezone unit size count order page")  # how rows are shown

# Verbs, in addition to those of `text.verbs`. PLAIN_WRITES are rarely nouns, and the other WRITES often are.
PLAIN_WRITES = _set(
    """abort acknowledge acquire allocate consume deallocate decommission decrement deregister dequeue disconnect
    dismiss enqueue escalate evict expire expunge flush halt increment initialize initiate invalidate logoff
    migrate overwrite poweroff promote prune reboot rebuild redeem refresh regenerate reindex reload renew resend revert
    rotate shutdown signout snooze truncate unban unblock unlink unmount unpublish unregister unset withdraw"""
)
WRITES = PLAIN_WRITES | _set(
    """ack ban block bump checkin checkout claim click copy download duplicate flag init login mount pop provision
    rebase receive rollback stash switch"""
)
LOOKING = _set(
    """access aggregate audit autocomplete call contain decode evaluate examine explain explore export extract filter
    gather include indicate iterate load measure monitor open output paginate perform ping poll preview
    print pull redirect render report represent request resolve review scan select serve stream suggest test trace
    track use verify watch download collect"""
)
LOOKUPS = _set("search filter query find lookup list count paginate history aggregate autocomplete suggest")
GETTERS = _set("get retrieve fetch read describe show display")
CALCULATIONS = _set("analyze analyse compare compute estimate evaluate geocode parse preview render")
# As the last word of a path, these are commands far more often than things.
COMMANDS = _set("clear close deploy drop install leave lock login merge start stop sync trigger void")
PERFORMING = _set("run execute post request")  # "Run a search" does no more than its object says
HARMLESS_OPENINGS = PERFORMING | _set("generate make enable")  # "Enables users to find their bags"
HARMLESS = _set("accept apply enable execute generate make run")  # in a description, they say how a result comes about
CONVERTED = _set("currency unit time timezone date temperature distance amount value text content string")
FILLER = _set("detail information id api all data current my new")

# Descriptions
DETERMINERS = _set("a an the all this that these those it them its their your every each any")
PADDING = _set(
    """a an the this each one more existing specific specified given particular single unique globally internal
    numeric numerical valid string integer array list optional required comma separated"""
)
SYSTEMS = _set("service system api platform provider")

# Fields, as `text.words.canonical` gives their names
NAMES = ("name", "displayname", "fullname")
HEADINGS = ("title", "subject")
CONTACTS = ("login", "username", "nickname", "nick", "email", "emailaddress")
SIGN_IN = _set("password secret host hostname port")
LESSER_NAMES = "summary topic label headline heading display friendlyname filename hostname slug".split()
NAME_PARTS = (("firstname", "lastname"), ("givenname", "familyname"), ("givenname", "surname"))
CREATED = _set("created create creation inserted added")
UPDATED = _set("updated update modified modification changed edited")
TIME_WORDS = _set("at on date time timestamp datetime utc ts")
# Scales whose order is certain, from lowest to highest.
SCALES = (
    "none lowest low normal medium moderate high highest urgent".split(),
    "none lowest low normal medium moderate high highest critical".split(),
    "trivial minor major critical blocker".split(),
    "trace debug info notice warn warning error critical fatal".split(),
    "xs small medium large xl xxl".split(),
)
