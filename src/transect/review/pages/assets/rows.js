// How a task, a criterion, a disputed cell and a gold table look, and the form that edits a row.

const STATES = {
  approve: ["good", "✓ approved"],
  reject: ["bad", "✕ rejected"],
  keep: ["good", "✓ kept"],
  delete: ["bad", "✕ deleted"],
  change: ["warn", "✎ changed"],
  blank: ["warn", "○ blanked"],
};

function stateTags(row, given) {
  const edited = given && row.part !== "cell" && ["text", "weight", "axis", "sources"].some((name) => row[name] !== given[name]);
  const tags = [!given && ["warn", "+ added"], edited && ["warn", "✎ edited"], STATES[row.label]];
  return tags.filter(Boolean).map(([tone, text]) => [" ", el(`span.tag.${tone}`, text)]);
}

function taskBody(row, given, task) {
  // The buttons and the tag say this, and would contradict it once the task is approved.
  const standing = row.remarks.replace(/^Not approved.*/, "");
  return [
    el("p.eyebrow", el("b", foreign(row.task)), row.about && [" · ", foreign(row.about)], stateTags(row, given)),
    el("div.wording", verbatim(row.text, task.language), earlier(row, given, task), remarks(standing)),
  ];
}

function criterionBody(row, given, task) {
  const weight = Number(row.weight);
  const signed = el("b.weight", el("span.unseen", "Weight "), weight ? `${weight < 0 ? "−" : "+"}${Math.abs(weight)}` : "?");
  const head = [signed, weight < 0 && " mistake", row.axis && [" · ", foreign(row.axis.replaceAll("-", " "))]];
  const links = row.sources.split("\n").filter(tidy).map((url) => el("p.source", webLink(url.trim())));
  return [
    el("p.eyebrow", { title: row.about }, head, stateTags(row, given)),
    el("div.wording", verbatim(row.text, task.language), earlier(row, given, task), remarks(row.remarks), links),
  ];
}

function cellBody(row, given, task, cell) {
  const side = (title, value, sources) =>
    el(
      "div",
      el("p.eyebrow", title),
      el("div.value", verbatim(value, task.language)),
      sources.map(({ url, quote }) => [quote && el("p.remark", el("q", foreign(quote, task.language))), url && el("p.source", webLink(url))]),
    );
  return [
    el("p.eyebrow", el("b", foreign(row.about, task.language)), row.label ? stateTags(row, given) : [" ", el("span.tag", "? disputed")]),
    el(
      "div.sides",
      side("The gold says", given.text, cell.sources),
      side("The checker found", cell.checker.found, [cell.checker]),
      row.label === "change" && side("Your value", row.text, []),
    ),
  ];
}

function earlier(row, given, task) {
  return given && row.text !== given.text && el("p.remark", "Was: ", el("del", foreign(given.text, task.language)));
}

function remarks(text) {
  return text.split("\n").filter(Boolean).map((line) => el("p.remark", foreign(line)));
}

/** The gold as it will be. `settled` gives a disputed cell's row of the sheet. */
function goldTable(task, settled) {
  const { header, rows, entity, disputed } = task.table;
  const cell = (value, row, column) => {
    const dispute = disputed.find((one) => one.row === row && one.column === column);
    if (!dispute) return el("td", value);
    const { label, text } = settled(dispute);
    return el("td.disputed", label === "blank" ? el("del", value) : text, " ", el("small", label ? STATES[label][1] : "? disputed"));
  };
  const body = el("tbody", rows.map((values, row) => el("tr", values.map((value, column) => cell(value, row, column)))));
  const lang = languageOf([...header, ...rows.slice(0, 5).flat()].join(" "), task.language);
  return el(
    "section.card.gold",
    el("h2.eyebrow", `The gold: ${count(rows.length, "row")}`, entity && [", about ", foreign(entity, task.language)]),
    el("div.scroll", { tabindex: 0, role: "group", "aria-label": "Gold table" }, el("table", { lang }, el("thead", el("tr", header.map((name) => el("th", name)))), body)),
  );
}

/** A row's fields. Each keystroke goes to `change`, so that a reload loses none. */
function editor(row, task, axes, change, done) {
  const field = (title, name, control) => {
    control.value = row[name];
    control.addEventListener("input", () => change({ [name]: control.value }));
    control.setAttribute("aria-label", title);
    return el(`label.${name}-field`, el("span", title), control);
  };
  const title = { task: "Prompt", criterion: "Criterion", cell: "The right value" }[row.part];
  const onkeydown = (event) => {
    const ends = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey && !event.target.matches("select, button"));
    if (!ends || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    done();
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
    el("div.choices", commandButton({ keys: ["Enter"], name: "Done", run: done }), el("span.quiet", "Shift+Enter starts a new line.")),
  );
}
