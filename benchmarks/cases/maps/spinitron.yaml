# Written by `toolpath study`. Review it, edit it and apply it. A later study keeps its facts, not your comments.

spinitron-v2-api:
  entities:
    persona:
      also: [dj, host, presenter]
    show:
      also: [program, radio_show]
    playlist:
      name: [title, episode_name]
      also: [episode, broadcast]
      created: start
    spin:
      name: [song]
      also: [song, track, play]
      created: start
  tools:
    GET /playlists:
      parameters:
        start: {filters: start, op: gte}
        end: {filters: start, op: lte}
    GET /spins:
      parameters:
        start: {filters: start, op: gte}
        end: {filters: start, op: lte}

# studied: 051043821424 0c28801cb789 0e8822b14e28 2b0638d24ca5 70bf9e0e7dcc 84780be510d5 d49e59989a11 e0f2700a893f
# studied: eea68b156b63
