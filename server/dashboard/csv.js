// Tables as RFC 4180 has them.

/** Text that a spreadsheet would run gets a leading ', as in the server's tables. */
function cellOf(value) {
  const text = typeof value === "object" && value ? JSON.stringify(value) : String(value ?? "");
  const isFormula = /^ *[=+\-@\t\r\n]/.test(text) && !/^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text);
  if (!isFormula && !/[,;"\t\r\n]/.test(text)) return text;
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

export const csvOf = (lines) => lines.map((cells) => cells.map(cellOf).join(",") + "\r\n").join("");

/** Every line must end in a line break. */
export function parseCsv(text) {
  const lines = [[]];
  for (
    const [, quoted, bare, end] of text.matchAll(/(?:"([^"]*(?:""[^"]*)*)"|([^,\r\n]*))(,|\r?\n)/gy)
  ) {
    lines.at(-1).push(bare ?? quoted.replaceAll('""', '"'));
    if (end !== ",") lines.push([]);
  }
  return lines.slice(0, -1);
}
