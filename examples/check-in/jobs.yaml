# Needs a model in .env. Reply to each question in chat: your answer starts the next run, which asks the next one.
jobs:
  check-in:
    name: Evening check-in
    schedule: daily at 21:00
    prompt: |
      Ask me these questions, one in each run, with the status "needs-input":
      1. What went well today?
      2. What got in the way?
      3. What is the one thing for tomorrow?
      Keep my answers so far in your state. When you have all three, post a short summary and set your state to "".
