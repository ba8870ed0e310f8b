# A model's answers to a study's briefs, less those that name what inference no longer makes. It saw no goal.
zenml:
  entities:
    artifact_version:
      name: [body.version]
      fields:
        resources.producer_step_run_id: {is: step.id}
        resources.producer_pipeline_run_id: {is: run.id}
        body.artifact_store_id: {is: component.id}
    flavor:
      fields:
        metadata.connector_type: {is: service_connector_type.connector_type}
    log:
      fields:
        body.artifact_store_id: {is: component.id}
        body.log_store_id: {is: component.id}
        metadata.artifact_store_id: {is: component.id}
        metadata.log_store_id: {is: component.id}
    information:
      fields:
        pro_workspace_id: {is: none}
    model_version_artifact:
      belongs_to: model_version
    model_version_pipeline_run:
      belongs_to: model_version
    pipeline_snapshot:
      also: [snapshot, pipeline_deployment]
      fields:
        metadata.pipeline_configuration.tags[]: {is: tag.name}
    project:
      also: [workspace]
    run_wait_condition:
      also: [wait_condition]
      fields:
        body.resolved_by_user_id: {is: user.id}
        body.poller_instance_id: {is: none}
    entry:
      name: [message]
    tag:
      also: [label]
    code_repository:
      also: [repo, git_repository]
    run:
      also: [pipeline_run, execution]
      fields:
        metadata.config.tags[]: {is: tag.name}
        metadata.orchestrator_run_id: {is: none}
        metadata.trigger_execution_info.upstream_run_id: {is: run.id}
        metadata.trigger_execution_info.upstream_pipeline_ids[]: {is: pipeline.id}
    schedule:
      fields:
        metadata.orchestrator_id: {is: component.id}
    component:
      also: [stack_component, orchestrator, deployer]
      fields:
        body.flavor_name: {is: flavor.name}
    model_version:
      name: [name, body.number]
    service_connector:
      also: [connector]
      fields:
        body.connector_type: {is: service_connector_type.connector_type}
    run_template:
      also: [template]
    pipeline_build:
      also: [build]
  tools:
    PUT /api/v1/activate:
      name: activate_server
      parameters:
        admin_username: {is: none}
    GET /api/v1/api_token:
      name: api_token
      effect: write
    GET /api/v1/artifact_versions:
      name: list_artifact_versions
      examples: [which artifact versions do we have]
      parameters:
        tags: {is: tag.name}
        artifact_store_id: {is: component.id}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        version: {filters: body.version}
    POST /api/v1/artifact_versions:
      name: create_artifact_version
      examples: [add a new artifact version]
      parameters:
        artifact_store_id: {is: component.id}
        tags: {is: tag.name}
    DELETE /api/v1/artifact_versions:
      name: prune_artifact_versions
    POST /api/v1/artifact_versions/batch:
      name: batch_create_artifact_version
      parameters:
        body[].tags: {is: tag.name}
    GET /api/v1/artifact_versions/{artifact_version_id}:
      name: get_artifact_version
      examples: [show me this artifact version]
    PUT /api/v1/artifact_versions/{artifact_version_id}:
      name: update_artifact_version
      examples: [change this artifact version]
      parameters:
        add_tags: {is: tag.name}
        remove_tags: {is: tag.name}
    DELETE /api/v1/artifact_versions/{artifact_version_id}:
      name: delete_artifact_version
      examples: [remove this artifact version]
    GET /api/v1/artifact_versions/{artifact_version_id}/data:
      name: download_artifact_data
    GET /api/v1/artifact_versions/{artifact_version_id}/download-token:
      name: get_artifact_download_token
    GET /api/v1/artifact_versions/{artifact_version_id}/visualize:
      name: get_artifact_visualization
    GET /api/v1/artifacts:
      name: list_artifacts
      examples: [which artifacts do we have]
      parameters:
        tags: {is: tag.name}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        has_custom_name: {filters: metadata.has_custom_name}
    POST /api/v1/artifacts:
      name: create_artifact
      examples: [add a new artifact]
      parameters:
        tags: {is: tag.name}
    GET /api/v1/artifacts/{artifact_id}:
      name: get_artifact
      examples: [show me this artifact]
    PUT /api/v1/artifacts/{artifact_id}:
      name: update_artifact
      examples: [change this artifact]
      parameters:
        add_tags: {is: tag.name}
        remove_tags: {is: tag.name}
    DELETE /api/v1/artifacts/{artifact_id}:
      name: delete_artifact
      examples: [remove this artifact]
    POST /api/v1/code_repositories:
      name: create_code_repository
      examples: [add a new code repository]
    GET /api/v1/code_repositories:
      name: list_code_repositories
      examples: [which code repositories do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/code_repositories/{code_repository_id}:
      name: get_code_repository
      examples: [show me this code repository]
    PUT /api/v1/code_repositories/{code_repository_id}:
      name: update_code_repository
      examples: [change this code repository]
    DELETE /api/v1/code_repositories/{code_repository_id}:
      name: delete_code_repository
      examples: [remove this code repository]
    GET /api/v1/component-types:
      name: get_stack_component_types
    POST /api/v1/components:
      name: create_stack_component
      examples: [add a new component]
      parameters:
        flavor: {is: flavor.name}
    GET /api/v1/components:
      name: list_stack_components
      examples: [which components do we have]
      parameters:
        flavor: {is: flavor.name, filters: body.flavor_name}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        connector_id: {filters: metadata.connector.id}
    GET /api/v1/components/{component_id}:
      name: get_stack_component
      examples: [show me this component]
    PUT /api/v1/components/{component_id}:
      name: update_stack_component
      examples: [change this component]
    DELETE /api/v1/components/{component_id}:
      name: deregister_stack_component
      examples: [remove this component]
    POST /api/v1/curated_visualizations:
      name: create_curated_visualization
      examples: [add a new curated visualization]
    GET /api/v1/curated_visualizations/{visualization_id}:
      name: get_curated_visualization
      examples: [show me this curated visualization]
    PUT /api/v1/curated_visualizations/{visualization_id}:
      name: update_curated_visualization
      examples: [change this curated visualization]
    DELETE /api/v1/curated_visualizations/{visualization_id}:
      name: delete_curated_visualization
      examples: [remove this curated visualization]
    GET /api/v1/current-user:
      name: get_current_user
      examples: [who am I]
    PUT /api/v1/current-user:
      name: update_myself
    POST /api/v1/deployments:
      name: create_deployment
      examples: [add a new deployment]
      parameters:
        deployer_id: {is: component.id}
        tags: {is: tag.name}
    GET /api/v1/deployments:
      name: list_deployments
      examples: [which deployments do we have]
      parameters:
        tags: {is: tag.name}
        deployer_id: {is: component.id, filters: resources.deployer.id}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        pipeline: {filters: resources.pipeline.id}
        snapshot_id: {filters: resources.snapshot.id}
    GET /api/v1/deployments/{deployment_id}:
      name: get_deployment
      examples: [show me this deployment]
      returns: [{entity: deployment, at: "", covers: one}, {entity: curated_visualization, at: "resources.visualizations[]", covers: all}]
    PUT /api/v1/deployments/{deployment_id}:
      name: update_deployment
      examples: [change this deployment]
      parameters:
        add_tags: {is: tag.name}
        remove_tags: {is: tag.name}
    DELETE /api/v1/deployments/{deployment_id}:
      name: delete_deployment
      examples: [remove this deployment]
    POST /api/v1/device_authorization:
      name: device_authorization
    GET /api/v1/devices:
      name: list_authorized_devices
      examples: [which devices do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/devices/{device_id}:
      name: get_authorization_device
      examples: [show me this device]
    PUT /api/v1/devices/{device_id}:
      name: update_authorized_device
      examples: [change this device]
    DELETE /api/v1/devices/{device_id}:
      name: delete_authorized_device
      examples: [remove this device]
    PUT /api/v1/devices/{device_id}/verify:
      name: verify_authorized_device
    GET /api/v1/flavors:
      name: list_flavors
      examples: [which flavors do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    POST /api/v1/flavors:
      name: create_flavor
      examples: [add a new flavor]
      parameters:
        connector_type: {is: service_connector_type.connector_type}
    PATCH /api/v1/flavors/sync:
      name: sync_flavors
    GET /api/v1/flavors/{flavor_id}:
      name: get_flavor
      examples: [show me this flavor]
    PUT /api/v1/flavors/{flavor_id}:
      name: update_flavor
      examples: [change this flavor]
      parameters:
        connector_type: {is: service_connector_type.connector_type}
    DELETE /api/v1/flavors/{flavor_id}:
      name: delete_flavor
      examples: [remove this flavor]
    GET /api/v1/hook_invocations:
      name: list_hook_invocations
      examples: [which hook invocations do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    POST /api/v1/hook_invocations:
      name: create_hook_invocation
      examples: [add a new hook invocation]
    GET /api/v1/hook_invocations/{hook_invocation_id}:
      name: get_hook_invocation
      examples: [show me this hook invocation]
      returns: [{entity: hook_invocation, at: "", covers: one}, {entity: log, at: "resources.log_collection[]", covers: all}]
    DELETE /api/v1/hook_invocations/{hook_invocation_id}:
      name: delete_hook_invocation
      examples: [remove this hook invocation]
    GET /api/v1/info:
      name: server_info
    GET /api/v1/load-info:
      name: server_load_info
    POST /api/v1/login:
      name: login
    GET /api/v1/logout:
      name: logout
      effect: write
    POST /api/v1/logs:
      name: create_logs
      examples: [add a new log]
      parameters:
        artifact_store_id: {is: component.id}
        log_store_id: {is: component.id}
    GET /api/v1/logs/{logs_id}:
      name: get_logs
      examples: [show me this log]
    PUT /api/v1/logs/{logs_id}:
      name: update_logs
      examples: [change this log]
    GET /api/v1/logs/{logs_id}/entries:
      name: get_logs_entries
      parameters:
        search: {searches: [message]}
        level: {filters: level, op: gte}
        since: {filters: timestamp, op: gte}
        until: {filters: timestamp, op: lte}
    POST /api/v1/model_version_artifacts:
      name: create_model_version_artifact_link
      examples: [add a new model version artifact]
    GET /api/v1/model_version_artifacts:
      name: list_model_version_artifact_links
      examples: [which model version artifacts do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    POST /api/v1/model_version_pipeline_runs:
      name: create_model_version_pipeline_run_link
      examples: [add a new model version pipeline run]
    GET /api/v1/model_version_pipeline_runs:
      name: list_model_version_pipeline_run_links
      examples: [which model version pipeline runs do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    POST /api/v1/model_versions:
      name: create_model_version
      examples: [add a new model version]
      parameters:
        tags: {is: tag.name}
    GET /api/v1/model_versions:
      name: list_model_versions
      examples: [which model versions do we have]
      parameters:
        tags: {is: tag.name}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/model_versions/{model_version_id}:
      name: get_model_version
      examples: [show me this model version]
    PUT /api/v1/model_versions/{model_version_id}:
      name: update_model_version
      examples: [promote this version to production]
      parameters:
        add_tags: {is: tag.name}
        remove_tags: {is: tag.name}
    DELETE /api/v1/model_versions/{model_version_id}:
      name: delete_model_version
      examples: [remove this model version]
    DELETE /api/v1/model_versions/{model_version_id}/artifacts:
      name: delete_all_model_version_artifact_links
    DELETE /api/v1/model_versions/{model_version_id}/artifacts/{model_version_artifact_link_name_or_id}:
      name: delete_model_version_artifact_link
      parameters:
        model_version_artifact_link_name_or_id: {is: model_version_artifact.id}
    DELETE /api/v1/model_versions/{model_version_id}/runs/{model_version_pipeline_run_link_name_or_id}:
      name: delete_model_version_pipeline_run_link
      parameters:
        model_version_pipeline_run_link_name_or_id: {is: model_version_pipeline_run.id}
    POST /api/v1/models:
      name: create_model
      examples: [add a new model]
      parameters:
        tags: {is: tag.name}
    GET /api/v1/models:
      name: list_models
      examples: [which models do we have]
      parameters:
        tags: {is: tag.name}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/models/{model_id}:
      name: get_model
      examples: [show me this model]
    PUT /api/v1/models/{model_id}:
      name: update_model
      examples: [change this model]
      parameters:
        add_tags: {is: tag.name}
        remove_tags: {is: tag.name}
    DELETE /api/v1/models/{model_id}:
      name: delete_model
      examples: [remove this model]
    GET /api/v1/models/{model_name_or_id}/model_versions:
      name: list_model_versions_of_model
      parameters:
        tags: {is: tag.name}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/onboarding_state:
      name: get_onboarding_state
    POST /api/v1/pipeline_builds:
      name: create_build
      examples: [add a new pipeline build]
    GET /api/v1/pipeline_builds:
      name: list_builds
      examples: [which pipeline builds do we have]
      parameters:
        container_registry_id: {is: component.id}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        pipeline_id: {filters: metadata.pipeline.id}
        stack_id: {filters: metadata.stack.id}
        is_local: {filters: metadata.is_local}
        contains_code: {filters: metadata.contains_code}
        zenml_version: {filters: metadata.zenml_version}
        python_version: {filters: metadata.python_version}
        checksum: {filters: metadata.checksum}
        stack_checksum: {filters: metadata.stack_checksum}
    GET /api/v1/pipeline_builds/{build_id}:
      name: get_build
      examples: [show me this pipeline build]
    DELETE /api/v1/pipeline_builds/{build_id}:
      name: delete_build
      examples: [remove this pipeline build]
    POST /api/v1/pipeline_deployments:
      name: create_pipeline_deployment
      parameters:
        pipeline_configuration.tags: {is: tag.name}
        tags: {is: tag.name}
        build: {is: pipeline_build.id}
        pipeline_configuration.model.tags: {is: tag.name}
    GET /api/v1/pipeline_deployments:
      name: list_pipeline_deployments
      parameters:
        tags: {is: tag.name}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/pipeline_deployments/{deployment_id}:
      name: get_pipeline_deployment
    DELETE /api/v1/pipeline_deployments/{deployment_id}:
      name: delete_pipeline_deployment
    POST /api/v1/pipeline_snapshots:
      name: create_pipeline_snapshot
      examples: [add a new pipeline snapshot]
      parameters:
        pipeline_configuration.tags: {is: tag.name}
        tags: {is: tag.name}
        pipeline_configuration.model.tags: {is: tag.name}
    GET /api/v1/pipeline_snapshots:
      name: list_pipeline_snapshots
      examples: [which pipeline snapshots do we have]
      parameters:
        tags: {is: tag.name}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        stack: {filters: resources.stack.id}
        build_id: {filters: resources.build.id}
        schedule_id: {filters: resources.schedule.id}
        source_snapshot_id: {filters: metadata.source_snapshot_id}
    POST /api/v1/pipeline_snapshots/prune:
      name: prune_pipeline_snapshots
    GET /api/v1/pipeline_snapshots/{snapshot_id}:
      name: get_pipeline_snapshot
      examples: [show me this pipeline snapshot]
      returns: [{entity: pipeline_snapshot, at: "", covers: one}, {entity: curated_visualization, at: "resources.visualizations[]", covers: all}]
    PUT /api/v1/pipeline_snapshots/{snapshot_id}:
      name: update_pipeline_snapshot
      examples: [change this pipeline snapshot]
      parameters:
        add_tags: {is: tag.name}
        remove_tags: {is: tag.name}
    DELETE /api/v1/pipeline_snapshots/{snapshot_id}:
      name: delete_pipeline_snapshot
      examples: [remove this pipeline snapshot]
    GET /api/v1/pipeline_snapshots/{snapshot_id}/code:
      name: download_snapshot_code
    GET /api/v1/pipeline_snapshots/{snapshot_id}/download-token:
      name: get_snapshot_code_download_token
    POST /api/v1/pipelines:
      name: create_pipeline
      examples: [add a new pipeline]
      parameters:
        tags: {is: tag.name}
    GET /api/v1/pipelines:
      name: list_pipelines
      examples: [which pipelines do we have]
      parameters:
        tags: {is: tag.name}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        latest_run_status: {filters: resources.latest_run_status}
    GET /api/v1/pipelines/{pipeline_id}:
      name: get_pipeline
      examples: [show me this pipeline]
      returns: [{entity: pipeline, at: "", covers: one}, {entity: curated_visualization, at: "resources.visualizations[]", covers: all}]
    PUT /api/v1/pipelines/{pipeline_id}:
      name: update_pipeline
      examples: [change this pipeline]
      parameters:
        add_tags: {is: tag.name}
        remove_tags: {is: tag.name}
    DELETE /api/v1/pipelines/{pipeline_id}:
      name: delete_pipeline
      examples: [remove this pipeline]
    GET /api/v1/projects:
      name: list_projects
      examples: [which projects do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    POST /api/v1/projects:
      name: create_project
      examples: [add a new project]
    GET /api/v1/projects/{project_name_or_id}:
      name: get_project
      examples: [show me this project]
    PUT /api/v1/projects/{project_name_or_id}:
      name: update_project
      examples: [change this project]
    DELETE /api/v1/projects/{project_name_or_id}:
      name: delete_project
      examples: [remove this project]
    GET /api/v1/projects/{project_name_or_id}/statistics:
      name: get_project_statistics
    GET /api/v1/resource_requests:
      name: list_resource_requests
      examples: [which resource requests do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/resource_requests/{resource_request_id}:
      name: get_resource_request
      examples: [show me this resource request]
    POST /api/v1/resource_requests/{resource_request_id}/release:
      name: release_resource_request
    POST /api/v1/resource_requests/{resource_request_id}/renew:
      name: renew_resource_request
    POST /api/v1/run-metadata:
      name: create_run_metadata
      parameters:
        stack_component_id: {is: component.id}
        publisher_step_id: {is: step.id}
    POST /api/v1/run_templates:
      name: create_run_template
      parameters:
        tags: {is: tag.name}
    GET /api/v1/run_templates:
      name: list_run_templates
      parameters:
        tags: {is: tag.name}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        pipeline_id: {filters: resources.pipeline.id}
        build_id: {filters: resources.build.id}
    GET /api/v1/run_templates/{template_id}:
      name: get_run_template
    PUT /api/v1/run_templates/{template_id}:
      name: update_run_template
      parameters:
        add_tags: {is: tag.name}
        remove_tags: {is: tag.name}
    DELETE /api/v1/run_templates/{template_id}:
      name: delete_run_template
    POST /api/v1/run_wait_conditions:
      name: create_run_wait_condition
      examples: [add a new run wait condition]
    GET /api/v1/run_wait_conditions:
      name: list_wait_conditions
      examples: [which run wait conditions do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        pipeline_run: {filters: resources.run.id}
        resolved_by: {filters: body.resolved_by_user_id}
        resolution: {filters: metadata.resolution}
    GET /api/v1/run_wait_conditions/{run_wait_condition_id}:
      name: get_run_wait_condition
      examples: [show me this run wait condition]
    PUT /api/v1/run_wait_conditions/{run_wait_condition_id}:
      name: update_run_wait_condition_lease
      examples: [change this run wait condition]
      parameters:
        poller_instance_id: {is: none}
    PUT /api/v1/run_wait_conditions/{run_wait_condition_id}/resolve:
      name: resolve_run_wait_condition
      examples: [approve the paused run]
    POST /api/v1/runs:
      name: get_or_create_pipeline_run
      examples: [add a new run]
      parameters:
        orchestrator_run_id: {is: none}
        tags: {is: tag.name}
        logs.artifact_store_id: {is: component.id}
        logs.log_store_id: {is: component.id}
    GET /api/v1/runs:
      name: list_runs
      examples: [which executions failed yesterday]
      parameters:
        tags: {is: tag.name}
        orchestrator_run_id: {is: none, filters: metadata.orchestrator_run_id}
        pipeline_name: {is: pipeline.name}
        stack_component: {is: component.id}
        triggered_by_step_run_id: {is: step.id}
        triggered_by_deployment_id: {is: deployment.id}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        stack_id: {filters: resources.stack.id}
        schedule_id: {filters: resources.schedule.id}
        build_id: {filters: resources.build.id}
        snapshot_id: {filters: resources.snapshot.id}
        source_snapshot_id: {filters: resources.source_snapshot.id}
        model_version_id: {filters: resources.model_version.id}
        trigger_id: {filters: resources.trigger.id}
    POST /api/v1/runs/statistics:
      name: get_run_statistics
      parameters:
        filter.tags: {is: tag.name}
        filter.orchestrator_run_id: {is: none}
        filter.pipeline_name: {is: pipeline.name}
        filter.stack_component: {is: component.id}
        filter.id: {is: run.id, filters: none}
        filter.project: {required: true}
      paging: {by: none}
    POST /api/v1/runs/{pipeline_run_id}/events:
      name: publish_run_events
    GET /api/v1/runs/{pipeline_run_id}/events/stream:
      name: stream_run_events
    GET /api/v1/runs/{run_id}:
      name: get_run
      examples: [show me this run]
    PUT /api/v1/runs/{run_id}:
      name: update_run
      examples: [change this run]
      parameters:
        orchestrator_run_id: {is: none}
        add_tags: {is: tag.name}
        remove_tags: {is: tag.name}
    DELETE /api/v1/runs/{run_id}:
      name: delete_run
      examples: [remove this run]
    GET /api/v1/runs/{run_id}/dag:
      name: get_run_dag
    PUT /api/v1/runs/{run_id}/disable_heartbeat:
      name: disable_run_heartbeat
    GET /api/v1/runs/{run_id}/logs:
      name: run_logs
    GET /api/v1/runs/{run_id}/pipeline-configuration:
      name: get_pipeline_configuration
    POST /api/v1/runs/{run_id}/refresh:
      name: refresh_run_status
    GET /api/v1/runs/{run_id}/status:
      name: get_run_status
    GET /api/v1/runs/{run_id}/steps:
      name: get_run_steps
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        pipeline_run_id: {filters: metadata.pipeline_run_id}
        snapshot_id: {filters: metadata.snapshot_id}
        original_step_run_id: {filters: metadata.original_step_run_id}
        cache_key: {filters: metadata.cache_key}
        code_hash: {filters: metadata.code_hash}
        version: {filters: body.version}
    POST /api/v1/runs/{run_id}/stop:
      name: stop_run
      examples: [cancel the training job]
    POST /api/v1/schedules:
      name: create_schedule
      examples: [add a new schedule]
      parameters:
        orchestrator_id: {is: component.id}
    GET /api/v1/schedules:
      name: list_schedules
      examples: [which schedules do we have]
      parameters:
        orchestrator_id: {is: component.id, filters: metadata.orchestrator_id}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        pipeline_id: {filters: metadata.pipeline_id}
    GET /api/v1/schedules/{schedule_id}:
      name: get_schedule
      examples: [show me this schedule]
    PUT /api/v1/schedules/{schedule_id}:
      name: update_schedule
      examples: [pause the nightly job]
    DELETE /api/v1/schedules/{schedule_id}:
      name: delete_schedule
      examples: [remove this schedule]
    POST /api/v1/secrets:
      name: create_secret
      examples: [add a new secret]
    GET /api/v1/secrets:
      name: list_secrets
      examples: [which secrets do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/secrets/{secret_id}:
      name: get_secret
      examples: [show me this secret]
    PUT /api/v1/secrets/{secret_id}:
      name: update_secret
      examples: [change this secret]
    DELETE /api/v1/secrets/{secret_id}:
      name: delete_secret
      examples: [remove this secret]
    PUT /api/v1/secrets_operations/backup:
      name: backup_secrets
    PUT /api/v1/secrets_operations/restore:
      name: restore_secrets
    POST /api/v1/service_accounts:
      name: create_service_account
      examples: [add a new service account]
    GET /api/v1/service_accounts:
      name: list_service_accounts
      examples: [which service accounts do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    POST /api/v1/service_accounts/{service_account_id}/api_keys:
      name: create_api_key
    GET /api/v1/service_accounts/{service_account_id}/api_keys:
      name: list_api_keys
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/service_accounts/{service_account_id}/api_keys/{api_key_name_or_id}:
      name: get_api_key
    PUT /api/v1/service_accounts/{service_account_id}/api_keys/{api_key_name_or_id}:
      name: update_api_key
    DELETE /api/v1/service_accounts/{service_account_id}/api_keys/{api_key_name_or_id}:
      name: delete_api_key
    PUT /api/v1/service_accounts/{service_account_id}/api_keys/{api_key_name_or_id}/rotate:
      name: rotate_api_key
    GET /api/v1/service_accounts/{service_account_name_or_id}:
      name: get_service_account
      examples: [show me this service account]
    PUT /api/v1/service_accounts/{service_account_name_or_id}:
      name: update_service_account
      examples: [change this service account]
    DELETE /api/v1/service_accounts/{service_account_name_or_id}:
      name: delete_service_account
      examples: [remove this service account]
    GET /api/v1/service_connector_types:
      name: list_service_connector_types
      examples: [which service connector types do we have]
      parameters:
        connector_type: {is: service_connector_type.connector_type}
    GET /api/v1/service_connector_types/{connector_type}:
      name: get_service_connector_type
      examples: [show me this service connector type]
    POST /api/v1/service_connectors:
      name: create_service_connector
      examples: [add a new service connector]
      parameters:
        connector_type: {is: service_connector_type.connector_type}
    GET /api/v1/service_connectors:
      name: list_service_connectors
      examples: [which service connectors do we have]
      parameters:
        connector_type: {is: service_connector_type.connector_type, filters: body.connector_type}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    POST /api/v1/service_connectors/full_stack_resources:
      name: get_resources_based_on_service_connector_info
      parameters:
        connector_uuid: {is: service_connector.id}
    GET /api/v1/service_connectors/resources:
      name: list_service_connector_resources
      parameters:
        connector_type: {is: service_connector_type.connector_type}
    POST /api/v1/service_connectors/verify:
      name: validate_and_verify_service_connector_config
      parameters:
        connector_type: {is: service_connector_type.connector_type}
    GET /api/v1/service_connectors/{connector_id}:
      name: get_service_connector
      examples: [show me this service connector]
    PUT /api/v1/service_connectors/{connector_id}:
      name: update_service_connector
      examples: [change this service connector]
      parameters:
        connector_type: {is: service_connector_type.connector_type}
    DELETE /api/v1/service_connectors/{connector_id}:
      name: delete_service_connector
      examples: [remove this service connector]
    GET /api/v1/service_connectors/{connector_id}/client:
      name: get_service_connector_client
    PUT /api/v1/service_connectors/{connector_id}/verify:
      name: validate_and_verify_service_connector
    POST /api/v1/services:
      name: create_service
      examples: [add a new service]
      parameters:
        service_type.flavor: {is: none}
    GET /api/v1/services:
      name: list_services
      examples: [which services do we have]
      parameters:
        flavor: {is: none, filters: body.service_type.flavor}
        pipeline_name: {is: pipeline.name}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        type: {filters: body.service_type.type}
        model_version_id: {filters: resources.model_version.id}
        pipeline_run_id: {filters: resources.pipeline_run.id}
    GET /api/v1/services/{service_id}:
      name: get_service
      examples: [show me this service]
    PUT /api/v1/services/{service_id}:
      name: update_service
      examples: [change this service]
    DELETE /api/v1/services/{service_id}:
      name: delete_service
      examples: [remove this service]
    GET /api/v1/settings:
      name: get_settings
    PUT /api/v1/settings:
      name: update_server_settings
    GET /api/v1/stack-deployment/config:
      name: get_stack_deployment_config
      parameters:
        stack_name: {is: none}
    GET /api/v1/stack-deployment/info:
      name: get_stack_deployment_info
    GET /api/v1/stack-deployment/stack:
      name: get_deployed_stack
      parameters:
        stack_name: {is: none}
    POST /api/v1/stacks:
      name: create_stack
      examples: [add a new stack]
    GET /api/v1/stacks:
      name: list_stacks
      examples: [which stacks do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/stacks/{stack_id}:
      name: get_stack
      examples: [show me this stack]
    PUT /api/v1/stacks/{stack_id}:
      name: update_stack
      examples: [change this stack]
    DELETE /api/v1/stacks/{stack_id}:
      name: delete_stack
      examples: [remove this stack]
    GET /api/v1/statistics:
      name: get_server_statistics
    GET /api/v1/steps:
      name: list_run_steps
      examples: [which steps do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        pipeline_run_id: {filters: metadata.pipeline_run_id}
        snapshot_id: {filters: metadata.snapshot_id}
        original_step_run_id: {filters: metadata.original_step_run_id}
        cache_key: {filters: metadata.cache_key}
        code_hash: {filters: metadata.code_hash}
        version: {filters: body.version}
    POST /api/v1/steps:
      name: create_run_step
      examples: [add a new step]
      parameters:
        logs.artifact_store_id: {is: component.id}
        logs.log_store_id: {is: component.id}
        resource_requester: {is: none}
        dynamic_config.config.model.tags: {is: tag.name}
        dynamic_config.step_config_overrides.model.tags: {is: tag.name}
    GET /api/v1/steps/{step_id}:
      name: get_step
      examples: [show me this step]
    PUT /api/v1/steps/{step_id}:
      name: update_step
      examples: [change this step]
    GET /api/v1/steps/{step_id}/logs:
      name: get_step_logs
      examples: [why did the trainer crash]
    GET /api/v1/steps/{step_id}/status:
      name: get_step_status
    GET /api/v1/steps/{step_id}/step-configuration:
      name: get_step_configuration
    PUT /api/v1/steps/{step_run_id}/heartbeat:
      name: update_heartbeat
    GET /api/v1/supported-events:
      name: list_supported_events
    POST /api/v1/tag_resources:
      name: create_tag_resource
      examples: [label this run as baseline]
    DELETE /api/v1/tag_resources:
      name: delete_tag_resource
    POST /api/v1/tag_resources/batch:
      name: batch_create_tag_resource
    DELETE /api/v1/tag_resources/batch:
      name: batch_delete_tag_resource
    POST /api/v1/tags:
      name: create_tag
      examples: [add a new tag]
    GET /api/v1/tags:
      name: list_tags
      examples: [which tags do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/tags/{tag_id}:
      name: get_tag
      examples: [show me this tag]
    PUT /api/v1/tags/{tag_id}:
      name: update_tag
      examples: [change this tag]
    DELETE /api/v1/tags/{tag_id}:
      name: delete_tag
      examples: [remove this tag]
    POST /api/v1/triggers:
      name: create_trigger
      examples: [add a new trigger]
    GET /api/v1/triggers:
      name: list_triggers
      examples: [which triggers do we have]
      parameters:
        flavor: {is: none}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/triggers/{trigger_id}:
      name: get_trigger
      examples: [show me this trigger]
    PUT /api/v1/triggers/{trigger_id}:
      name: update_trigger
      examples: [change this trigger]
    DELETE /api/v1/triggers/{trigger_id}:
      name: delete_trigger
      examples: [remove this trigger]
    DELETE /api/v1/triggers/{trigger_id}/dispatch_state:
      name: clear_trigger_dispatch_error
    PUT /api/v1/triggers/{trigger_id}/pipeline_snapshots/{snapshot_id}:
      name: attach_trigger_to_snapshot
      parameters:
        tags: {is: tag.name}
        model.tags: {is: tag.name}
    DELETE /api/v1/triggers/{trigger_id}/pipeline_snapshots/{snapshot_id}:
      name: detach_trigger_from_snapshot
    GET /api/v1/users:
      name: list_users
      examples: [which users do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        email: {filters: metadata.email}
    POST /api/v1/users:
      name: create_user
      examples: [add a new user]
    GET /api/v1/users/{user_name_or_id}:
      name: get_user
      examples: [show me this user]
    DELETE /api/v1/users/{user_name_or_id}:
      name: delete_user
      examples: [remove this user]
    PUT /api/v1/users/{user_name_or_id}:
      name: update_user
      examples: [change this user]
    PUT /api/v1/users/{user_name_or_id}/activate:
      name: activate_user
    PUT /api/v1/users/{user_name_or_id}/deactivate:
      name: deactivate_user
    PUT /api/v1/users/{user_name_or_id}/email-opt-in:
      name: email_opt_in_response
    GET /api/v1/version:
      name: get_server_version
    POST /api/v1/webhooks:
      name: create_webhook
      examples: [add a new webhook]
    GET /api/v1/webhooks:
      name: list_webhooks
      examples: [which webhooks do we have]
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/webhooks/{webhook_id}:
      name: get_webhook
      examples: [show me this webhook]
    PUT /api/v1/webhooks/{webhook_id}:
      name: update_webhook
      examples: [change this webhook]
    DELETE /api/v1/webhooks/{webhook_id}:
      name: delete_webhook
      examples: [remove this webhook]
    GET /api/v1/webhooks/{webhook_id}/events/raw:
      name: get_raw_webhook_event
      parameters:
        delivery_id: {is: none}
    PUT /api/v1/webhooks/{webhook_id}/secret:
      name: rotate_webhook_secret
    POST /api/v1/webhooks/{webhook_type}/{webhook_id}/events:
      name: receive_webhook_event
    GET /api/v1/workspaces:
      name: list_projects_as_workspace
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    POST /api/v1/workspaces:
      name: create_project_as_workspace
    GET /api/v1/workspaces/{project_name_or_id}:
      name: get_project_as_workspace
    PUT /api/v1/workspaces/{project_name_or_id}:
      name: update_project_as_workspace
    DELETE /api/v1/workspaces/{project_name_or_id}:
      name: delete_project_as_workspace
    POST /api/v1/workspaces/{project_name_or_id}/code_repositories:
      name: create_code_repository_in_workspace
      parameters:
        project: {is: project.id}
    GET /api/v1/workspaces/{project_name_or_id}/code_repositories:
      name: list_code_repositories_in_workspace
      parameters:
        project: {is: project.id}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    POST /api/v1/workspaces/{project_name_or_id}/components:
      name: create_stack_component_in_workspace
      parameters:
        flavor: {is: flavor.name}
    GET /api/v1/workspaces/{project_name_or_id}/components:
      name: list_stack_components_in_workspace
      parameters:
        flavor: {is: flavor.name, filters: body.flavor_name}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        connector_id: {filters: metadata.connector.id}
    POST /api/v1/workspaces/{project_name_or_id}/models:
      name: create_model_in_workspace
      parameters:
        tags: {is: tag.name}
        project: {is: project.id}
    POST /api/v1/workspaces/{project_name_or_id}/models/{model_id}/model_versions:
      name: create_model_version_in_workspace
      parameters:
        tags: {is: tag.name}
        project: {is: project.id}
    POST /api/v1/workspaces/{project_name_or_id}/pipeline_builds:
      name: create_build_in_workspace
      parameters:
        project: {is: project.id}
    GET /api/v1/workspaces/{project_name_or_id}/pipeline_builds:
      name: list_builds_in_workspace
      parameters:
        container_registry_id: {is: component.id}
        project: {is: project.id}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        pipeline_id: {filters: metadata.pipeline.id}
        stack_id: {filters: metadata.stack.id}
        is_local: {filters: metadata.is_local}
        contains_code: {filters: metadata.contains_code}
        zenml_version: {filters: metadata.zenml_version}
        python_version: {filters: metadata.python_version}
        checksum: {filters: metadata.checksum}
        stack_checksum: {filters: metadata.stack_checksum}
    POST /api/v1/workspaces/{project_name_or_id}/pipeline_deployments:
      name: create_pipeline_deployment_in_workspace
      parameters:
        pipeline_configuration.tags: {is: tag.name}
        tags: {is: tag.name}
        build: {is: pipeline_build.id}
        pipeline_configuration.model.tags: {is: tag.name}
        project: {is: project.id}
    GET /api/v1/workspaces/{project_name_or_id}/pipeline_deployments:
      name: list_pipeline_deployments_in_workspace
      parameters:
        tags: {is: tag.name}
        project: {is: project.id}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    POST /api/v1/workspaces/{project_name_or_id}/pipelines:
      name: create_pipeline_in_workspace
      parameters:
        tags: {is: tag.name}
        project: {is: project.id}
    GET /api/v1/workspaces/{project_name_or_id}/pipelines:
      name: list_pipelines_in_workspace
      parameters:
        tags: {is: tag.name}
        project: {is: project.id}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        latest_run_status: {filters: resources.latest_run_status}
    GET /api/v1/workspaces/{project_name_or_id}/resources:
      name: list_service_connector_resources_in_workspace
      parameters:
        connector_type: {is: service_connector_type.connector_type}
    POST /api/v1/workspaces/{project_name_or_id}/run-metadata:
      name: create_run_metadata_in_workspace
      parameters:
        stack_component_id: {is: component.id}
        publisher_step_id: {is: step.id}
        project: {is: project.id}
    POST /api/v1/workspaces/{project_name_or_id}/run_templates:
      name: create_run_template_in_workspace
      parameters:
        tags: {is: tag.name}
        project: {is: project.id}
    GET /api/v1/workspaces/{project_name_or_id}/run_templates:
      name: list_run_templates_in_workspace
      parameters:
        tags: {is: tag.name}
        project: {is: project.id}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        pipeline_id: {filters: resources.pipeline.id}
        build_id: {filters: resources.build.id}
    POST /api/v1/workspaces/{project_name_or_id}/runs:
      name: get_or_create_pipeline_run_in_workspace
      parameters:
        orchestrator_run_id: {is: none}
        tags: {is: tag.name}
        logs.artifact_store_id: {is: component.id}
        logs.log_store_id: {is: component.id}
        project: {is: project.id}
    GET /api/v1/workspaces/{project_name_or_id}/runs:
      name: list_runs_in_workspace
      parameters:
        tags: {is: tag.name}
        orchestrator_run_id: {is: none, filters: metadata.orchestrator_run_id}
        pipeline_name: {is: pipeline.name}
        stack_component: {is: component.id}
        triggered_by_step_run_id: {is: step.id}
        triggered_by_deployment_id: {is: deployment.id}
        project: {is: project.id}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        stack_id: {filters: resources.stack.id}
        schedule_id: {filters: resources.schedule.id}
        build_id: {filters: resources.build.id}
        snapshot_id: {filters: resources.snapshot.id}
        source_snapshot_id: {filters: resources.source_snapshot.id}
        model_version_id: {filters: resources.model_version.id}
        trigger_id: {filters: resources.trigger.id}
    POST /api/v1/workspaces/{project_name_or_id}/schedules:
      name: create_schedule_in_workspace
      parameters:
        orchestrator_id: {is: component.id}
        project: {is: project.id}
    GET /api/v1/workspaces/{project_name_or_id}/schedules:
      name: list_schedules_in_workspace
      parameters:
        orchestrator_id: {is: component.id, filters: metadata.orchestrator_id}
        project: {is: project.id}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
        pipeline_id: {filters: metadata.pipeline_id}
    POST /api/v1/workspaces/{project_name_or_id}/service_connectors:
      name: create_service_connector_in_workspace
      parameters:
        connector_type: {is: service_connector_type.connector_type}
    GET /api/v1/workspaces/{project_name_or_id}/service_connectors:
      name: list_service_connectors_in_workspace
      parameters:
        connector_type: {is: service_connector_type.connector_type, filters: body.connector_type}
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    POST /api/v1/workspaces/{project_name_or_id}/services:
      name: create_service_in_workspace
      parameters:
        service_type.flavor: {is: none}
        project: {is: project.id}
    POST /api/v1/workspaces/{project_name_or_id}/stacks:
      name: create_stack_in_workspace
    GET /api/v1/workspaces/{project_name_or_id}/stacks:
      name: list_stacks_in_workspace
      parameters:
        sort_by: {sorts: {body.created: "asc:created", "-body.created": "desc:created", body.updated: "asc:updated", "-body.updated": "desc:updated"}}
    GET /api/v1/workspaces/{project_name_or_id}/statistics:
      name: get_project_statistics_in_workspace
    POST /api/v1/workspaces/{workspace_name_or_id}/secrets:
      name: create_secret_in_workspace
  me: GET /api/v1/current-user
