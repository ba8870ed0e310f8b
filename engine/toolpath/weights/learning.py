"""What makes a lesson, and how much one counts. A likeness is 0 for unrelated goals and 1 for equal ones."""

LEAST_SUCCESSES = 2  # one success may be an accident of wording
LEAST_SUCCESS_RATE = 0.6  # a clear majority, which still forgives one failure in three
ALIKE_GOALS = 0.7  # the likeness at which two goals count as one; paraphrases reach it, and other requests do not


# A probe's defaults.
MAX_PROBE_REQUESTS = 1000
PROBE_RATE = 10.0  # requests a second
