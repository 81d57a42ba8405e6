// The glossary as it is typed: a term and its replacement on each line, parted by "=", an arrow, or a spreadsheet's tab.

const PARTING = /\t|=>?|->|→/;

/** The entries `[term, replacement]`. */
export function glossaryOf(text) {
  return text.split("\n").filter((line) => line.trim()).map((line) => line.trim().split(PARTING).map((side) => side.trim()));
}

export function checkGlossary(entries, limit) {
  const wrong = entries.find((sides) => sides.length !== 2 || sides.includes(""));
  if (wrong) throw new Error(`The glossary's line “${wrong.join(" = ").trim()}” needs one term and one replacement, as in “users = members”.`);
  if (entries.length > limit) throw new Error(`The glossary has ${entries.length.toLocaleString()} entries, and the limit is ${limit.toLocaleString()}. Shorten it.`);
}
