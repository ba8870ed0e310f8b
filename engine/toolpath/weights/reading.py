"""Choosing a request's tool by rules. The probabilities are those of `finding.py`."""

MOST_REQUESTS = 100  # each costs a search
TOOLS_READ = 6  # the request is read into each, which costs no query
LEAST_READ = 0.005
LEAST_FITTING = 0.15  # of all candidates together; below it the request is for no tool of the catalog
LEAST_WRITTEN = 0.05  # low, since the verb and every word of the request must fit as well
READINGS_TRIED = 40  # of one description; each costs a run of the planner
PARENTS_TRIED = 4  # entities that a name with no noun may be
UNUSED_VALUE = 0.7  # off a tool's log-probability, for each name or number that it does not use
GETS_ONLY_ONE = 1.5  # the same, if it gets one thing and the request has them in the plural
MISSING_KEY = 0.6  # the same for each key that it needs, and that the request does not give
UNUSED_BY_READ = 0.2  # the same for each word that it does not use, if the tool reads
UNUSED_BY_WRITE = 1.5  # the same for each other phrase, if the tool writes

# A language model as the reader.
TOOLS_SHOWN = 12  # the target is among the first ten hits for a model's phrase nine times in ten
TOOLS_DETAILED = 3
CARDS_SHOWN = 8
MOST_PHRASES = 10
DESCRIPTION_SHOWN = 200  # characters
LEVELS_SHOWN = 3  # of a tool's arguments
MEMBERS_SHOWN = 40  # of one object or enum
READER_TOKENS = 8000  # room for a model that reasons before it answers
READER_SECONDS = 180  # a local model on a laptop is slow
