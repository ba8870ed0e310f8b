// Gives `ranking`, the tools for a probe (1) with the probability that each is the one meant. They share `fits`, the
// probability that any is, by a softmax over their weighted signals.
CALL (@1) {
  @candidates(@1)
  @signals(@1)
  WITH tool, signals, coalesce(@1.boosts[tool.name], 0.0) AS boost,
       exp(reduce(sum = 0.0, at IN range(0, size(weights) - 1) | sum + weights[at] * signals[$signals[at]])) AS odds
  ORDER BY odds DESC, tool.name
  WITH collect({tool: tool, signals: signals, odds: odds, boost: boost}) AS scored, sum(odds) AS total,
       max(boost) AS most, sum(boost) AS boosts
  WITH *, 1 / (1 + exp(-reduce(
    sum = $fitBias, name IN keys($fitWeights) | sum + $fitWeights[name] * scored[0].signals[name]
  ))) AS fits
  UNWIND scored AS each
  // A boost, from a lesson or a tool's own name, takes its share of what the words would give to the others.
  WITH each, (1 - most) * fits * each.odds / total
               + CASE WHEN most > 0 THEN most * each.boost / boosts ELSE 0.0 END AS probability
  ORDER BY probability DESC
  RETURN collect(each {.tool, .signals, .boost, probability: probability}) AS ranking
}
