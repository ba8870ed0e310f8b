"""How tools are ranked for a request. docs/architecture.md gives the model.

`python -m benchmarks fit` prints the first three. The others were chosen by `retrieval` and `wordings`.
"""

from toolpath_ingest.model import KEY_CONFIDENCE

# What one unit of each signal adds to a tool's log-odds against its rivals. `fragments/signals.cypher` computes them.
# The first weight holds among HTTP operations. The second holds among functions and MCP tools, whose names and
# schemas say less. Where the candidates are of both kinds, the weight lies between the two. The query
# takes the first four by their place.
SIGNALS: dict[str, tuple[float, float]] = {
    "vector": (10.1, 17.36),  # the closeness of the request to its summary: 0 for unrelated texts, 1 for equal ones
    "keywords": (5.43, 0),  # BM25 over its own words and those around it
    "many_keywords": (0, 4.91),  # the same, damped where it is low: one shared word is often chance
    "source_named": (6.82, 6.3),  # the request names its source
    "subject": (2.01, 1.75),  # the share of its path's or name's nouns that the request has
    "unasked": (-0.98, -0.5),  # the log of how many words of its title the request lacks, to hold back narrow twins
    "wrong_effect": (-2.61, -0.64),  # it writes and the request reads, or the reverse
    "same_action": (0.75, 0),  # it has the request's kind of action, or its verb
    "unasked_delete": (-3.0, -3.0),  # it deletes, and the request has no such verb. Not fitted: an error costs more
    "unasked_variant": (-9.0, -9.0),  # it is the bulk or dry-run twin of another tool. Not fitted
    "lists": (1.1, 0),  # people ask for lists more often than for one thing by its id
    "takes_given": (1.85, 0),  # it takes the key of a thing that the request gives: the project in "tasks of a project"
    "size": (0.21, 0),  # the log of its definition's length, since an API's central operations have the most inputs
    "deprecated": (-1.33, 0),
}
# The log-odds that any tool fits, from the likeliest one's signals. `http` is the share of HTTP operations.
FIT_SIGNALS = {"vector": 6.21, "keywords": 1.92, "subject": 1.63, "http": -1.5}
FIT_BIAS = -1.91

# Declining, by probability.
LEAST_FIT = 0.25  # of any tool; below it `select` says no_match, and a search shows what the catalog holds
LEAST_SELECTED = 0.5  # of the first; below it, a selection is more often wrong than right

# Keywords, beside the 1 of a plain word.
SYNONYM_KEYWORD = 0.6  # a word has several synonyms, and at most one is meant
QUOTED_KEYWORD = 0.5  # a quotation is mostly a value, and now and then the topic
ACTION_KEYWORD = 0.5  # draws tools of the right action into the candidates, whichever verb they have
LENGTH_DAMPING = 0.25  # BM25 is divided by this power of the number of words, so that its scale is the same for all

LEAST_TRANSLATION = 0.6  # the cosine of a foreign word and the catalog's; a higher one loses right words

# One request among several.
PART_SHARE = 0.95  # of its probabilities, so that the whole prompt's best hit leads among equals
PART_CONTEXT = 0.7  # how far its vector leans to the whole prompt's, which says what "it" is

NAMED_BOOST = 0.9  # for a tool whose name is in the request; not 1, since the request may be about something else
READ_ONLY_REACH = 3  # times as many neighbours, so that the index gives enough reads for a request about writing
BUDGET_SPARES = 3  # times as many hits as are wanted, from which a token budget chooses

# The queries' `$limits`. Larger ones were slower and found no more.
LIMITS = {
    "neighbours": 60,  # candidates from the vector index
    "matches": 80,  # candidates from the full-text index
    "pool": 32,  # candidates whose signals are all read
    "seeds": 4,  # hits of one request that bring what they need
    "mostSeeds": 10,  # the same, of a whole prompt
    "gifts": 40,  # the surest producers of one key, whose nodes are read
    "producers": 8,  # equally good ones, whose vectors are read
    "perKey": 2,  # producers of one key that become hits
    "lookups": 6,  # likely tools that may be another's lookup
    "entities": 2,  # best matches whose entity's other tools are named
    "related": 8,  # such tools
    "leastNeed": KEY_CONFIDENCE,
    "leastGift": 0.5,  # a result that is less surely a key is more often wrong than right
}

# The queries' `$shares`.
SHARES = {
    # Estimates for a candidate that only one of the two indexes gave.
    "unlisted": 0.7,  # of the last full-text score
    "farther": 0.025,  # than the last score of the vector index
    # Examples bring a tool closer to every request, so it loses this much closeness and sinks no tool that has none.
    "examples": 0.15,
    # What a seed passes on. A helper takes a place from a rival target, so a doubtful seed passes on less.
    "leastSeed": 0.05,  # of the best hit's score
    "doubt": 1.5,  # the power of the seeds' probability that their helpers share
    "producer": 0.3,  # a key is often given, or found by another producer
    "search": 1.5,  # but a name in the request nearly always needs a search
    "bridge": 1.0,  # for a producer that starts from the name's own kind of thing
    "runnerUp": 0.1,  # for each better producer of the same key
    "adviser": 0.6,  # for each step of advice, which is inferred from prose
    "linked": 0.9,  # for a declared link. It is also the most that any producer gets, so its consumer comes first
    "required": 0.9998,  # for each step of REQUIRES, which people stated: the chain stays together
}

# Guarding a proposal, in log-odds.
SIBLING = 4.0  # for a tool on the proposal's own resource: a model errs in the action far more often than in the thing
SAME_SOURCE = 2.0  # the model may know which product the user has
OVERRIDING_LEAD = 5.0  # about 150 to 1, since the model has read the whole conversation
LEAST_OVERRIDING = 0.7  # the probability that the other tool needs as well
