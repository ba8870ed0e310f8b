"""How a repair chooses. A likeness runs from 0 for unrelated names or texts to 1 for equal ones."""

# The field or parameter that an unknown name meant
LEAST_LIKENESS = 0.5  # `city` and `location` reach it
DROPPED_WORD_SHARE = 0.75  # of the likeness, for `price` in place of `price_value`, so that a typo beats it
CLEAR_PARAMETER_LEAD = 0.1  # a closer second makes it a toss-up
LONGEST_CODE_CHOICE = 4  # among enum values this short, such as currencies, another letter is another meaning

# The tool that an unknown name paraphrases
SAME_TOOL_LIKENESS = 0.6  # paraphrases of a name reach it, and its neighbours in an API seldom do
CLEAR_TOOL_LEAD = 0.045

# The source of a value among earlier results and memory
LEAST_SOURCE_LINK = 0.45  # the graph's weakest evidence that is right more often than not
MEMORY_NAME_LINK = 1.6  # the caller's own value under the parameter's name beats even a declared link's 1.5
MEMORY_PER_LEVEL_LOSS = 0.1  # of several, the least nested
MEMORY_FIELD_LINK = 0.9  # under the field's name, as in `movie.id`
MEMORY_LEVELS = 4  # deeper values belong to other things
LINK_GAIN = 0.3  # times its link, beside the likeness of a repaired reference

ASKED_FOR_COSINE = 0.35  # above this, a clause of the prompt is about the tool
