# What `whileaway start` runs in a folder that has no jobs.yaml and no token.
jobs:
  hello:
    name: Hello
    schedule: "@reboot"
    command: echo "This job ran on $(uname -n). What a job prints is its result."

  disk:
    name: Disk check
    description: Speaks up only when the disk is nearly full.
    schedule: every 2s
    notify: failure
    command: df -P . | awk 'NR == 2 { print $5 " used" }'

  backup:
    name: Backup
    description: Fails on purpose, again and again, and alerts only once.
    schedule: every 3s
    command: ls /mnt/demo-nas/backups
    recovery: Check that the NAS is mounted.
