"""Planning: the cheapest route wins. One call costs 1, and every other cost is a share or multiple of that."""

LOOKUP_STEP = 1.0
LOOKUP_DOUBT = 1.5  # times how far the edge's confidence is from 1
LOOKUP_CLOSENESS = 0.3  # times how far the tool's text is from the find's words; it only breaks ties
UNSAID_WORD = 0.45  # for each word of a lookup that the find lacks: `/movies/popular` lists only some movies
MOST_UNSAID_WORDS = 3
INEXACT_MATCH = 2.0  # times how far a kind, field or relation is from being the same word
NAME_NOT_SENT = 0.15  # the list is read whole, since it cannot be asked for the name
PARENT_NOT_SENT = 0.4  # the same for a parent
SEARCH_IN_A_PARENT = 0.25  # one parent's own list is short and whole, and a search may lag or show less
UNDECLARED_MEMBER = 0.8  # only the results can tell whether they have the field
KEY_FOR_NAME = 3.0  # a model is called by its id, but any list that shows names is likelier
SOMEONES_OWN = 0.25  # the signed-in user's things, where the find did not say "me"
NOT_MY_OWN = 0.6  # "my posts" are not those that I liked
INSIDE_OTHERS = 1.0  # the things are met inside other things, as users are in issues, so some may be missing
LIST_INSIDE_LIST = 1.5  # APIs cut such lists short or leave them out, so one more call is better
BORROWED_SCOPE = 0.8  # a group to be added to a user is not yet among that user's groups
OUT_OF_SCOPE = 0.6  # an id is unique anyway, but the thing may belong to another parent than the call's
OPEN_SCOPE = 0.3  # on top of its own lookup, since the user may have to choose
SKIPPED_LEVEL = 0.5  # `of` names a grandparent, so every parent is visited
WHOLE_LIST_FOR_ONE = 2.5  # a list is read for a thing whose id is known; its own page is better by far
DETAIL_OF_EACH = 0.7  # one further call for each item
UNKNOWN_EFFECT = 0.6  # it will need approval
DEPRECATED_LOOKUP = 0.3
ASKING_FOR_KEY = 3.5  # people seldom know an id, so two more steps are better than asking for one
ASKING_FOR_VALUE = 1.5
ASKING_FOR_CHOICE = 0.3  # one of an enum's values
NEXT_READING = 0.4  # for each place down a reader's list of what a phrase may mean

# These lower a cost.
KIND_SAID = 0.6  # a thread is a channel, but a list of channels may hold no threads
GIVEN_VALUE_USED = 0.8  # the caller's `entities` are there to be used
LESSON_FOR_LOOKUP = 3.0  # times the lesson's boost
VOUCHED_FOR = {"manual": 4.0, "declared": 0.3, "trace": 0.45}  # a person's link beats any inferred route

# Bounds on the search.
LEAST_EDGE_CONFIDENCE = 0.45
OWN_KEY_CONFIDENCE = 0.8  # ingest gives a key that points at another thing less than this
UNLINKED_CONFIDENCE = 0.85  # of a list that only its name ties to a find
LOOKUPS_FETCHED = 24
PRUNING_PER_TERM = 0.3  # a find's word in a tool or path outweighs the gap between an own key and a foreign one
PRUNING_PER_KEY = 0.04
ROUTES_COMPARED = 4  # whole routes for one find
LONGEST_CHAIN = 4  # of lookups that no find asked for
MOST_PREREQUISITES = 12

# Cosines between two short phrases, scaled so that unrelated ones give 0.
SAME_MEANING = 0.6  # "film" and "movie" pass; "price" and "size" do not
RELATED_KIND = 0.35  # enough for a parent that has a name, since the name is checked
MEANING_MARGIN = 0.08  # over the next best, or the word could mean either
