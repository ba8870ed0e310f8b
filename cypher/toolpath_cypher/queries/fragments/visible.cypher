// Whether the caller may see a tool. A saved plan is hidden with any of its steps.
CASE
  WHEN $only = {} THEN true
  WHEN @allowed(@1) THEN all(planned IN [(@1)-[:CALLS]->(callee) | callee] WHERE @allowed(planned))
  ELSE false
END
