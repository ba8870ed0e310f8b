// The cosine of two vectors, scaled so that unrelated texts give 0 and equal ones 1 under any model.
((2 * vector.similarity.cosine(@1, @2) - 1 - $baseline) / (1 - $baseline))
