"""How much of a result or a definition the gateway shows."""

ANSWER_TOKENS = 4000  # the default budget: a page of records, and small beside a model's context
CHARACTERS_PER_TOKEN = 3  # fewer than in a definition, since results are full of ids and numbers

# A result that nobody has selected from yet is shown only so that the model can write a selection.
PREVIEW_SHARE = 1 / 3  # of the budget
PREVIEW_LEAST = 1500  # characters: below this the whole budget is needed to show anything
PREVIEW_ROWS = 5
PREVIEW_LEAST_ROWS = 3  # one row cannot show which fields vary, so rows are cut before fewer are shown

# Ever harder cuts of a value, as (levels kept, characters of a text, members of a list or object).
VALUE_CUTS = ((4, 400, 100), (3, 120, 60), (2, 80, 60), (1, 60, 60), (1, 40, 20), (1, 24, 8), (1, 12, 3))

BRIEF_TEXT = 200  # characters of a text in a brief record
BRIEF_MEMBERS = 10  # of a list inside one

TABLE_KEYS = 100  # an object with more keys is a table, and its members are rows
TABLE_RECORDS = 4  # so is one with this many records of one shape. Fewer may be roles: author, committer, pusher
ENVELOPE_LEVELS = 4  # as deep as GraphQL's `data.repository.issues.nodes`
MATCH_MARGIN = 120  # characters on each side of a match in a long line
LONG_LINE = 4 * MATCH_MARGIN

SEARCH_HITS = 8
LIKELY_HIT = 0.03  # a signature costs about 50 tokens, and a trip to describe_tool rereads some 1,500
SIGNATURE_INPUTS = 12  # of a search hit; the required ones are always shown
BEST_SIGNATURE_INPUTS = 40  # the best hit is mostly the one that is called
SIGNATURE_CHOICES = 6  # an enum this short is spelled out, which spares a describe_tool
SCHEMA_LEVELS = (8, 4, 3, 2, 1, 0)  # tried in turn until a description fits

# The search tool's description is paid for in every turn, so it names the catalog's contents briefly.
OVERVIEW_CHARACTERS = 700
CARDS_CHARACTERS = 2000  # the query tool's description: columns that spare a trip, or in a large catalog bare names
CARDS_LISTED = 24
TABLE_FIELDS = 16  # of each entity there. A wrong name gets the whole card
WRITES_NAMED = 6

CATALOG_THREADS = 16  # searches and plans use the processor, so more threads would only share it
CATALOG_JOBS = 512  # running or queued: a few seconds of work, past which a refusal is better than a wait
WATCH_SECONDS = 1.0  # between looks at the catalog's revision, while a client listens for changes
