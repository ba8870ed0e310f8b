// Scores each request's candidates as the tool that finishes it.
// `focus` is what the request asks for: "who directed" in "who directed the top rated movie".
UNWIND $requests AS request
CALL (request) {
  UNWIND request.candidates AS candidate
  MATCH (tool:ToolSchema {toolpath_key: $catalog + candidate.name})
  RETURN collect(candidate {.*, tool: tool}) AS candidates
}
// A tool that takes what a well-fitting one returns finishes that one's job, and inherits its fit.
CALL (candidates) {
  UNWIND [other IN candidates[..$w.lookups] WHERE other.tool.effect <> 'write'] AS other
  WITH other, other.tool AS lookup
  RETURN collect({
    tool: lookup, fit: other.fit,
    fields: [(lookup)-[gives:PRODUCES]->(field) WHERE coalesce(gives.confidence, 1.0) >= $w.least_gift | field],
    linked: [(lookup)-[:FEEDS]->(next) | next] + [(lookup)<-[:REQUIRES|CONSULTS]-(next) | next],
    unlinked: [(lookup)-[:UNLINKED]->(next) | next]
  }) AS lookups
}
UNWIND candidates AS candidate
WITH request, lookups, candidate, candidate.tool AS tool
WITH request, candidate, tool, tool.subject_terms AS subject, lookups,
     [(tool)-[:CONSUMES {required: true}]->(field) | field] AS needs
WITH request, candidate, tool, subject, [
       other IN lookups WHERE other.tool <> tool AND (other.tool.resource <> tool.resource OR request.plural = '') AND NOT tool IN other.unlinked
         AND (tool IN other.linked OR any(field IN needs WHERE field IN other.fields))
     ][0] AS lookup
WITH request, candidate, tool, lookup.tool.name AS lookup, {
  fit: candidate.fit,
  finishes: CASE WHEN lookup IS NULL THEN 0.0
    ELSE $w.finishes * lookup.fit + $w.inherits * CASE WHEN lookup.fit > candidate.fit THEN lookup.fit - candidate.fit ELSE 0.0 END END,
  focus: candidate.suits * request.stress * ($w.focus * (2 * vector.similarity.cosine(tool.embedding, request.focus) - 1 - $baseline) / (1 - $baseline)
    + $w.focus_keywords * candidate.focus_keywords
    + CASE WHEN any(term IN tool.resource_terms[-1..] WHERE term IN request.focus_terms) THEN $w.focus_resource ELSE 0.0 END),
  number: CASE WHEN NOT request.plural IN tool.resource_terms THEN 0.0 WHEN tool.action = 'get' THEN -$w.one_for_many
    WHEN tool.action = 'list' THEN $w.many ELSE 0.0 END,
  answer: CASE WHEN request.answers <> [] AND EXISTS {
      (tool)-[gives:PRODUCES]->(:Field)-[:OF]->(resource) WHERE resource.name IN request.answers AND gives.many AND gives.confidence >= 0.6
    } THEN $w.answer ELSE 0.0 END,
  unasked: -$w.unasked * size([term IN subject[-3..] WHERE NOT term IN request.terms])
    - CASE WHEN tool.action = 'search' AND NOT request.searches THEN $w.search ELSE 0.0 END
    - CASE WHEN request.names_a_thing AND NOT tool.takes_values THEN $w.unused_name ELSE 0.0 END,
  action: coalesce(request.actions[tool.action], 0.0)
    + CASE WHEN request.verb IN subject THEN $w.verb ELSE 0.0 END
    + CASE WHEN request.actions[tool.action] > 0 AND tool.resource_terms[-1] IN request.focus_terms THEN $w.object ELSE 0.0 END,
  boost: candidate.boost
} AS parts
RETURN request.position AS position, tool.name AS name, tool.subject_terms AS subject, lookup, parts, candidate.fit AS fit,
       reduce(sum = 0.0, part IN keys(parts) | sum + parts[part]) AS score
ORDER BY position, score DESC, name
