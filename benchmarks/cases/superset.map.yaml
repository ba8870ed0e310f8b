# A model's answers to a study's briefs, less those that name what inference no longer makes. It saw no goal.
superset:
  entities:
    annotation:
      name: [short_descr]
    chart:
      name: [slice_name]
      also: [slice, visualization, graph]
      fields:
        datasource_id: {is: dataset.id}
        datasource_uuid: {is: none}
        last_saved_by.id: {is: user.id}
        form_data.slice_id: {is: chart.id}
        certified_by: {is: none}
    data:
      fields:
        query: {is: none}
    related:
      name: [text]
    dashboard:
      also: [board]
      fields:
        certified_by: {is: none}
    embedded_dashboard:
      belongs_to: dashboard
    database_table:
      key: value
      name: [value]
    dataset:
      belongs_to: database
      name: [table_name]
      also: [dashboard_dataset]
    drill_information:
      fields:
        id: {is: dataset.id}
    log_2:
      also: [audit_log, action_log]
      created: dttm
      fields:
        slice_id: {is: chart.id}
    activity:
      name: [item_title]
      created: time
    report:
      also: [report_schedule, alert]
    rowlevelsecurity:
      also: [rls, rls_rule, row_level_security_rule]
      fields:
        tables[].id: {is: dataset.id}
    log:
      fields:
        result.slice_id: {is: chart.id}
    report_log:
      also: [report_execution]
      created: start_dttm
    group:
      name: [name, label]
    permission_resource:
      name: ["{permission.name} on {view_menu.name}"]
      also: [permission_view_menu]
    resource:
      also: [view_menu]
    database:
      also: [db]
      fields:
        explore_database_id: {is: database.id}
    query:
      also: [updated_since]
      created: start_time
      fields:
        start_time: {type: time, unit: ms}
        end_time: {type: time, unit: ms}
        client_id: {type: string}
    role_permission:
      name: ["{permission_name} on {view_menu_name}"]
      fields:
        id: {is: permission_resource.id}
    tag:
      key: id
    object:
      fields:
        creator: {is: none}
  tools:
    DELETE /api/v1/annotation_layer/:
      examples: [remove several annotation layers at once]
      parameters:
        q: {is: annotation_layer.id}
    GET /api/v1/annotation_layer/:
      examples: [which annotation layers do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/annotation_layer/:
      examples: [add a new annotation layer]
    GET /api/v1/annotation_layer/_info:
      examples: [which filter operators exist for annotation layers]
    GET /api/v1/annotation_layer/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    DELETE /api/v1/annotation_layer/{pk}:
      examples: [remove this annotation layer]
    GET /api/v1/annotation_layer/{pk}:
      examples: [show me this annotation layer]
      returns: [{entity: annotation_layer, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result, changed_on, changed_on_delta_humanized, created_on, changed_by, created_by]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/annotation_layer/{pk}:
      examples: [rename or edit this annotation layer]
    DELETE /api/v1/annotation_layer/{pk}/annotation/:
      description: Delete several annotations.
      examples: [remove several annotations at once]
      parameters:
        q: {is: annotation.id}
    GET /api/v1/annotation_layer/{pk}/annotation/:
      description: List annotations.
      examples: [which annotations do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/annotation_layer/{pk}/annotation/:
      description: Create one annotation.
      examples: [add a new annotation]
    DELETE /api/v1/annotation_layer/{pk}/annotation/{annotation_id}:
      description: Delete one annotation.
      examples: [remove this annotation]
    GET /api/v1/annotation_layer/{pk}/annotation/{annotation_id}:
      description: Get one annotation.
      examples: [show me this annotation]
      returns: [{entity: annotation, at: result, covers: one, lacks: [result, changed_on_delta_humanized, changed_by, created_by]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/annotation_layer/{pk}/annotation/{annotation_id}:
      description: Update one annotation.
      examples: [rename or edit this annotation]
    POST /api/v1/cachekey/invalidate:
      parameters:
        datasource_uids: {is: none}
    DELETE /api/v1/chart/:
      examples: [remove several charts at once]
      parameters:
        q: {is: chart.id}
    GET /api/v1/chart/:
      examples: [which charts do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/chart/:
      examples: [add a new chart]
      parameters:
        datasource_id: {is: dataset.id}
        certified_by: {is: none}
    GET /api/v1/chart/_info:
      examples: [which filter operators exist for charts]
    POST /api/v1/chart/data:
      parameters:
        datasource.id: {is: dataset.id}
    GET /api/v1/chart/export/:
      examples: [back up these charts]
      parameters:
        q: {is: chart.id}
    GET /api/v1/chart/favorite_status/:
      parameters:
        q: {is: chart.id}
    POST /api/v1/chart/import/:
      examples: [restore charts from a backup]
    GET /api/v1/chart/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    GET /api/v1/chart/{id_or_uuid}:
      examples: [show me this chart]
    DELETE /api/v1/chart/{pk}:
      examples: [remove this chart]
    PUT /api/v1/chart/{pk}:
      examples: [rename or edit this chart]
      parameters:
        datasource_id: {is: dataset.id}
        certified_by: {is: none}
        tags: {is: tag.id}
    GET /api/v1/chart/{pk}/data/:
      examples: [show the numbers behind this chart]
    DELETE /api/v1/chart/{pk}/favorites/:
      examples: [unstar this chart]
    POST /api/v1/chart/{pk}/favorites/:
      examples: [star this chart]
    DELETE /api/v1/css_template/:
      examples: [remove several stylesheets at once]
      parameters:
        q: {is: css_template.id}
    GET /api/v1/css_template/:
      examples: [which stylesheets do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/css_template/:
      examples: [add a new stylesheet]
    GET /api/v1/css_template/_info:
      examples: [which filter operators exist for stylesheets]
    GET /api/v1/css_template/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    DELETE /api/v1/css_template/{pk}:
      examples: [remove this stylesheet]
    GET /api/v1/css_template/{pk}:
      examples: [show me this stylesheet]
      returns: [{entity: css_template, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result, created_on]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/css_template/{pk}:
      examples: [rename or edit this stylesheet]
    DELETE /api/v1/dashboard/:
      examples: [remove several dashboards at once]
      parameters:
        q: {is: dashboard.id}
    GET /api/v1/dashboard/:
      examples: [which dashboards do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/dashboard/:
      examples: [add a new dashboard]
      parameters:
        roles: {is: role.id}
        certified_by: {is: none}
    GET /api/v1/dashboard/_info:
      examples: [which filter operators exist for dashboards]
    GET /api/v1/dashboard/export/:
      examples: [back up these dashboards]
      parameters:
        q: {is: dashboard.id}
    GET /api/v1/dashboard/favorite_status/:
      parameters:
        q: {is: dashboard.id}
    POST /api/v1/dashboard/import/:
      examples: [restore dashboards from a backup]
    GET /api/v1/dashboard/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    GET /api/v1/dashboard/{id_or_slug}:
      examples: [show me this dashboard]
      parameters:
        q.columns: {is: none}
    GET /api/v1/dashboard/{id_or_slug}/charts:
      examples: [which graphs are on this dashboard]
    POST /api/v1/dashboard/{id_or_slug}/copy/:
      examples: [clone the sales dashboard]
    DELETE /api/v1/dashboard/{pk}:
      examples: [remove this dashboard]
    PUT /api/v1/dashboard/{pk}:
      examples: [rename or edit this dashboard]
      parameters:
        roles: {is: role.id}
        certified_by: {is: none}
        tags: {is: tag.id}
    DELETE /api/v1/dashboard/{pk}/favorites/:
      examples: [unstar this dashboard]
    POST /api/v1/dashboard/{pk}/favorites/:
      examples: [star this dashboard]
    GET /api/v1/database/:
      examples: [which database connections do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/database/:
      examples: [add a new database connection]
    GET /api/v1/database/_info:
      examples: [which filter operators exist for database connections]
    GET /api/v1/database/export/:
      examples: [back up these database connections]
      parameters:
        q: {is: database.id}
    POST /api/v1/database/import/:
      examples: [restore database connections from a backup]
    GET /api/v1/database/oauth2/:
      effect: write
    GET /api/v1/database/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    DELETE /api/v1/database/{pk}:
      examples: [remove this database connection]
    GET /api/v1/database/{pk}:
      examples: [show me this database connection]
      returns: [{entity: database, at: result, covers: one, lacks: [result, changed_on, changed_on_delta_humanized, changed_by, created_by, extra, explore_database_id, allow_multi_catalog, allows_cost_estimate, allows_subquery, allows_virtual_table_explore, disable_data_preview, disable_drill_to_detail]}]
    PUT /api/v1/database/{pk}:
      examples: [rename or edit this database connection]
    GET /api/v1/database/{pk}/related_objects/:
      returns: [{entity: chart, at: "charts.result[]", covers: all, lacks: [cache_timeout, certification_details, certified_by, changed_on_delta_humanized, datasource_id, datasource_name_text, datasource_type, datasource_url, datasource_uuid, description, is_managed_externally, params, query_context, thumbnail_url, url, uuid, changed_by_name, changed_on_dttm, changed_on_utc, created_by_name, created_on_delta_humanized, description_markeddown, edit_url, last_saved_at, slice_url, changed_on, dashboards, owners, tags, changed_by, created_by, form_data, last_saved_by, table]}, {entity: dashboard, at: "dashboards.result[]", covers: all, lacks: [certification_details, certified_by, changed_by_name, changed_on, changed_on_delta_humanized, "charts[]", created_on_delta_humanized, css, dashboard_title, is_managed_externally, position_json, published, theme, thumbnail_url, url, uuid, changed_on_utc, status, changed_by, created_by, custom_tags, owners, roles, tags]}]
    GET /api/v1/database/{pk}/table_metadata/:
      returns: [{entity: table, at: "", covers: one, lacks: [schema_name]}]
      parameters:
        name: {is: table.name}
    GET /api/v1/database/{pk}/table_metadata/extra/:
      parameters:
        name: {is: table.name}
    POST /api/v1/database/{pk}/upload/:
      parameters:
        table_name: {is: none}
    DELETE /api/v1/dataset/:
      examples: [remove several datasets at once]
      parameters:
        q: {is: dataset.id}
    GET /api/v1/dataset/:
      examples: [which datasets do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/dataset/:
      examples: [add a new dataset]
      parameters:
        owners: {is: user.id}
    GET /api/v1/dataset/_info:
      examples: [which filter operators exist for datasets]
    GET /api/v1/dataset/distinct/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/dataset/duplicate:
      examples: [clone this dataset]
      parameters:
        base_model_id: {is: dataset.id}
        table_name: {is: none}
    GET /api/v1/dataset/export/:
      examples: [back up these datasets]
      parameters:
        q: {is: dataset.id}
    POST /api/v1/dataset/import/:
      examples: [restore datasets from a backup]
    GET /api/v1/dataset/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    PUT /api/v1/dataset/warm_up_cache:
      parameters:
        table_name: {is: dataset.table_name}
    GET /api/v1/dataset/{id_or_uuid}:
      examples: [show me this dataset]
      returns: [{entity: dataset, at: result, covers: one, lacks: [result, changed_by_name, changed_on_delta_humanized, changed_on_utc, explore_url, changed_by.id]}]
      parameters:
        q.columns: {is: none}
    GET /api/v1/dataset/{id_or_uuid}/related_objects:
      examples: [what uses this dataset]
      returns: [{entity: chart, at: "charts.result[]", covers: all, lacks: [cache_timeout, certification_details, certified_by, changed_on_delta_humanized, datasource_id, datasource_name_text, datasource_type, datasource_url, datasource_uuid, description, is_managed_externally, params, query_context, thumbnail_url, url, uuid, changed_by_name, changed_on_dttm, changed_on_utc, created_by_name, created_on_delta_humanized, description_markeddown, edit_url, last_saved_at, slice_url, changed_on, dashboards, owners, tags, changed_by, created_by, form_data, last_saved_by, table]}, {entity: dashboard, at: "dashboards.result[]", covers: all, lacks: [certification_details, certified_by, changed_by_name, changed_on, changed_on_delta_humanized, "charts[]", created_on_delta_humanized, css, dashboard_title, is_managed_externally, position_json, published, theme, thumbnail_url, url, uuid, changed_on_utc, status, changed_by, created_by, custom_tags, owners, roles, tags]}]
    DELETE /api/v1/dataset/{pk}:
      examples: [remove this dataset]
    PUT /api/v1/dataset/{pk}:
      examples: [rename or edit this dataset]
      parameters:
        owners: {is: user.id}
        table_name: {is: none}
        columns[].uuid: {is: none}
        metrics[].uuid: {is: none}
    GET /api/v1/datasource/{datasource_type}/{datasource_id}/column/{column_name}/values/:
      name: get_datasource_column_values
      parameters:
        datasource_id: {is: dataset.id}
    POST /api/v1/datasource/{datasource_type}/{datasource_id}/validate_expression/:
      name: validate_datasource_expression
      parameters:
        datasource_id: {is: dataset.id}
    GET /api/v1/embedded_dashboard/{uuid}:
      description: Get an embedded dashboard configuration by its uuid.
    GET /api/v1/explore/:
      parameters:
        datasource_id: {is: dataset.id}
        slice_id: {is: chart.id}
    POST /api/v1/explore/form_data:
      parameters:
        datasource_id: {is: dataset.id}
    PUT /api/v1/explore/form_data/{key}:
      parameters:
        datasource_id: {is: dataset.id}
    GET /api/v1/explore/permalink/{key}:
      returns: []
    GET /api/v1/log/:
      examples: [which audit events do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/log/:
      description: Create one audit event.
      examples: [add a new audit event]
    GET /api/v1/log/recent_activity/:
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size}
    GET /api/v1/log/{pk}:
      examples: [show me this audit event]
      returns: [{entity: log_2, at: result, covers: one}]
      parameters:
        q.columns: {is: none}
    GET /api/v1/me/:
      examples: [who am I]
    GET /api/v1/query/:
      examples: [which SQL runs do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    GET /api/v1/query/distinct/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    GET /api/v1/query/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/query/stop:
      examples: [cancel the running SQL]
      returns: []
      parameters:
        client_id: {is: query.client_id}
    GET /api/v1/query/updated_since:
      returns: [{entity: query, at: "result[]", covers: some}]
    GET /api/v1/query/{pk}:
      examples: [show me this SQL run]
      returns: [{entity: query, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result, user, sql_tables, database.database_name]}]
      parameters:
        q.columns: {is: none}
    DELETE /api/v1/report/:
      examples: [remove several scheduled alerts at once]
      parameters:
        q: {is: report.id}
    GET /api/v1/report/:
      examples: [which scheduled alerts do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/report/:
      examples: [add a new scheduled alert]
    GET /api/v1/report/_info:
      examples: [which filter operators exist for scheduled alerts]
    GET /api/v1/report/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    GET /api/v1/report/slack_channels/:
      returns: []
      parameters:
        q: {searches: []}
    DELETE /api/v1/report/{pk}:
      examples: [remove this scheduled alert]
    GET /api/v1/report/{pk}:
      examples: [show me this scheduled alert]
      returns: [{entity: report, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result, changed_on, changed_on_delta_humanized, created_on, crontab_humanized, changed_by, created_by, chart_id, dashboard_id]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/report/{pk}:
      examples: [rename or edit this scheduled alert]
    GET /api/v1/report/{pk}/log/:
      examples: [did the alert fire last night]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    GET /api/v1/report/{pk}/log/{log_id}:
      returns: [{entity: report_log, at: result, covers: one}]
      parameters:
        q.columns: {is: none}
        log_id: {is: report_log.id}
    DELETE /api/v1/rowlevelsecurity/:
      examples: [remove several row level security rules at once]
      parameters:
        q: {is: rowlevelsecurity.id}
    GET /api/v1/rowlevelsecurity/:
      examples: [which row level security rules do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/rowlevelsecurity/:
      examples: [add a new row level security rule]
      parameters:
        roles: {is: role.id}
        tables: {is: dataset.id}
    GET /api/v1/rowlevelsecurity/_info:
      examples: [which filter operators exist for row level security rules]
    GET /api/v1/rowlevelsecurity/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    DELETE /api/v1/rowlevelsecurity/{pk}:
      examples: [remove this row level security rule]
    GET /api/v1/rowlevelsecurity/{pk}:
      examples: [show me this row level security rule]
      returns: [{entity: rowlevelsecurity, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result, changed_on_delta_humanized, changed_by]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/rowlevelsecurity/{pk}:
      examples: [rename or edit this row level security rule]
      parameters:
        roles: {is: role.id}
        tables: {is: dataset.id}
    DELETE /api/v1/saved_query/:
      examples: [remove several stored SQL snippets at once]
      parameters:
        q: {is: saved_query.id}
    GET /api/v1/saved_query/:
      examples: [which stored SQL snippets do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/saved_query/:
      examples: [add a new stored SQL snippet]
    GET /api/v1/saved_query/_info:
      examples: [which filter operators exist for stored SQL snippets]
    GET /api/v1/saved_query/distinct/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    GET /api/v1/saved_query/export/:
      examples: [back up these stored SQL snippets]
      parameters:
        q: {is: saved_query.id}
    POST /api/v1/saved_query/import/:
      examples: [restore stored SQL snippets from a backup]
    GET /api/v1/saved_query/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    DELETE /api/v1/saved_query/{pk}:
      examples: [remove this stored SQL snippet]
    GET /api/v1/saved_query/{pk}:
      examples: [show me this stored SQL snippet]
      returns: [{entity: saved_query, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result, created_on, db_id, extra, last_run_delta_humanized, rows, tags]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/saved_query/{pk}:
      examples: [rename or edit this stored SQL snippet]
    GET /api/v1/security/groups/:
      description: List groups.
      examples: [which groups do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/security/groups/:
      description: Create one group.
      examples: [add a new group]
      parameters:
        roles: {is: role.id}
        users: {is: user.id}
    GET /api/v1/security/groups/_info:
      examples: [which filter operators exist for groups]
    DELETE /api/v1/security/groups/{pk}:
      description: Delete one group.
      examples: [remove this group]
    GET /api/v1/security/groups/{pk}:
      description: Get one group.
      examples: [show me this group]
      returns: [{entity: group, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/security/groups/{pk}:
      description: Update one group.
      examples: [rename or edit this group]
      parameters:
        roles: {is: role.id}
        users: {is: user.id}
    GET /api/v1/security/permissions-resources/:
      description: List permission-resource pairs.
      examples: [which permission-resource pairs do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/security/permissions-resources/:
      description: Create one permission-resource pair.
      examples: [add a new permission-resource pair]
      parameters:
        view_menu_id: {is: resource.id}
    GET /api/v1/security/permissions-resources/_info:
      examples: [which filter operators exist for permission-resource pairs]
    DELETE /api/v1/security/permissions-resources/{pk}:
      description: Delete one permission-resource pair.
      examples: [remove this permission-resource pair]
    GET /api/v1/security/permissions-resources/{pk}:
      description: Get one permission-resource pair.
      examples: [show me this permission-resource pair]
      returns: [{entity: permission_resource, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/security/permissions-resources/{pk}:
      description: Update one permission-resource pair.
      examples: [rename or edit this permission-resource pair]
      parameters:
        view_menu_id: {is: resource.id}
    GET /api/v1/security/permissions/:
      description: List permissions.
      examples: [which permissions do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    GET /api/v1/security/permissions/_info:
      examples: [which filter operators exist for permissions]
    GET /api/v1/security/permissions/{pk}:
      description: Get one permission.
      examples: [show me this permission]
      returns: [{entity: permission, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result]}]
      parameters:
        q.columns: {is: none}
    GET /api/v1/security/resources/:
      description: "List resource (view menu)s."
      examples: ["which resource (view menu)s do we have"]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/security/resources/:
      description: "Create one resource (view menu)."
      examples: ["add a new resource (view menu)"]
    GET /api/v1/security/resources/_info:
      examples: ["which filter operators exist for resource (view menu)s"]
    DELETE /api/v1/security/resources/{pk}:
      description: "Delete one resource (view menu)."
      examples: ["remove this resource (view menu)"]
    GET /api/v1/security/resources/{pk}:
      description: "Get one resource (view menu)."
      examples: ["show me this resource (view menu)"]
      returns: [{entity: resource, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/security/resources/{pk}:
      description: "Update one resource (view menu)."
      examples: ["rename or edit this resource (view menu)"]
    GET /api/v1/security/roles/:
      description: List roles.
      examples: [which roles do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/security/roles/:
      description: Create one role.
      examples: [add a new role]
    GET /api/v1/security/roles/_info:
      examples: [which filter operators exist for roles]
    GET /api/v1/security/roles/search/:
      returns: [{entity: role, at: "result[]", covers: all, lacks: ["show_columns[]", show_title, description_columns, label_columns, result]}]
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    DELETE /api/v1/security/roles/{pk}:
      description: Delete one role.
      examples: [remove this role]
    GET /api/v1/security/roles/{pk}:
      description: Get one role.
      examples: [show me this role]
      returns: [{entity: role, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result, "permission_ids[]", "user_ids[]", "group_ids[]"]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/security/roles/{pk}:
      description: Update one role.
      examples: [rename or edit this role]
    PUT /api/v1/security/roles/{role_id}/groups:
      description: Replace the groups that have a role.
    POST /api/v1/security/roles/{role_id}/permissions:
      description: Replace the permissions of a role.
      parameters:
        permission_view_menu_ids: {is: permission_resource.id}
    GET /api/v1/security/roles/{role_id}/permissions/:
      description: List the permissions that a role grants.
      examples: [what can Gamma do]
    PUT /api/v1/security/roles/{role_id}/users:
      description: Replace the users that have a role.
    GET /api/v1/security/user_registrations/:
      description: List user registrations.
      examples: [which user registrations do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/security/user_registrations/:
      description: Create one user registration.
      examples: [add a new user registration]
    GET /api/v1/security/user_registrations/_info:
      examples: [which filter operators exist for user registrations]
    GET /api/v1/security/user_registrations/distinct/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    GET /api/v1/security/user_registrations/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    DELETE /api/v1/security/user_registrations/{pk}:
      description: Delete one user registration.
      examples: [remove this user registration]
    GET /api/v1/security/user_registrations/{pk}:
      description: Get one user registration.
      examples: [show me this user registration]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/security/user_registrations/{pk}:
      description: Update one user registration.
      examples: [rename or edit this user registration]
    GET /api/v1/security/users/:
      description: List users.
      examples: [which users do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/security/users/:
      description: Create one user.
      examples: [add a new user]
      parameters:
        roles: {is: role.id}
        groups: {is: group.id}
    GET /api/v1/security/users/_info:
      examples: [which filter operators exist for users]
    DELETE /api/v1/security/users/{pk}:
      description: Delete one user.
      examples: [remove this user]
    GET /api/v1/security/users/{pk}:
      description: Get one user.
      examples: [show me this user]
      returns: [{entity: user, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result, is_active, is_anonymous, permissions, userId]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/security/users/{pk}:
      description: Update one user.
      examples: [rename or edit this user]
      parameters:
        roles: {is: role.id}
        groups: {is: group.id}
    POST /api/v1/sqllab/execute/:
      effect: write
      examples: [run this SELECT on the warehouse]
    GET /api/v1/sqllab/export/{client_id}/:
      parameters:
        client_id: {is: query.client_id}
    POST /api/v1/sqllab/export_streaming/:
      parameters:
        client_id: {is: query.client_id}
    DELETE /api/v1/tag/:
      examples: [remove several labels at once]
      parameters:
        q: {is: tag.name}
    GET /api/v1/tag/:
      examples: [which labels do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/tag/:
      examples: [add a new label]
    GET /api/v1/tag/_info:
      examples: [which filter operators exist for labels]
    GET /api/v1/tag/favorite_status/:
      parameters:
        q: {is: tag.id}
    GET /api/v1/tag/get_objects/:
      returns: [{entity: object, at: "result[]", covers: some}]
    GET /api/v1/tag/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/tag/{object_type}/{object_id}/:
      parameters:
        object_id: {is: none}
        object_type: {is: none}
    DELETE /api/v1/tag/{object_type}/{object_id}/{tag}/:
      parameters:
        object_id: {is: none}
        object_type: {is: none}
        tag: {is: tag.name}
    DELETE /api/v1/tag/{pk}:
      examples: [remove this label]
    GET /api/v1/tag/{pk}:
      examples: [show me this label]
      returns: [{entity: tag, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result, object_type]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/tag/{pk}:
      examples: [rename or edit this label]
    DELETE /api/v1/tag/{pk}/favorites/:
      examples: [unstar this label]
    POST /api/v1/tag/{pk}/favorites/:
      examples: [star this label]
    DELETE /api/v1/theme/:
      examples: [remove several themes at once]
      parameters:
        q: {is: theme.id}
    GET /api/v1/theme/:
      examples: [which themes do we have]
      parameters:
        q.columns: {is: none}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    POST /api/v1/theme/:
      examples: [add a new theme]
    GET /api/v1/theme/_info:
      examples: [which filter operators exist for themes]
    GET /api/v1/theme/export/:
      examples: [back up these themes]
      parameters:
        q: {is: theme.id}
    POST /api/v1/theme/import/:
      examples: [restore themes from a backup]
    GET /api/v1/theme/related/{column_name}:
      parameters:
        q.filter: {searches: [text]}
      paging: {by: page, parameter: q.page, first: 0, size: q.page_size, total: count}
    DELETE /api/v1/theme/{pk}:
      examples: [remove this theme]
    GET /api/v1/theme/{pk}:
      examples: [show me this theme]
      returns: [{entity: theme, at: result, covers: one, lacks: ["show_columns[]", show_title, description_columns, label_columns, result, changed_by_name, created_on]}]
      parameters:
        q.columns: {is: none}
    PUT /api/v1/theme/{pk}:
      examples: [rename or edit this theme]
  me: GET /api/v1/me/
