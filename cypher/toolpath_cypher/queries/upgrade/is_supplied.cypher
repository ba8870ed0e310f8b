// Whether some tool returns the rows whose key a parameter takes.
RETURN EXISTS {
  (:ToolSchema {toolpath_key: $catalog + $consumer})-[:CONSUMES {parameter: $parameter}]->()-[:OF]->()<-[:RETURNS]-()
} AS is_supplied
