# Needs MODEL_BASE_URL and MODEL_NAME in .env, and MODEL_API_KEY for a hosted model.
jobs:
  briefing:
    name: Morning briefing
    schedule: weekdays at 8:30
    prompt: |
      Read https://status.example.com and https://news.example.com.
      Give me at most five points that are new since the last run, each with its link.
    allow:
      sites: [status.example.com, news.example.com]
    budget: { tokens: 100000 }

  terms:
    name: Terms of service
    schedule: daily at 12:00
    # The model is called only on a day when this page has changed.
    input:
      watch: { url: "https://example.com/terms", select: main }
    prompt: Say what this change means for a customer. Stay silent if only the wording changed.
