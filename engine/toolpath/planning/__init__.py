"""From a goal and its targets to ordered calls, each input with a source."""
