"""How a repair chooses. A likeness runs from 0 for unrelated names or texts to 1 for equal ones."""

# Spelling
LONGEST_CODE_CHOICE = 4  # among choices this short, such as currencies, one letter is another meaning
LONGEST_CODE_FIELD = 3  # the same for a result's fields: `id`, `ip`, `uid`

# The likeness of a field that was written to one that exists
SLIP_LIKENESS = 0.8  # `prcie`; below a mere change of case
SAME_ENDING_LIKENESS = 0.7  # `ID` for `geoId`: the last word says what kind of value it is
SAME_START_LIKENESS = 0.6  # `price_value` for `price`
SHARED_WORDS_LIKENESS = 0.5  # times the share of common words, so never enough alone
OTHER_PARENTS_SHARE = 0.92  # what is left of the likeness under other parents, so that the right parents win
PER_PARENT_LOSS = 0.04  # the shallowest of several such fields wins
LEAST_PARENTS_SHARE = 0.7  # a field of the very name stays a candidate at any depth

# The tool that an unknown name meant. The lowest cost wins.
SAME_TOOL_LIKENESS = 0.6  # paraphrases of a name reach it, and its neighbours in an API seldom do
PER_MISFIT_COST = 0.5  # two arguments that do not fit weigh as one slip
PER_RAW_EDIT_COST = 0.1  # case and separators only break ties
MOST_RAW_EDITS = 4  # so that they never outweigh a misfit
PARAPHRASE_COST = 10.0  # any slip beats any paraphrase
PARAPHRASE_LIKENESS_WEIGHT = 2.0
CLEAR_TOOL_LEAD = 0.09  # just under one raw edit
SPELLING_OVER_MEANING = 3.0  # in the shortlist; the embedding of a misspelt word says little

# The parameter that an unknown name meant
SAME_PARAMETER_LIKENESS = 0.5  # `city` and `location` reach it
CLEAR_PARAMETER_LEAD = 0.1  # a closer second makes it a toss-up
SAME_WORDS_LIKENESS = 0.6  # one name starts or ends with the other

# The source of a value among earlier results and memory
LEAST_SOURCE_LINK = 0.45  # the graph's weakest evidence that is right more often than not
CURATED_SOURCE_LINK = 1.5  # a declared or manual flow beats any inferred one
MEMORY_NAME_LINK = 1.6  # the caller's own value under the parameter's name beats even that
MEMORY_PER_LEVEL_LOSS = 0.1  # of several, the least nested
MEMORY_FIELD_LINK = 0.9  # under the field's name, as in `movie.id`
MEMORY_LEVELS = 4  # deeper values belong to other things
LEAST_FIELD_LIKENESS = 0.5
LEAST_UNRELATED_LIKENESS = 0.85  # with another label and no edge, only the same name will do
LEAST_LOOKUP_MEANING = 0.2  # of a lookup's field and the parameter; it only rules out the unrelated

# What a mended reference gains, beside its likeness
SAME_LABEL_GAIN = 0.5  # models get labels right more often than fields
LINK_GAIN = 0.3
SAME_PATH_GAIN = 0.2
MEANING_GAIN = 0.1

# Tie-breaks among sources, each smaller than any real evidence
SAME_DIRECTION_GAIN = 0.1  # the origin's id comes from the call that gives the origin's other ids
OTHER_DIRECTION_LOSS = 0.3
LOOKUP_SOURCE_GAIN = 0.08  # a search was made for its result
UNUSED_SOURCE_GAIN = 0.05
LATER_SOURCE_GAIN = 0.02

# A result that the prompt points back to, beside the cosine of its field with the clause
SAID_GAIN = 0.5  # times the share of the field's words that the clause has
LOOKUP_MEANING_GAIN = 2.0  # among a lookup's ids, only the meaning tells
PLAIN_MEANING_GAIN = 0.5
LAST_CALL_GAIN = 0.15  # "it" is mostly the last thing
UNUSED_CALL_GAIN = 0.1

# The clause that asks for a call, beside 1 for each word of its description or arguments
CLAUSE_NAME_WEIGHT = 2  # each word of the tool's name
CLAUSE_ORDER_WEIGHT = 4  # between calls of one tool only their order tells; otherwise it counts 1

# The call to add for a reference that leads nowhere, beside its cosine with the prompt
ASKED_FOR_COSINE = 0.35  # above this, a clause is about the tool
LINKED_PRODUCER_GAIN = 0.3
CAN_LOOK_UP_GAIN = 0.15  # it can start from a name in the prompt
PER_KEY_COST = 0.3  # each key needs one more call or question
PRESENT_TOOL_COST = 0.25  # a sequence seldom calls one tool twice
MAY_WRITE_COST = 0.05
CLEAR_PRODUCER_LEAD = 0.3  # with a closer second, the user is asked

MOST_ADDED_LEVELS = 3  # of calls that are added for each other's inputs
