jobs:
  disk:
    name: Disk space
    heartbeat: true # every 30m
    command: sh disk-check.sh
    output: json
    env: { LIMIT_PERCENT: 90 }
    idempotent: true
