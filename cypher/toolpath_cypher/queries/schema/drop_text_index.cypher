// Part of dropping a catalog.
DROP INDEX toolpath_CATALOG_ID_text IF EXISTS
