// The content of the cards on the tasks page: a task, a criterion, a disputed cell, the gold table, and the edit form.
// `original` is a row as it was exported, and undefined for a row that the reviewer added.

const LABEL_TAGS = {
  approve: ["good", "✓ approved"],
  reject: ["bad", "✕ rejected"],
  keep: ["good", "✓ kept"],
  delete: ["bad", "✕ deleted"],
  change: ["warn", "✎ changed"],
  blank: ["warn", "○ blanked"],
};

function statusTags(row, original) {
  const edited = original && row.part !== "cell" && isEdited(row, original);
  const tags = [!original && ["warn", "+ added"], edited && ["warn", "✎ edited"], LABEL_TAGS[row.label]];
  return tags.filter(Boolean).map(([tone, text]) => [" ", el(`span.tag.${tone}`, text)]);
}

function taskBody(row, original, task) {
  return [
    el("p.eyebrow", el("b", userText(row.task)), row.about && [" · ", userText(row.about)], statusTags(row, original)),
    el("div.row-text", plainText(row.text, task.language), originalText(row, original, task), remarks(task.remarks)),
  ];
}

function criterionBody(row, original, task) {
  const weight = Number(row.weight);
  const signed = el("b.weight", el("span.visually-hidden", "Weight "), weight ? `${weight < 0 ? "−" : "+"}${Math.abs(weight)}` : "?");
  const heading = [signed, weight < 0 && " mistake", row.axis && [" · ", userText(row.axis.replaceAll("-", " "))]];
  const links = row.sources.split("\n").filter(normalized).map((url) => el("p.source", webLink(url.trim())));
  return [
    el("p.eyebrow", { title: row.about }, heading, statusTags(row, original)),
    el("div.row-text", plainText(row.text, task.language), originalText(row, original, task), remarks(row.remarks.split("\n")), links),
  ];
}

function cellBody(row, original, task, cell) {
  const valueWithSources = (title, value, sources) =>
    el(
      "div",
      el("p.eyebrow", title),
      el("div.value", plainText(value, task.language)),
      sources.map(({ url, quote }) => [quote && el("p.remark", el("q", userText(quote, task.language))), url && el("p.source", webLink(url))]),
    );
  return [
    el("p.eyebrow", el("b", userText(row.about, task.language)), row.label ? statusTags(row, original) : [" ", el("span.tag", "? disputed")]),
    el(
      "div.cell-values",
      valueWithSources("The gold says", original.text, cell.sources),
      valueWithSources("The checker found", cell.checker.found, [cell.checker]),
      row.label === "change" && valueWithSources("Your value", row.text, []),
    ),
  ];
}

function originalText(row, original, task) {
  return original && row.text !== original.text && el("p.remark", "Was: ", el("del", userText(original.text, task.language)));
}

function remarks(lines) {
  return lines.filter(Boolean).map((line) => el("p.remark", userText(line)));
}

/** The gold table with the reviewer's decisions applied. `rowOf(dispute)` gives a disputed cell's row of the sheet. */
function goldTable(task, rowOf) {
  const { header, rows, entity, disputed } = task.table;
  const cell = (value, row, column) => {
    const dispute = disputed.find((one) => one.row === row && one.column === column);
    if (!dispute) return el("td", value);
    const { label, text } = rowOf(dispute);
    return el("td.disputed", label === "blank" ? el("del", value || text) : text, " ", el("small", label ? LABEL_TAGS[label][1] : "? disputed"));
  };
  const body = el("tbody", rows.map((values, row) => el("tr", values.map((value, column) => cell(value, row, column)))));
  const lang = languageOf([...header, ...rows.slice(0, 5).flat()].join(" "), task.language);
  return el(
    "section.card.gold",
    el("h2.eyebrow", `The gold: ${count(rows.length, "row")}`, entity && [", about ", userText(entity, task.language)]),
    el("div.scroll", { tabindex: 0, role: "group", "aria-label": "Gold table" }, el("table", { lang }, el("thead", el("tr", header.map((name) => el("th", name)))), body)),
  );
}

/** The form for a row's fields. Each keystroke goes to `onChange`, so that a reload loses none. */
function editForm(row, task, axes, onChange, onDone) {
  const field = (title, name, control) => {
    control.value = row[name];
    control.addEventListener("input", () => onChange({ [name]: control.value }));
    control.setAttribute("aria-label", title);
    return el(`label.${name}-field`, el("span", title), control);
  };
  const title = { task: "Prompt", criterion: "Criterion", cell: "The right value" }[row.part];
  const onkeydown = (event) => {
    const closes = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey && !event.target.matches("select, button"));
    if (!closes || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    onDone();
  };
  return el(
    "div.editor",
    { onkeydown },
    field(title, "text", el("textarea", { dir: "auto", lang: languageOf(row.text, task.language) })),
    row.part === "criterion" && [
      field("Weight", "weight", el("input", { type: "number", step: "any" })),
      axes.some(Boolean) && field("Axis", "axis", el("select", axes.map((axis) => el("option", { value: axis }, axis || "none")))),
    ],
    row.part !== "task" && field("Sources, one to a line", "sources", el("textarea", { rows: 1 })),
    el("div.choices", commandButton({ keys: ["Enter"], name: "Done", run: onDone }), el("span.muted", "Shift+Enter starts a new line.")),
  );
}
