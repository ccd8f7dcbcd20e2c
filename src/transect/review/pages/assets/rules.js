// What `transect build apply` would refuse, found while the person is still there to mend it.

const tidy = (text) => text.normalize("NFC").trim().split(/\s+/).join(" ");

/** What is wrong with one row, or "". */
function rowFault(row, given) {
  if (row.part === "task") return tidy(row.text) ? "" : "The prompt is empty.";
  if (row.part === "cell") {
    const changed = tidy(row.text) !== tidy(given.text);
    if (row.label === "change") return changed && tidy(row.text) ? "" : "Write the new value, or choose Keep or Blank.";
    return changed && row.label !== "blank" ? "The value is new: edit it again, or choose Keep." : "";
  }
  if (row.label === "delete" || (given && ["text", "weight", "axis", "sources"].every((name) => row[name] === given[name]))) return "";
  if (!tidy(row.text)) return "The criterion has no text.";
  return Number.isFinite(Number(row.weight)) && Number(row.weight) ? "" : "Give a weight other than 0, below zero for a mistake.";
}

/** The faults of a task's rows, as {key, text}. The task's own row comes first. A rejected task has none. */
function taskFaults(rows, given) {
  if (rows[0].label === "reject") return [];
  const faults = rows.map((row) => ({ key: row.key, text: rowFault(row, given.get(row.key)) })).filter((fault) => fault.text);
  const criteria = rows.filter((row) => row.part === "criterion");
  const left = criteria.filter((row) => row.label !== "delete");
  if (criteria.length && !left.some((row) => Number(row.weight) > 0)) {
    faults.push({ key: rows[0].key, text: "No criterion with a positive weight is left. Keep one, or reject the task." });
  }
  // An added criterion is known by its text alone, so it would replace its twin.
  for (const row of left.filter((one) => !one.item && tidy(one.text))) {
    if (left.some((other) => other !== row && tidy(other.text) === tidy(row.text))) {
      faults.push({ key: row.key, text: "Another criterion has the same text." });
    }
  }
  return faults;
}
