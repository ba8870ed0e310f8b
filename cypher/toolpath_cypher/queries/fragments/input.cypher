// The input that a CONSUMES edge (1) is about: an argument's name, or a place inside one.
CASE WHEN @1.nested THEN @1.place ELSE @1.parameter END
