"""How tools are ranked for a request. docs/search.md gives the model, and `python -m benchmarks fit` fits it."""

SIGNALS = {
    "vector": 7.65,
    "keywords": 8.07,
    "topic": 8.07,
    "source_named": 2.95,
    "subject": 2.04,
    "unasked": -1.0,
    "wrong_effect": -2.61,
    "same_action": 0.58,
    "unasked_delete": -1.15,
    "lists": 0.89,
    "lists_plural": 1.4,
    "takes_given": 1.19,
    "yields_setting": -1.67,
    "takes_nothing": -1.49,
    "size": 0.23,
    "deprecated": -1.84,
}
FIT_SIGNALS = {"vector": 4.2, "keywords": 4.66, "topic": 3.9, "subject": 2.15}
FIT_BIAS = -3.75

QUOTED_KEYWORD = 0.5
SYNONYM_KEYWORD = 0.6
ACTION_KEYWORD = 0.5
LENGTH_DAMPING = 0.25
LIMITS = {
    "lookups": 6,
    "neighbours": 60,
    "matches": 100,
    "pool": 40,
    "seeds": 3,
    "mostSeeds": 10,
    "leastNeed": 0.6,
    "leastGift": 0.5,
    "producers": 8,
    "perKey": 2,
}
SHARES = {
    "topic": 0.8,
    "unlisted": 0.6,
    "leastSeed": 0.1,
    "producer": 0.5,
    "runnerUp": 0.3,
    "doubt": 1.5,
    "linked": 0.9,
    "required": 0.9998,
    "adviser": 0.5,
    "perKey": 0.05,
    "sameCollection": 0.05,
    "producerFit": 1.0,
}
SEARCH_BONUS = 0.25
PART_SHARE = 0.95
PART_CONTEXT = 0.7
NAMED_BOOST = 0.9
READ_ONLY_REACH = 3
LEAST_FIT = 0.25
LEAST_SELECTED = 0.25
SEPARATE_HEADLINE = 0.4
LEAST_UNSURE = 0.3
SIBLING = 4.0
SAME_SOURCE = 2.0
MISMATCH_LEAD = 0.0
LEAST_OVERRIDING = 0.7
OVERRIDING_LEAD = 5.0
