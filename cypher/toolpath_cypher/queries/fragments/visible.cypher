// Whether the caller may see a tool. $only maps each restricted property to the set of its allowed values.
all(key IN keys($only) WHERE any(value IN [] + @1[key] WHERE $only[key][value]))
