// Turns a probe's (1) candidates into rows of `tool`, `signals` and `weights`. weights/finding.py explains each signal.

// `http` is the share of HTTP operations among the nearest tools. It puts each weight between its two in $weights.
// Where the full-text list was cut, a tool that is not on it may well have some of the words.
WITH coalesce(avg(CASE WHEN nearness IS NOT NULL THEN toInteger(tool.operation CONTAINS ' /') END), 0.0) AS http,
     CASE WHEN count(bm25) = $limits.matches THEN $shares.unlisted * min(bm25) ELSE 0.0 END AS unlisted,
     coalesce(min(farthest) - $shares.farther, 0.5) AS distant,
     collect([tool, nearness, bm25, taught, wanted]) AS candidates
WITH *, [each IN $weights | http * each[0] + (1 - http) * each[1]] AS weights, @1.scale AS scale, COLLECT {
  MATCH (:Catalog {toolpath_key: $catalog})-[:HAS]->(source)
  WHERE CASE WHEN source.word IN @1.words THEN size(source.word) = size(source.name) OR source.word IN @1.places
             ELSE source.word IN @1.places END
  RETURN source.name
} AS namedSources

// The first four signals are cheap to read, and choose the tools for which the rest are read.
WITH *, 2 * weights[0] / (1 - $baseline) AS perNearness
UNWIND candidates AS candidate
WITH *, coalesce(candidate[2], unlisted) / scale AS keywords,
     CASE WHEN namedSources = [] THEN 0 ELSE toInteger(candidate[0].source IN namedSources) END AS named
ORDER BY 1000 * candidate[4] + perNearness * coalesce(candidate[3], candidate[1], distant)
           + keywords * (weights[1] + weights[2] * keywords / (1 + keywords)) + weights[3] * named DESC
LIMIT $limits.pool

WITH http, weights, keywords, named, candidate[0] AS tool, candidate[1] AS nearness, candidate[3] AS taught
WITH *, tool.subject_terms AS subject, tool.action AS action, split(tool.headline_terms, ' ') AS headline, @1.terms AS terms,
     // The subquery keeps the planner from loading the vectors that the index has already scored.
     (2 * coalesce(nearness, COLLECT { RETURN vector.similarity.cosine(tool.embedding, @1.vector) }[0]) - 1 - $baseline)
       / (1 - $baseline) - CASE WHEN tool.summary CONTAINS '\n' THEN $shares.examples ELSE 0.0 END AS own,
     (2 * taught - 1 - $baseline) / (1 - $baseline) - $shares.examples AS taught
WITH *, coalesce(action = @1.action, false) OR any(verb IN @1.verbs WHERE verb IN headline) AS sameAction
WITH weights, tool, {
  vector: CASE WHEN taught > own THEN taught ELSE own END,
  keywords: keywords,
  many_keywords: keywords ^ 2 / (1 + keywords),
  source_named: named,
  subject: size([term IN subject WHERE terms[term]]) / (size(subject) + 0.5),
  unasked: log(1 + size([term IN headline WHERE terms[term] IS NULL])),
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
