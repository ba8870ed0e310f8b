// Turns a probe's (1) candidates into rows of `tool` and `signals`. weights/finding.py says what each signal means.

// What a source's tools have in common, and `http`, the share of HTTP operations among the nearest tools.
WITH @1, tool.source AS sourceName, count(nearness) AS near,
     count(CASE WHEN tool.operation CONTAINS ' /' THEN nearness END) AS nearOperations,
     collect({
       tool: tool, nearness: nearness, atMost: farthest, taught: taught, keywords: bm25 / @1.scale, wanted: wanted
     }) AS candidates
MATCH (source:Source {toolpath_key: $catalog + sourceName})
WITH @1, sum(nearOperations) / (sum(near) + 1e-9) AS http, collect({
  candidates: candidates,
  topic: coalesce(@closeness(source.embedding, @1.vector),
                  $shares.topic * @closeness(candidates[0].tool.embedding, @1.vector)),
  named: toInteger(source.word IN @1.places OR (source.word IN @1.words AND size(source.word) = size(source.name)))
}) AS sources

// The signals that are cheap to read choose the tools for which the rest are read.
WITH *, [name IN ['vector', 'keywords', 'many_keywords', 'topic', 'source_named', 'wrong_effect'] |
  @weight(name, http)
] AS cheap
UNWIND sources AS source
UNWIND source.candidates AS candidate
WITH @1, http, cheap, source.topic AS topic, source.named AS named, candidate,
     candidate.keywords ^ 2 / (1 + candidate.keywords) AS manyKeywords,
     toInteger(coalesce(candidate.tool.effect = @1.wrongEffect, false)) AS wrongEffect
ORDER BY candidate.wanted DESC,
         cheap[0] * 2 * coalesce(candidate.taught, candidate.nearness, candidate.atMost, 0.5) / (1 - $baseline)
           + cheap[1] * candidate.keywords + cheap[2] * manyKeywords + cheap[3] * topic + cheap[4] * named
           + cheap[5] * wrongEffect DESC
LIMIT $limits.pool

WITH @1, http, topic, named, manyKeywords, wrongEffect, candidate, candidate.tool AS tool
WITH *, tool.subject_terms AS subject, tool.action AS action, split(tool.headline_terms, ' ') AS headline,
     // The subquery keeps the planner from loading the vectors that the index has already scored.
     coalesce((2 * candidate.nearness - 1 - $baseline) / (1 - $baseline),
              COLLECT { RETURN @closeness(tool.embedding, @1.vector) }[0])
       - CASE WHEN tool.summary CONTAINS '\n' THEN $shares.examples ELSE 0.0 END AS own,
     (2 * candidate.taught - 1 - $baseline) / (1 - $baseline) - $shares.examples AS taught
WITH *, coalesce(action = @1.action, false) OR any(verb IN @1.verbs WHERE verb IN headline) AS sameAction,
     coalesce(subject[-1] IN @1.plurals, false) AS plural
WITH @1, http, tool, {
  vector: CASE WHEN taught > own THEN taught ELSE own END,
  keywords: candidate.keywords,
  many_keywords: manyKeywords,
  topic: topic,
  source_named: named,
  subject: size([term IN subject WHERE @1.terms[term]]) / (size(subject) + 0.5),
  unasked: log(1 + size([term IN headline WHERE @1.terms[term] IS NULL])),
  wrong_effect: wrongEffect,
  same_action: toInteger(sameAction),
  unasked_delete: toInteger(action = 'delete' AND NOT sameAction),
  unasked_variant: toInteger(headline[-1] IN @1.unaskedVariants AND NOT (headline[-1] = 'isbulk' AND plural)),
  lists: toInteger(action = 'list'),
  lists_plural: toInteger(action = 'list' AND plural),
  takes_given: toInteger(@1.given <> [] AND EXISTS {
    (tool)-[:CONSUMES {required: true}]->(field) WHERE any(ending IN @1.given WHERE '_' + field.name CONTAINS ending)
  }),
  takes_nothing: toInteger(NOT tool.takes_values),
  size: log(tool.tokens),
  deprecated: toInteger(tool.deprecated)
} AS signals
