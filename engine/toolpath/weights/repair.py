"""How a repair chooses. A likeness runs from 0 for unrelated names or texts to 1 for equal ones."""

# Spelling
LONGEST_CODE_CHOICE = 4  # among choices this short, such as currencies, one letter is another meaning
LONGEST_CODE_FIELD = 3  # the same for a result's fields: `id`, `ip`, `uid`

# The likeness of a field that was written to one that exists
SLIP_LIKENESS = 0.8  # `prcie`; below a mere change of case
SAME_ENDING_LIKENESS = 0.7  # `ID` for `geoId`: the last word says what kind of value it is
SAME_START_LIKENESS = 0.6  # `price_value` for `price`
OTHER_PARENTS_SHARE = 0.92  # what is left of the likeness under other parents, so that the right parents win
PER_PARENT_LOSS = 0.04  # the shallowest of several such fields wins
MOST_PARENTS = 5  # that count, so that a field of the very name stays a candidate at any depth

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

# The source of a value among earlier results and memory
LEAST_SOURCE_LINK = 0.45  # the graph's weakest evidence that is right more often than not
CURATED_LINK = 1.5  # a declared or manual flow beats any inferred one
MEMORY_NAME_LINK = 1.6  # the caller's own value under the parameter's name beats even that
MEMORY_PER_LEVEL_LOSS = 0.1  # of several, the least nested
MEMORY_FIELD_LINK = 0.9  # under the field's name, as in `movie.id`
MEMORY_LEVELS = 4  # deeper values belong to other things
LEAST_FIELD_LIKENESS = 0.5
LEAST_UNRELATED_LIKENESS = 0.85  # with another label and no edge, only the same name will do
LINK_GAIN = 0.3  # times its link, beside the likeness of a mended reference

# The clause that asks for a call, beside 1 for each word of its description
CLAUSE_NAME_WEIGHT = 2  # each word of the tool's name

# The call to add for a reference that leads nowhere, beside its cosine with the prompt
ASKED_FOR_COSINE = 0.35  # above this, a clause is about the tool
LINKED_PRODUCER_GAIN = 0.3
CAN_LOOK_UP_GAIN = 0.15  # it can start from a name in the prompt
PER_KEY_COST = 0.3  # each key needs one more call or question
PRESENT_TOOL_COST = 0.25  # a sequence seldom calls one tool twice
CLEAR_PRODUCER_LEAD = 0.3  # with a closer second, the user is asked

MOST_ADDED_LEVELS = 3  # of calls that are added for each other's inputs
