// The weight of a signal (1), between its two in $weights, by the share (2) of HTTP operations among the candidates.
(@2 * $weights[@1][0] + (1 - @2) * $weights[@1][1])
