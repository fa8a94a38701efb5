timezone: Europe/Berlin
jobs:
  backup:
    name: Nightly backup
    schedule: daily at 3:00
    command: if [ -e broken ]; then echo "/mnt/nas is not mounted" >&2; exit 3; fi; echo 412 files
    recovery: Check that the NAS is mounted.
  counter:
    schedule: 0 4 * * 1-5
    output: json
    command: |
      n=$(( $(echo "$WHILEAWAY_STATE" | tr -dc 0-9) + 1 ))
      echo "{\"text\": \"count $n\", \"state\": $n}"
  deploy:
    output: json
    command: |
      if [ -n "$WHILEAWAY_INPUT" ]; then echo "{\"text\": \"deploying: $WHILEAWAY_INPUT\"}"
      else echo '{"status": "needs-input", "text": "Deploy version 2?"}'; fi
  packages:
    schedule: every 12h
    notify: change
    command: printf 'curl 8.1\ngit 2.39\n'
  paused:
    schedule: every 6h
    message: Never posted
  certificates:
    to: ops
    command: echo 2 renewed
  offsite:
    schedule: daily at 5:00
    expect: { grace: 1h }
  page:
    schedule: every 12h
    watch: http://127.0.0.1:18743/page
  table:
    schedule: every 12h
    watch: { url: "http://127.0.0.1:18743/page", select: table > tbody > tr }
  price:
    schedule: every 12h
    watch: { url: "http://127.0.0.1:18743/page", select: .price, below: 50 }
  version:
    schedule: every 12h
    watch: { url: "http://127.0.0.1:18743/api", json: release.version }
  news:
    schedule: every 12h
    watch: { url: "http://127.0.0.1:18743/feed", feed: true }
