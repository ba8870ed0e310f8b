"""Planning has no weights: sound routes are ordered by a tuple. These are its bounds."""

LONGEST_CHAIN = 4  # of lookups that no find asked for
MOST_PREREQUISITES = 12
PRODUCERS_FETCHED = 12
LEAST_UNPROMPTED = 0.25  # a producer that is given nothing must be this close to the prompt

LEAST_SUGGESTED = 0.5  # the likeness of a name that is filled into a suggestion: "size" is `bytes`, "price" no `size`
LEAST_ROLE = 0.35  # the same for a relation, since the other entity must fit too
SAME_THING = 0.6  # the same for an entity of which no name or id picks one row
ENTITIES_COMPARED = 40  # by meaning, the most used first. All are compared by spelling
NAMES_LISTED = 8
SUGGESTIONS_TRIED = 3  # for each name that does not bind
MOST_ATTEMPTS = 16  # at a whole suggestion
EXPECTED_BONUS = 0.2  # where an order is due, a word that is like no entity's may well mean one

BATCH_KEYS = 20  # in one request. Limits stated only in prose are seldom lower, and so many UUIDs fit any URL
USUAL_PAGE = 20  # the size to ask for where one is required and the largest is not known
