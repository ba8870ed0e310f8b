// Whether a tool's own properties pass. $only maps each restricted property to the set of its allowed values.
all(key IN keys($only) WHERE any(value IN [] + CASE key
  WHEN 'effect_basis' THEN @basis(@1)
  ELSE @1[split(key, ' ')[0]]
END WHERE $only[key][value]))
