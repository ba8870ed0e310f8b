"""The second and third passes: a sound route to a find's rows, and what is pushed down to each scan."""
