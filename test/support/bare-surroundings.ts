/** What `parseJobsFile` is told of a home that holds nothing else. */
export const BARE_SURROUNDINGS = {
  env: {},
  platforms: [],
  overrides: { channels: [] },
  pairedNames: [],
  fallbackZone: () => "UTC",
  ownerOf: () => undefined,
};
