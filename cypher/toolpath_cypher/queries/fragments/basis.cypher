// Who says what a tool does: 'manual', 'declared' or 'guessed'.
// A node with no `inferred_basis` is older than that property, and only its HTTP method can vouch for it.
CASE WHEN @1.effect_override IS NOT NULL THEN 'manual'
     WHEN @1.inferred_basis IS NOT NULL THEN @1.inferred_basis
     WHEN @1.effect = 'read' AND @1.operation =~ '(GET|HEAD|OPTIONS) /.*' THEN 'declared'
     WHEN @1.effect = 'write' AND @1.operation =~ '(POST|PUT|PATCH|DELETE) /.*' THEN 'declared'
     ELSE 'guessed' END
