// Turns a probe's (1) candidates into rows of `tool` and `signals`. weights/finding.py says what each signal means.

// What a source's tools have in common.
WITH @1, tool.source AS sourceName,
     collect({tool: tool, nearness: nearness, atMost: farthest, keywords: bm25 / @1.scale, wanted: wanted}) AS candidates
MATCH (source:Source {toolpath_key: $catalog + sourceName})
WITH @1, candidates,
     coalesce(@closeness(source.embedding, @1.vector),
              $shares.topic * @closeness(candidates[0].tool.embedding, @1.vector)) AS topic,
     toInteger(source.word IN @1.places OR (source.word IN @1.words AND size(source.word) = size(source.name))) AS named

// The signals that are cheap to read choose the tools for which the rest are read.
UNWIND candidates AS candidate
WITH @1, topic, named, candidate, toInteger(coalesce(candidate.tool.effect = @1.wrongEffect, false)) AS wrongEffect
ORDER BY candidate.wanted DESC,
         $weights.vector * 2 * coalesce(candidate.nearness, candidate.atMost, 0.5) / (1 - $baseline)
           + $weights.keywords * candidate.keywords + $weights.topic * topic + $weights.source_named * named
           + $weights.wrong_effect * wrongEffect DESC
LIMIT $limits.pool

WITH @1, topic, named, wrongEffect, candidate, candidate.tool AS tool
WITH *, tool.subject_terms AS subject, tool.action AS action, split(tool.headline_terms, ' ') AS headline
WITH *, coalesce(action = @1.action, false) OR any(verb IN @1.verbs WHERE verb IN headline) AS sameAction
WITH @1, tool, {
  // The subquery keeps the planner from loading the vectors that the index has already scored.
  vector: coalesce((2 * candidate.nearness - 1 - $baseline) / (1 - $baseline),
                   COLLECT { RETURN @closeness(tool.embedding, @1.vector) }[0]),
  keywords: candidate.keywords,
  topic: topic,
  source_named: named,
  subject: size([term IN subject WHERE @1.terms[term]]) / (size(subject) + 0.5),
  unasked: log(1 + size([term IN headline WHERE @1.terms[term] IS NULL])),
  wrong_effect: wrongEffect,
  same_action: toInteger(sameAction),
  unasked_delete: toInteger(action = 'delete' AND NOT sameAction),
  lists: toInteger(action = 'list'),
  lists_plural: toInteger(action = 'list' AND coalesce(subject[-1] IN @1.plurals, false)),
  one_of_plural: toInteger(
    action = 'get' AND coalesce(subject[-1] IN @1.plurals, false) AND (tool.operation ENDS WITH '}' OR NOT tool.operation CONTAINS '/')
  ),
  takes_given: toInteger(@1.given <> [] AND EXISTS {
    (tool)-[:CONSUMES {required: true}]->(field) WHERE any(ending IN @1.given WHERE '_' + field.name CONTAINS ending)
  }),
  yields_setting: toInteger(action IN ['list', 'create'] AND coalesce(subject[-1] IN @1.setting, false)),
  takes_nothing: toInteger(NOT tool.takes_values),
  size: log(tool.tokens),
  deprecated: toInteger(tool.deprecated)
} AS signals
