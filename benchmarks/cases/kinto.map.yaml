# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments.

kinto:
  entities:
    record:
      also: [document, item]
    history:
      also: [change]
      created: date
    group:
      also: [team]
  tools:
    GET /:
      name: server_info
      description: "Get the server's version, settings and the signed-in user."
      examples: [who am I, which version is running]
    GET /__heartbeat__:
      name: check_health
      description: Check the server and its backends.
      examples: [is the storage up]
    GET /buckets:
      examples: [which workspaces exist, show the top-level containers]
    GET /buckets/{bucket_id}/collections:
      examples: [which tables does this bucket have, show the data sets]
    GET /buckets/{bucket_id}/collections/{collection_id}/records:
      examples: [show the rows of a collection, find documents]
      parameters:
        _since: {filters: last_modified, op: gt}
        _before: {filters: last_modified, op: lt}
    POST /buckets/{bucket_id}/collections/{collection_id}/records:
      examples: [add a row, store a new document]
    PATCH /buckets/{bucket_id}/collections/{collection_id}/records/{id}:
      examples: [change one field of a row, edit a document]
    DELETE /buckets/{bucket_id}/collections/{collection_id}/records/{id}:
      examples: [remove a row, discard a document]
    PATCH /buckets/{bucket_id}/groups/{id}:
      examples: [change who is in a team, set the members]
    GET /buckets/{bucket_id}/history:
      examples: [who changed what, show the audit log]

# studied: 01cb1a13ab7d 0b5bf1afcdf4 0cab42bdfd46 137d05943d94 1c0abcf9d263 270041e3dcc4 270af4805bc1 2980166e5ca7
# studied: 35dc04df67d4 38f25f22bd88 3b15e634bd6e 4b60d1ddca15 50cbddb39e8f 5312e41192a2 5a85cdac384f 5dd40851466d
# studied: 5e490c2df057 619361d1b0c4 6d22df286857 6d6e6d4eda62 7e8879c4f0de 8581c8e2b994 901b037a5547 9785a7ae8a73
# studied: a24505c5273a a31946962a87 b009073f6d6c b2a5a3842d74 b34a476b0400 bba4d171d5fc bf1d6e5c17ec c4de057eaff4
# studied: cede513a9166 d8768c28d797 db6d23f309aa dd0c55ca43b7 e86912403204 f31eb9366ad0 f9f2b1e9529d fdbff9594441
