"""Names the entity behind each input and output, so that tools meet at fields such as `movie.id`."""
