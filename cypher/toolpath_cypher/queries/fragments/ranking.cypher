// Gives `ranking`, the tools for a probe (1) with the probability that each is the one meant. They share `fits`, the
// probability that any is, by a softmax over their weighted signals.
CALL (@1) {
  @candidates(@1)
  @signals(@1)
  WITH @1, tool, signals {.*, http: http} AS signals,
       reduce(sum = 0.0, name IN keys($weights) | sum + @weight(name, http) * signals[name]) AS logit
  ORDER BY logit DESC, tool.name
  WITH @1, collect({tool: tool, signals: signals, odds: exp(logit)}) AS scored, sum(exp(logit)) AS total
  WITH @1, scored, total, 1 / (1 + exp(-reduce(
    sum = $fitBias, name IN keys($fitWeights) | sum + $fitWeights[name] * scored[0].signals[name]
  ))) AS fits
  UNWIND scored AS each
  // A boost, from a lesson or a tool's own name, takes its share of what the words would give to the others.
  WITH each, fits * each.odds / total AS likelihood,
       CASE WHEN @1.boosts = {} THEN 0.0 ELSE coalesce(@1.boosts[each.tool.name], 0.0) END AS boost
  WITH collect(each {.tool, .signals, likelihood: likelihood, boost: boost}) AS scored,
       max(boost) AS most, sum(boost) AS boosts
  UNWIND scored AS each
  WITH each {
    .tool, .signals, .boost,
    probability: (1 - most) * each.likelihood + CASE WHEN most > 0 THEN most * each.boost / boosts ELSE 0.0 END
  } AS each
  ORDER BY each.probability DESC
  RETURN collect(each) AS ranking
}
