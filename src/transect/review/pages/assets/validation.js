// The checks of `transect build apply`, run in the page so that the reviewer can still fix what they find.

const normalized = (text) => text.normalize("NFC").trim().split(/\s+/).join(" ");
const isGoldEdit = (row) => ["gold", "row", "column"].includes(row.part);
const isEdited = (row, original) => ["text", "weight", "axis", "sources"].some((name) => row[name] !== original[name]);

/** What is wrong with one row, or "". `original` is the row as it was exported, and undefined for an added row. */
function rowProblem(row, original) {
  if (row.part === "task") return normalized(row.text) ? "" : "The prompt is empty.";
  if (isGoldEdit(row)) return ""; // its form has checked it
  if (row.part === "cell") {
    const changed = normalized(row.text) !== normalized(original.text);
    if (row.label === "change") return changed && normalized(row.text) ? "" : "Write the new value, or choose Keep or Blank.";
    return changed && row.label !== "blank" ? "The value is new: edit it again, or choose Keep." : "";
  }
  if (row.label === "delete" || (original && !isEdited(row, original))) return "";
  if (!normalized(row.text)) return "The criterion has no text.";
  return Number.isFinite(Number(row.weight)) && Number(row.weight) ? "" : "Give a weight other than 0, below zero for a negative criterion.";
}

/** The problems in a task's rows, as {key, text}. The task's own row comes first. A rejected task has none. */
function taskProblems(rows, originalRows) {
  if (rows[0].label === "reject") return [];
  const problems = rows.map((row) => ({ key: row.key, text: rowProblem(row, originalRows.get(row.key)) })).filter((problem) => problem.text);
  const criteria = rows.filter((row) => row.part === "criterion");
  const remaining = criteria.filter((row) => row.label !== "delete");
  if (criteria.length && !remaining.some((row) => Number(row.weight) > 0)) {
    problems.push({ key: rows[0].key, text: "No criterion with a positive weight is left. Keep one, or reject the task." });
  }
  // `build apply` identifies an added criterion by its text, so it would replace another with the same text.
  for (const row of remaining.filter((each) => !each.item && normalized(each.text))) {
    if (remaining.some((other) => other !== row && normalized(other.text) === normalized(row.text))) {
      problems.push({ key: row.key, text: "Another criterion has the same text." });
    }
  }
  return problems;
}
