"""How tools are ranked for a request. docs/costs.md gives the model.

`python -m benchmarks fit` prints the first three. The others were chosen by `retrieval` and `wordings`.
"""

from toolpath_ingest.model import KEY_CONFIDENCE

# What one unit of each signal adds to a tool's log-odds against its rivals. `fragments/signals.cypher` computes them.
SIGNALS = {
    "vector": 7.94,  # the closeness of the request to its summary: 0 for unrelated texts, 1 for equal ones
    "keywords": 5.82,  # BM25 over its own words and those around it
    "topic": 8.03,  # the closeness of the request to the mean of its source's tools
    "source_named": 2.69,  # the request names its source
    "subject": 2.06,  # the share of its path's or name's nouns that the request has
    "unasked": -1.17,  # the log of how many words of its title the request lacks, which holds back its narrow twins
    "wrong_effect": -2.52,  # it writes and the request reads, or the reverse
    "same_action": 0.83,  # it has the request's kind of action, or its verb
    "unasked_delete": -1.14,  # it deletes, and the request has no such verb
    "lists": 1.05,  # people ask for lists more often than for one thing by its id
    "lists_plural": 1.33,  # it lists what the request has in the plural
    "one_of_plural": -0.86,  # it gets one of those by its id
    "takes_given": 1.21,  # it takes the key of a thing that the request gives: the project, in "tasks of a project"
    "yields_setting": -1.7,  # it lists or creates that very thing, so it is a lookup at most
    "takes_nothing": -1.48,  # it has no input that a request's values could go to
    "size": 0.23,  # the log of its definition's length, since an API's central operations have the most inputs
    "deprecated": -1.72,
}
# The log-odds that any tool fits, from the likeliest one's signals.
FIT_SIGNALS = {"vector": 4.82, "keywords": 3.08, "topic": 3.0, "subject": 2.01}
FIT_BIAS = -3.82

# Declining, by probability.
LEAST_FIT = 0.25  # of any tool; most far requests fall below it, and about one in a hundred of those with a tool
LEAST_SELECTED = 0.25  # of the first; above it, under a quarter of ordinary prompts get a wrong tool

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
    "matches": 100,  # candidates from the full-text index
    "pool": 40,  # candidates whose signals are all read
    "seeds": 4,  # hits of one request that bring what they need
    "mostSeeds": 10,  # the same, of a whole prompt
    "gifts": 40,  # the surest producers of one key, whose nodes are read
    "producers": 8,  # the likeliest of those, whose vectors are read
    "perKey": 2,  # producers of one key that become hits
    "lookups": 6,  # likely tools that may be another's lookup
    "leastNeed": KEY_CONFIDENCE,
    "leastGift": 0.5,  # a result that is less surely a key is more often wrong than right
}

# The queries' `$shares`.
SHARES = {
    # Stand-ins for what is not known.
    "unlisted": 0.6,  # of the last full-text score, for a candidate that the cut list lacks
    "topic": 0.8,  # of a tool's closeness, for a source that has no vector of its own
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
    # Which producer of a key is the best, beside the confidence of its edge.
    "producerFit": 1.0,  # times its closeness to the request
    "searchBonus": 0.25,  # it searches, and the request has a name
    "partial": 0.65,  # the confidence of a list that covers only some, or whose name the request lacks
    "perKey": 0.05,  # lost for each key that it needs itself
}

# Guarding a proposal, in log-odds.
SIBLING = 4.0  # for a tool on the proposal's own resource: a model errs in the action far more often than in the thing
SAME_SOURCE = 2.0  # the model may know which product the user has
OVERRIDING_LEAD = 5.0  # about 150 to 1, since the model has read the whole conversation
LEAST_OVERRIDING = 0.7  # the probability that the other tool needs as well
