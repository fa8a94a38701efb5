# Needs a model in .env. Replace my-mail-server with the MCP server for your mail, and the names under "only" with its
# own: `whileaway doctor` lists them.
tools:
  mail:
    mcp: { command: my-mail-server }
    only: [list_mail, read_mail, archive_mail]
    # Reading happens on its own. Each archiving waits for your press in chat.
    confirm: [archive_mail]

jobs:
  triage:
    name: Inbox
    schedule: weekdays at 8:00
    prompt:
      - file: ABOUT-ME.md
      - Read my new mail, and tell me only what needs me today. Archive what is plainly advertising.
    # The job has no allow.sites, so a mail cannot talk the model into sending your inbox anywhere.
    tools: [mail]
