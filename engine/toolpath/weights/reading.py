"""Choosing a request's tool by rules. The probabilities are those of `finding`."""

TOOLS_READ = 6  # the request is read into each, which costs no query
LEAST_READ = 0.005
LEAST_FITTING = 0.15  # of all candidates together; below it the request is for no tool of the catalog
LEAST_WRITTEN = 0.05  # low, since the verb and every word of the request must fit as well
UNREAD_VALUE = 0.7  # off a tool's log-probability, for each name or number that it has no place for
UNREAD_BY_WRITE = 1.5  # the same for any other phrase, if the tool writes
