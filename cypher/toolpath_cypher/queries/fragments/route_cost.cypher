// What sound routes are ordered by, before their embedding score: the evidence for a tool's (1) rows (2), the keys that
// must be looked up first, whether it is a search, whose index may lag, and whether it is deprecated.
[CASE @2.evidence WHEN 'probed' THEN 1 WHEN 'declared' THEN 2 WHEN 'inferred' THEN 3 ELSE 0 END,
 @1.keys, @2.covers = 'matches', coalesce(@1.deprecated, false)]
