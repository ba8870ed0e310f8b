// Finds the fields of the same name in a catalog's other sources.
CREATE INDEX toolpath_field_name IF NOT EXISTS FOR (n:Field) ON (n.toolpath_name)
