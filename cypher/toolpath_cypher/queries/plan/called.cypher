// The called tools, with what people and documents said of their inputs.
UNWIND $tools AS name
MATCH (tool:ToolSchema {toolpath_key: $catalog + name})<-[:OFFERS]-(source:Source)
RETURN @signature(tool) AS signature, coalesce(source.callable, true) AS is_callable,
       [(tool)<-[flow:FEEDS|MAY_FEED]-(producer) WHERE type(flow) = 'FEEDS' OR flow.lesson IN $shadow |
         {tool: producer.name, parameter: flow.parameter, evidence: coalesce(flow.evidence, 'manual')}] AS links,
       [(tool)<-[ban:UNLINKED]-(producer) | {tool: producer.name, parameter: ban.parameter, path: ban.path}] AS bans,
       @revision() AS revision
