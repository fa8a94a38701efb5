jobs:
  node-releases:
    name: Node.js releases
    schedule: every 6h
    watch:
      url: https://github.com/nodejs/node/releases.atom
      feed: true
      ignore: '-(alpha|beta|rc)'
