// What planning knows of a tool (1): the keys that it takes and gives, and what people said about it.
{
  tool: @stored(@1),
  subject: @1.subject_terms,
  needs: [(@1)-[takes:CONSUMES]->(taken) WHERE takes.required OR coalesce(takes.confidence, 1.0) >= $sure | {
    parameter: takes.parameter, place: coalesce(takes.place, takes.parameter), field: taken.name, source: taken.source,
    required: coalesce(takes.required, false), confidence: coalesce(takes.confidence, 1.0),
    rank: coalesce(takes.rank, 0), scope: coalesce(takes.scope, []), collection: takes.collection
  }],
  outputs: [(@1)-[yields:PRODUCES]->(yielded) WHERE coalesce(yields.confidence, 1.0) >= $least | {
    path: coalesce(yields.path, ''), field: yielded.name, confidence: coalesce(yields.confidence, 1.0)
  }],
  linked: [(@1)<-[fed:FEEDS]-() WHERE coalesce(fed.evidence, 'manual') IN ['manual', 'trace'] | fed.parameter],
  declared: [(@1)<-[told:FEEDS {evidence: 'declared'}]-() | told.parameter],
  is_curated: EXISTS { (@1)<-[:FEEDS|MAY_FEED|UNLINKED]-() },
  requires: [(@1)-[:REQUIRES]->(first:ToolSchema) WHERE @visible(first) | first.name]
}
