// An `import` of these modules runs their lazy getters, which load dozens of others and slow every command.

export const {
  chmodSync,
  closeSync,
  constants: fileConstants,
  copyFileSync,
  existsSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  utimesSync,
  watch,
  writeFileSync,
} = process.getBuiltinModule("node:fs");

export const { isDeepStrictEqual, stripVTControlCharacters } = process.getBuiltinModule("node:util");
