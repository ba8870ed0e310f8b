// Whether people unlinked a producer (1) from a consumer (2), for a parameter (3) and a path (4). Null means any.
EXISTS {
  (@1)-[ban:UNLINKED]->(@2) WHERE coalesce(ban.parameter = @3, true) AND coalesce(ban.path = @4, true)
}
