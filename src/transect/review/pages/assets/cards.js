// The content of the cards on the tasks page: a task, a criterion, a disputed cell, and the edit form.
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
    paneHeading(el("b", userText(row.task)), row.about && [" · ", userText(row.about)], statusTags(row, original)),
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

/** The form for a row's fields. Each keystroke goes to `onChange`, so that a reload loses none. */
function editForm(row, task, axes, onChange, onDone, onCancel) {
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
    (event.key === "Escape" ? onCancel : onDone)();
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
    el("div.choices", commandButton({ keys: ["Enter"], name: "Done", run: onDone }), commandButton({ keys: ["Esc"], name: "Cancel", run: onCancel }), el("span.muted", "Shift+Enter starts a new line.")),
  );
}
