# Replace my-agent with any program that reads a prompt on stdin and prints only its answer.
# It runs as you, with its own tools and its own login: `allow` and token budgets do not apply to a command.
jobs:
  triage:
    name: Inbox triage
    schedule: weekdays at 9:00,15:00
    command: |
      my-agent <<PROMPT
      Look through my inbox for mail since ${WHILEAWAY_SINCE:-yesterday} that needs an answer today.
      Your notes from last time: $WHILEAWAY_STATE
      My answer to your last question: ${WHILEAWAY_INPUT:-none}

      Print one JSON object and nothing else, in one of these shapes:
      {"text": "what needs me", "format": "markdown", "state": "notes for next time"}
      {"silent": true}
      {"status": "needs-input", "text": "your question"}
      PROMPT
    # Anything but such an object is a failed run, never a quiet one.
    output: json
    timeout: 10m
    budget: { minutes: 30 }
    recovery: Run my-agent in a terminal to see whether its login has expired.
