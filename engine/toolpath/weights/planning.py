"""Planning has no weights: sound routes are ordered by a tuple. These are its bounds."""

LONGEST_CHAIN = 4  # of lookups that no find asked for
MOST_PREREQUISITES = 12
PRODUCERS_FETCHED = 12
LEAST_UNPROMPTED = 0.25  # a producer that is given nothing must be this close to the prompt

LEAST_SUGGESTED = 0.45  # the likeness of a name that is filled into a suggestion: "film" is "movie", "price" no "size"
NAMES_LISTED = 8
SUGGESTIONS_TRIED = 3  # for each name that does not bind
MOST_ATTEMPTS = 12  # at a whole suggestion
EXPECTED_BONUS = 0.2  # where an order is due, a word that is like no entity's may well mean one

BATCH_KEYS = 20  # in one request. Limits stated only in prose are seldom lower, and so many UUIDs fit any URL
USUAL_PAGE = 20  # the size to ask for where one is required and the largest is not known
SAME_MEANING = 0.7  # from here on, a suggestion may lack one of the words that were written
NESTED_SHARE = 0.7  # a field inside another thing is seldom meant by a word that it does not have
