// Turns a probe's (1) candidates into rows of `tool`, `signals` and `weights`. weights/finding.py explains each signal.

// `http` is the share of HTTP operations among the nearest tools. It puts each weight between its two in $weights.
WITH coalesce(avg(CASE WHEN nearness IS NOT NULL THEN toInteger(tool.operation CONTAINS ' /') END), 0.0) AS http,
     collect({
       tool: tool, nearness: nearness, taught: taught, wanted: wanted,
       estimate: coalesce(taught, nearness, farthest - $shares.farther, 0.5), keywords: coalesce(bm25, unlisted) / @1.scale
     }) AS candidates
WITH *, [each IN $weights | {name: each.name, weight: http * each.operations + (1 - http) * each.functions}] AS weights,
     COLLECT {
       MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source)
       WHERE source.word IN @1.places OR (source.word IN @1.words AND size(source.word) = size(source.name))
       RETURN source.name
     } AS namedSources

// The first four signals are cheap to read, and choose the tools for which the rest are read.
WITH *, [each IN weights[..4] | each.weight] AS cheap
UNWIND candidates AS candidate
WITH http, weights, cheap, candidate, candidate.keywords ^ 2 / (1 + candidate.keywords) AS manyKeywords,
     CASE WHEN namedSources = [] THEN 0 ELSE toInteger(candidate.tool.source IN namedSources) END AS named
ORDER BY candidate.wanted DESC,
         cheap[0] * 2 * candidate.estimate / (1 - $baseline) + cheap[1] * candidate.keywords + cheap[2] * manyKeywords
           + cheap[3] * named DESC
LIMIT $limits.pool

WITH *, candidate.tool AS tool
WITH *, tool.subject_terms AS subject, tool.action AS action, split(tool.headline_terms, ' ') AS headline,
     // The subquery keeps the planner from loading the vectors that the index has already scored.
     coalesce((2 * candidate.nearness - 1 - $baseline) / (1 - $baseline),
              COLLECT { RETURN @closeness(tool.embedding, @1.vector) }[0])
       - CASE WHEN tool.summary CONTAINS '\n' THEN $shares.examples ELSE 0.0 END AS own,
     (2 * candidate.taught - 1 - $baseline) / (1 - $baseline) - $shares.examples AS taught
WITH *, coalesce(action = @1.action, false) OR any(verb IN @1.verbs WHERE verb IN headline) AS sameAction
WITH weights, tool, {
  vector: CASE WHEN taught > own THEN taught ELSE own END,
  keywords: candidate.keywords,
  many_keywords: manyKeywords,
  source_named: named,
  subject: size([term IN subject WHERE @1.terms[term]]) / (size(subject) + 0.5),
  unasked: log(1 + size([term IN headline WHERE @1.terms[term] IS NULL])),
  wrong_effect: toInteger(coalesce(tool.effect = @1.wrongEffect, false)),
  same_action: toInteger(sameAction),
  unasked_delete: toInteger(action = 'delete' AND NOT sameAction),
  unasked_variant: toInteger(
    headline[-1] IN @1.unaskedVariants AND NOT (headline[-1] = 'isbulk' AND coalesce(subject[-1] IN @1.plurals, false))
  ),
  lists: toInteger(action = 'list'),
  takes_given: toInteger(@1.given <> [] AND EXISTS {
    (tool)-[:CONSUMES {required: true}]->(field) WHERE any(ending IN @1.given WHERE '_' + field.name CONTAINS ending)
  }),
  size: log(tool.tokens),
  deprecated: toInteger(tool.deprecated),
  http: http
} AS signals
