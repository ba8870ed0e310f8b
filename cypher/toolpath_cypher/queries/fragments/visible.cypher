// Whether the caller may see a tool. A saved plan is hidden with any of its steps.
CASE
  WHEN $only = {} THEN true
  ELSE all(checked IN [@1] + [(@1)-[:CALLS]->(callee) | callee] WHERE @allowed(checked))
END
