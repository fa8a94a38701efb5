const TEXT = { schema: { type: "string" } };
const ANY_BODY = {
  content: { "application/json": { schema: {} }, "application/x-www-form-urlencoded": {}, "text/plain": TEXT },
};
const SIGNALS = "start, fail, log, or an exit status from 0 to 255";

const ROUTES = [
  { id: "ping", path: "/ping/{key}", methods: "get head post put", query: ["rid"], summary: "A Healthchecks success" },
  {
    id: "ping-signal",
    path: "/ping/{key}/{signal}",
    methods: "get head post put",
    query: ["rid"],
    summary: `A Healthchecks signal: ${SIGNALS}. Any other word is a slug, and means success`,
  },
  {
    id: "ping-slug",
    path: "/ping/{key}/{slug}/{signal}",
    methods: "get head post put",
    query: ["rid"],
    summary: `A Healthchecks signal by slug: ${SIGNALS}`,
  },
  {
    id: "push",
    path: "/api/push/{key}",
    methods: "get post",
    query: ["status", "msg", "ping"],
    summary: "An Uptime Kuma push",
  },
  {
    id: "message",
    path: "/message",
    methods: "post",
    query: ["token"],
    summary: "A Gotify message. The token may also be in X-Gotify-Key or Authorization",
  },
  { id: "alerts", path: "/alerts/{key}", methods: "post put", query: [], summary: "Alerts of Alertmanager or Grafana" },
  {
    id: "webhook",
    path: "/webhook/{key}",
    methods: "post put",
    query: ["wait"],
    summary: "A webhook in the style of Slack, Discord or Apprise, or any other body",
  },
];

/** The OpenAPI paths of the routes that take a job's secret key in place of a token. */
export function inboxPaths(): Record<string, Record<string, object>> {
  const paths = ROUTES.map(({ id, path, methods, query, summary }) => {
    const parameters = [
      ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({ name, in: "path", required: true, ...TEXT })),
      ...query.map((name) => ({ name, in: "query", ...TEXT })),
    ];
    const responses = {
      200: { description: "It is on disk" },
      ...(id === "webhook" && { 204: { description: "A body in Discord's style is on disk" } }),
      default: { description: "A wrong key, a bad request or the rate limit, in the form of that protocol" },
    };
    const operations = methods.split(" ").map((method) => {
      const requestBody = method.startsWith("p") && id !== "push" ? ANY_BODY : undefined;
      return [method, { operationId: `${id}-${method}`, summary, parameters, requestBody, responses }];
    });
    return [path, Object.fromEntries(operations)];
  });
  return Object.fromEntries(paths);
}
