# Needs a model in .env, and the address of an MCP server that searches the web.
tools:
  search:
    mcp:
      url: https://search.example.com/mcp
      # headers: { Authorization: "Bearer ${SEARCH_API_KEY}" }
    only: [web_search]
    # It shows nothing private, so questions in chat may use it too.
    forChat: true

jobs:
  news:
    name: News briefing
    schedule: daily at 7:30
    # The model gets the feed's new entries with their summaries, and what its last three briefings said.
    input:
      watch: { url: "https://news.example.com/feed.xml", feed: true }
    prompt: |
      Choose the three entries that matter most for renewable energy. Search for a second source for each.
      Give me two sentences and a link for each.
    tools: [search]
    allow: { sites: ["*"] }
