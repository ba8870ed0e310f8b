// Who says what a tool does: 'manual', 'declared' or 'guessed'.
CASE WHEN @1.effect_override IS NOT NULL THEN 'manual' ELSE @1.inferred_basis END
