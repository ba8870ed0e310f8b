# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments.

mandrill:
  entities:
    export:
      also: [export_job]
    ip:
      key: ip
      also: [dedicated_ip, ip_address]
      fields:
        pool: {is: pool.name}
    domain:
      key: domain
      also: [inbound_domain]
    route:
      name: [pattern]
      also: [mailbox_route, inbound_route]
    pool:
      key: name
      also: [ip_pool]
      fields:
        ips[].ip: {is: ip.ip}
    message:
      also: [email, sent_email]
      created: ts
      fields:
        ts: {type: time, unit: s}
        template: {is: template.slug}
        sender: {is: sender.address}
        tags[]: {is: tag.tag}
    content:
      fields:
        _id: {is: message._id}
        ts: {type: time, unit: s}
    scheduled:
      also: [reschedule, scheduled_email, scheduled_message]
    metadata:
      key: name
      also: [metadata_field, custom_field]
    reject:
      key: email
      also: [rejection, blacklist, denylist, blocklist]
    sender:
      key: address
      name: [address]
    sender_domain:
      key: domain
      name: [domain]
      also: [sending_domain]
      created: created_at
      fields:
        domain: {type: string}
        created_at: {type: time}
        last_tested_at: {type: time}
        verified_at: {type: time}
        valid_signing: {type: boolean}
        dkim.valid: {type: boolean}
        dkim.error: {type: string}
        spf.valid: {type: boolean}
        spf.error: {type: string}
    tag:
      key: tag
    template:
      also: [email_template]
    url:
      key: url
      also: [link]
    tracking_domain:
      key: domain
      name: [domain]
    time_series:
      also: [hourly_stats]
      fields:
        time: {type: time}
    webhook:
      name: [description, url]
      also: [hook]
    whitelist:
      key: email
      also: [allowlist]
  tools:
    POST /exports/activity.json:
      parameters:
        tags: {is: tag.tag}
        senders: {is: sender.address}
    POST /ips/cancel-warmup.json:
      returns: [{entity: ip, at: "", covers: one}]
      parameters:
        ip: {is: ip.ip}
    POST /inbound/add-route.json:
      parameters:
        domain: {is: domain.domain}
    POST /inbound/check-domain.json:
      parameters:
        domain: {is: domain.domain}
    POST /inbound/delete-domain.json:
      parameters:
        domain: {is: domain.domain}
    POST /inbound/routes.json:
      parameters:
        domain: {is: domain.domain}
    POST /ips/check-custom-dns.json:
      parameters:
        ip: {is: ip.ip}
    POST /ips/delete.json:
      parameters:
        ip: {is: ip.ip}
    POST /ips/info.json:
      parameters:
        ip: {is: ip.ip}
    POST /ips/delete-pool.json:
      parameters:
        pool: {is: pool.name}
    POST /ips/set-custom-dns.json:
      returns: [{entity: ip, at: "", covers: one}]
      parameters:
        ip: {is: ip.ip}
    POST /ips/start-warmup.json:
      returns: [{entity: ip, at: "", covers: one}]
      parameters:
        ip: {is: ip.ip}
    POST /ips/set-pool.json:
      returns: [{entity: ip, at: "", covers: one}]
      parameters:
        ip: {is: ip.ip}
        pool: {is: pool.name}
    POST /messages/reschedule.json:
      returns: [{entity: scheduled, at: "", covers: one}]
      parameters:
        id: {is: scheduled._id}
    POST /messages/search-time-series.json:
      parameters:
        tags: {is: tag.tag}
        senders: {is: sender.address}
    POST /messages/search.json:
      parameters:
        tags: {is: tag.tag, filters: "tags[]"}
        senders: {is: sender.address, filters: sender, op: in}
        date_from: {filters: ts, op: gte}
        date_to: {filters: ts, op: lte}
    POST /messages/send-template.json:
      parameters:
        message.subaccount: {is: subaccount.id}
        template_content[].content: {is: none}
        template_name: {is: template.slug}
        ip_pool: {is: pool.name}
    POST /messages/send.json:
      parameters:
        message.subaccount: {is: subaccount.id}
        ip_pool: {is: pool.name}
    POST /messages/content.json:
      parameters:
        id: {is: message._id}
    POST /ips/pool-info.json:
      parameters:
        pool: {is: pool.name}
    POST /ips/provision.json:
      parameters:
        pool: {is: pool.name}
    POST /messages/send-raw.json:
      parameters:
        ip_pool: {is: pool.name}
    POST /metadata/delete.json:
      parameters:
        name: {is: metadata.name}
    POST /rejects/delete.json:
      parameters:
        email: {is: reject.email}
    POST /senders/add-domain.json:
      returns: [{entity: sender_domain, at: "", covers: one}]
    POST /senders/check-domain.json:
      returns: [{entity: sender_domain, at: "", covers: one}]
      parameters:
        domain: {is: sender_domain.domain}
    POST /senders/domains.json:
      returns: [{entity: sender_domain, at: "[]", covers: all}]
    POST /senders/time-series.json:
      returns: [{entity: time_series, at: "[]", covers: all, lacks: [unsubs]}]
      parameters:
        address: {is: sender.address}
    POST /metadata/update.json:
      parameters:
        name: {is: metadata.name}
    POST /senders/info.json:
      parameters:
        address: {is: sender.address}
    POST /senders/verify-domain.json:
      parameters:
        domain: {is: sender_domain.domain}
    POST /templates/info.json:
      returns: [{entity: template, at: "", covers: one}]
      parameters:
        name: {is: template.slug}
    POST /templates/render.json:
      parameters:
        template_name: {is: template.slug}
        merge_vars[].content: {is: none}
        template_content[].content: {is: none}
    POST /tags/time-series.json:
      returns: [{entity: time_series, at: "[]", covers: all}]
      parameters:
        tag: {is: tag.tag}
    POST /templates/time-series.json:
      returns: [{entity: time_series, at: "[]", covers: all, lacks: [unsubs]}]
      parameters:
        name: {is: template.slug}
    POST /urls/time-series.json:
      returns: [{entity: time_series, at: "[]", covers: all, lacks: [complaints, hard_bounces, opens, rejects, soft_bounces, unique_opens, unsubs]}]
      parameters:
        url: {is: url.url}
    POST /urls/search.json:
      returns: [{entity: url, at: "[]", covers: matches}]
    POST /tags/delete.json:
      parameters:
        tag: {is: tag.tag}
    POST /tags/info.json:
      parameters:
        tag: {is: tag.tag}
    POST /templates/delete.json:
      parameters:
        name: {is: template.slug}
    POST /templates/publish.json:
      parameters:
        name: {is: template.slug}
    POST /templates/update.json:
      parameters:
        name: {is: template.slug}
    POST /urls/check-tracking-domain.json:
      parameters:
        domain: {is: tracking_domain.domain}
    POST /users/senders.json:
      returns: [{entity: sender, at: "[]", covers: all}]
    POST /whitelists/delete.json:
      parameters:
        email: {is: whitelist.email}
    POST /whitelists/list.json:
      parameters:
        email: {filters: email, op: starts}

# studied: 027e44506f20 0a477d26ae73 0ac6ec786b84 0d6fb52884e1 10acaa1398de 119cd32d180a 11d8207b5b59 1a76039601b6
# studied: 1d8ee5365fba 1eef127ff186 205a53af33a9 231f57ba76a5 26a62f055e1b 2785a3308122 28551b9affee 2958ea0ce193
# studied: 2c1712ff0238 350ef28a614c 3d949b1d2126 3febb17fa930 45b8e1b84b45 461eaa90b6e9 47f2da3c6b03 5422c8042b79
# studied: 588565eb9b75 5a76087a5a17 5cb6fb793dfb 5d7ce56fa3ed 5debe2480e95 5e03a257520e 62210d50eb1f 6a0f23b13cee
# studied: 6c3eee339bfb 6fc0fbec79cb 72f5f32cb4e7 7450d146812a 7cbd9f7f4036 7daab90e42fe 7e2bb2e686ac 7e840bb1d9a5
# studied: 7f84198a96cd 823b1278f657 8301bf7eb457 849a755fc70a 8685d3017efb 88296df8535d 8ae9c2897bea 90f532a4a8b6
# studied: 9223b994ed59 95719e56df1e 971196a51f5d 984c4c1e1cfe 9a940156dd3a 9e3ec605d418 9fc4d52081eb a16773bf5523
# studied: a2e79619f07e a5752af0e317 a67fe9817a86 a936eb20f233 a9b4aec42a7e afa4789707cf b1ed7dea5ee8 b52a9aa6b9e1
# studied: b68b8374fdd5 c1e2ceedb218 c2de94b93f1e c5aed60b38f1 c79fdc8ab172 c855372fee55 cddb3fb0fe1f d19185484bb6
# studied: d551c1f0f7bc dbbc36f5a1fb dc072fc47f8a dc6ce4ccc8b4 ded52ad1bb0b e02a849f4d18 e0917548c623 e470cfc0f097
# studied: ea77b85b88d1 eb195058e8c3 ec74530dde78 eca7dea3e6a0 f21aff364b7c f5e995ede212 f761a9823489 fb1eadbc2a72
# studied: fc4326e68ee1 fdd7e85937cc
