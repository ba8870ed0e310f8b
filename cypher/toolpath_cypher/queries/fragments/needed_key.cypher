// Whether a CONSUMES edge (1) is the main key of a required input. The input's other keys have a higher `rank`.
(@1.required AND coalesce(@1.confidence, 1.0) >= $limits.leastNeed AND coalesce(@1.rank, 0) = 0)
