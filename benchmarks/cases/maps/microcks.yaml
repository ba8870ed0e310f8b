# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments.

microcks-api-v1-7:
  entities:
    job:
      also: [import_job, importer]
    test_conformance_metric:
      also: [conformance_metric, conformance_score]
    service:
      name: [name, "{name} {version}"]
      also: [service_view, api, mock]
      updated: metadata.lastUpdate
      fields:
        metadata.lastUpdate: {type: time}
    secret:
      also: [credential]
    resource:
      also: [contract]
    test:
      also: [test_result, test_run]
      created: testDate
    request_response_pair:
      fields:
        request.testCaseId: {is: none}
        response.testCaseId: {is: none}
    unidirectional_event:
      fields:
        eventMessage.testCaseId: {is: none}
  tools:
    GET /jobs:
      parameters:
        name: {filters: name, op: contains}
    GET /metrics/invocations/{serviceName}/{serviceVersion}:
      parameters:
        serviceName: {is: service.name}
        serviceVersion: {is: service.version}
    GET /services:
      returns: [{entity: service, at: "[]", covers: all, lacks: [messagesMap, service]}]
    GET /services/search:
      returns: [{entity: service, at: "[]", covers: matches, lacks: [messagesMap, service]}]
    GET /resources/{name}:
      parameters:
        name: {is: resource.name}
    POST /tests:
      parameters:
        secretName: {is: secret.name}

# studied: 0728b5eee1f1 0b6ee6a6eb56 0ded54cffc6f 23eabc39fde2 25e2e960cd06 278ef67c9e68 3081ac1b98a6 31d6ed29598b
# studied: 34742af39dd3 3b749d25f263 48935f4987f5 4afb716158e4 4d56127de6e7 63c3cb49edd4 64b46f05262d 65cd4a0de3f5
# studied: 65e3df004632 66701540ed70 696b804cd7e3 71fbcee4ed51 72a9e71c80e8 7804fc11e13b 795f60cd19f1 7aec0ffb11eb
# studied: 7b1bfc1d1b87 7bdd1ef185c4 7cc1c20b071b 821a4f887c95 8b9147fb8fb5 9674aaa9f0db 97ceff915dbf 986bec70144f
# studied: 9a27e30a14f6 9cbba7678989 a7a8e4a8f7ba a7ee99b87537 af6d1d98a3c2 b7a6e4a0014c cd290b0bd067 cfed14aa70e2
# studied: d5407b74d3d3 e190400cd4d5 e8a353a0addd ef35d7e9726a
