// The saved plans that call any of these tools.
UNWIND $names AS name
MATCH (:ToolSchema {toolpath_key: $catalog + name})<-[:CALLS]-(plan:ToolSchema)
WITH DISTINCT plan
RETURN @stored(plan) AS plan
ORDER BY plan.name
