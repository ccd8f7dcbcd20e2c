// The CSV file that the page saves and loads. It escapes formulas as files/delimited.py does.

// A spreadsheet would run text that matches FORMULA, unless it is only a signed number or dashes.
const FORMULA = /^[\p{White_Space}\x1c-\x1f]*'*[=+\-@]/u;
const NOT_A_FORMULA = /^(?:[+-][\d.,%]*|-+)$/;
const REVIEWER_COLUMNS = ["label", "note", "text", "weight", "axis", "sources", "alias"];

function toCsv(columns, rows) {
  const escapeFormula = (text) => (FORMULA.test(text) && !NOT_A_FORMULA.test(text) ? `'${text}` : text);
  const line = (cells) => `${cells.map((text) => `"${escapeFormula(text).replaceAll('"', '""')}"`).join(",")}\r\n`;
  // Excel takes a CSV file for UTF-8 only when it starts with the byte-order mark.
  return `\ufeff${[columns, ...rows.map((row) => columns.map((name) => row[name] ?? ""))].map(line).join("")}`;
}

/** Each line's cells. A spreadsheet may have saved the file again, with another delimiter. */
function parseCsv(text) {
  const delimiter = /[,;\t]/.exec(text)?.[0] ?? ",";
  const cell = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^"${delimiter}\\r\\n]*))(${delimiter}|\\r\\n?|\\n|$)`, "y");
  const lines = [[]];
  for (;;) {
    const found = cell.exec(text);
    if (!found) throw new Error("it is not a CSV file, or it is cut short");
    const value = found[1]?.replaceAll('""', '"') ?? found[2];
    lines.at(-1).push(value.startsWith("'") && FORMULA.test(value.slice(1)) ? value.slice(1) : value);
    if (!found[3]) return lines.filter((cells) => cells.some(Boolean));
    if (found[3] !== delimiter) lines.push([]);
  }
}

/** A saved file's rows, and the changes that they hold. It throws, with the reason, unless every row belongs to this page. */
function readChanges(bytes, sheet, originalRows) {
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("it is not a CSV file in UTF-8");
  }
  const [header = [], ...lines] = parseCsv(text);
  if (!header.includes("item") || !header.includes("label")) throw new Error("it lacks the columns item and label");
  const [changes, rows] = [{}, []];
  for (const [index, cells] of lines.entries()) {
    if (cells.length !== header.length) throw new Error(`row ${index + 2} is incomplete`);
    // A spreadsheet holds a long text in several columns.
    const parts = (name) => cells.filter((_, at) => header[at].replace(/ \(part \d+\)$/, "") === name);
    const row = Object.fromEntries(sheet.columns.filter((name) => header.includes(name)).map((name) => [name, parts(name).join("")]));
    row.label = row.label.trim().toLowerCase();
    const old = originalRows.get(row.item) ?? (sheet.tasks && unlistedRow(sheet, row));
    if (!old) throw new Error(`row ${index + 2} belongs to another review`);
    rows.push(old);
    if (row.label && !(sheet.choices[old.part] ?? sheet.choices).includes(row.label)) {
      throw new Error(`row ${index + 2} has the label “${row.label.slice(0, 40)}”`);
    }
    const differing = REVIEWER_COLUMNS.filter((name) => name in row && row[name] !== (old[name] ?? "")).map((name) => [name, row[name]]);
    if (differing.length) changes[row.item || `new-${index}`] = { ...(originalRows.has(row.item) ? {} : old), ...Object.fromEntries(differing) };
  }
  return { changes, rows };
}

/** A row that the sheet does not list. With no item, it is one that the reviewer adds. */
function blankRow(task, part) {
  return { ...Object.fromEntries(REVIEWER_COLUMNS.map((name) => [name, ""])), task, part, about: "", remarks: "", item: "" };
}
