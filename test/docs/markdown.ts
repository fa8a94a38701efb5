export const code = (text) => `\`${text}\``;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Outside code, a description's `<` and `*` would be read as markup. A `|` would end the cell even inside code. */
function cell(text) {
  const parts = `${text ?? ""}`.split("`");
  return parts
    .map((part, index) => (index % 2 ? part : part.replace(/[<*]/g, "\\$&")))
    .join("`")
    .replaceAll("|", "\\|");
}

export function table(heads, rows) {
  const line = (cells) => `| ${cells.map(cell).join(" | ")} |`;
  return [line(heads), `|${"---|".repeat(heads.length)}`, ...rows.map(line)].join("\n");
}
