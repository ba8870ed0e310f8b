// Whether a CONSUMES edge (1) is about its argument itself, and not about a key nested in it.
coalesce(@1.place, @1.parameter) IN [@1.parameter, @1.parameter + '[]']
