# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments.

xero-projects:
  entities:
    project:
      also: [job]
    task:
      also: [project_task]
    time:
      name: [description]
      also: [time_entry, timesheet_entry, time_log]
      created: dateEnteredUtc
    project_user:
      also: [user, staff_member, team_member]
    xero_tenant:
      also: [tenant, organisation, organization]
  tools:
    GET /Projects:
      parameters:
        states: {filters: status}
    GET /Projects/{projectId}/Tasks:
      paging: {by: page, parameter: page, first: 1, size: pageSize, max: 500, pages: pagination.pageCount}
    GET /Projects/{projectId}/Time:
      parameters:
        states: {filters: status, op: in}
        dateAfterUtc: {filters: dateUtc, op: gte}
        dateBeforeUtc: {filters: dateUtc, op: lte}
      paging: {by: page, parameter: page, first: 1, size: pageSize, max: 500, pages: pagination.pageCount}

# studied: 1e267a941fcf 2e890fcaf063 4301b25f689f 51e674a89177 5ba7cee81d7d 66b643957e9b 95e5802a338e a0d58520eeff
# studied: a8eb96b37a8d afb732e37f96 bfeeebec2a19 c4011ff1d191 c758a7416a99 d2cb1d20a433 d920f643126d d9ba7692d37f
