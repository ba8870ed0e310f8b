# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments.

issue-tracking:
  entities:
    collection:
      also: [project]
    ticket:
      also: [issue, task]
      fields:
        created_by: {is: user.id}
        priority: {order: [low, normal, high, urgent]}
    comment:
      fields:
        created_by: {is: user.id}
    user:
      also: [collection_user, member]
    tag:
      also: [collection_tag, label]

# studied: 2aa267cd9f94 320f5ee82833 4596060ecb55 4ab67079077a 588ea1a10afa 69825e90b3db 7aa313e51778 83ad8b66d43a
# studied: 891b729e0cfe 9885c886f152 ad71305025d1 d228977699fb ecf0ff1d6e29 f59066959b05 fc70f96e0aee
