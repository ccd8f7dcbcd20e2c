// An answer's table against the gold, cell by cell.

const CELL_SYMBOLS = { right: "✓", wrong: "✕", blank: "○", unscored: "·" };
const ROW_FILTERS = [
  ["wrong", "✕ Wrong cells"],
  ["blank", "○ Blank cells"],
  ["no-column", "○ No column matched"],
  ["unsure", "? Unsure cells"],
  ["missing", "− Missing rows"],
  ["extra", "+ Extra rows"],
  ["all-right", "✓ Right rows"],
];

/** A cell whose column was not matched is stored as blank, though the answer may well have a value for it. */
const hasNoColumn = (cell) => cell.rule === "missing-column";
const shownStatus = (cell) => (hasNoColumn(cell) ? "no-column" : cell.status);

/** Matched rows first, then the missing and the extra ones. `tags` has the names of ROW_FILTERS, once for each cell or row that they count. */
function diffRows(gold, grade) {
  const names = gold.columns.map((column) => column.name);
  const matched = Map.groupBy(grade.verdicts ?? [], (verdict) => verdict.row);
  const rows = [...matched].sort(([a], [b]) => a - b).map(([row, verdicts]) => {
    const cells = names.map((column, i) => {
      const absent = { row, column, gold: gold.rows[row][i], status: "unscored" };
      return verdicts.find((verdict) => verdict.column === column) ?? absent;
    });
    const tags = cells.flatMap((cell) => (cell.sure === false ? [shownStatus(cell), "unsure"] : shownStatus(cell)));
    const allRight = !cells.some((cell) => cell.status === "wrong" || cell.status === "blank");
    return { kind: allRight ? "all-right" : "errors", cells, tags: allRight ? [...tags, "all-right"] : tags };
  });
  for (const row of grade.missing_rows ?? []) {
    const cells = names.map((column, i) => ({ row, column, gold: gold.rows[row][i], status: "missing" }));
    rows.push({ kind: "missing", cells, tags: ["missing"] });
  }
  for (const { values, reason } of grade.extra_rows ?? []) {
    const cells = names.map((column, i) => ({ column, answer: values[i], reason, status: "extra" }));
    rows.push({ kind: "extra", cells, tags: ["extra"] });
  }
  return rows;
}

function diffView(index, task, side, state, filterName) {
  const { gold, language } = task;
  const rows = diffRows(gold, side.grade);
  const tags = rows.flatMap((row) => row.tags);
  const countOf = (filter) => tags.filter((tag) => tag === filter).length;
  const { options, chosen } = usableFilters(["", "All rows", rows.length], ROW_FILTERS, countOf, state[filterName]);
  const inspector = el("div.inspector", { "aria-live": "polite", hidden: true });
  const container = el("div.card.flush.scroll.pinned");
  const header = gold.columns.map(({ name }) => columnHeader(name, task, side.grade));
  const inspect = (row, cell, node) => {
    const close = el("button", { type: "button", onclick: () => (inspector.hidden = true) }, "Close");
    const keepCellInSight = () => {
      const overlaps = inspector.getBoundingClientRect().top < container.getBoundingClientRect().bottom;
      node.style.scrollMarginBottom = `${overlaps ? inspector.offsetHeight + 16 : 0}px`;
      node.scrollIntoView({ block: "nearest", inline: "nearest" });
    };
    fill(inspector, close, cellFacts(index, task, row, cell), markControls(task, side, row, cell, keepCellInSight)).hidden = false;
    container.querySelector(".selected")?.classList.remove("selected");
    node.classList.add("selected"); // it stays outlined while the focus is in the panel
    keepCellInSight();
  };
  const draw = (filter) => {
    const body = el("tbody", { onkeydown: (event) => moveInGrid(event, inspector) });
    const wanted = rows.filter((row) => !filter || row.tags.includes(filter));
    const moreButton = paginate(body, wanted, (row) => diffRow(row, task, inspect), 200);
    body.querySelector("td")?.setAttribute("tabindex", 0);
    const head = el("thead", el("tr", el("th", { scope: "col" }, "Row"), header));
    const table = el("table.diff", { role: "grid", "aria-label": `${side.system} against the gold` }, head, body);
    fill(container, table, moreButton);
  };
  draw(chosen);
  const choose = (filter) => {
    saveState({ [filterName]: filter });
    draw(filter);
  };
  const hint = el("p.note", "Select a cell for its gold, answer, rule and source, or to mark it as misgraded. Arrow keys move between cells.");
  const unmatched = side.grade.unmatched_columns?.join(", ");
  const columnsNote = unmatched && el("p.note", "The answer's unmatched columns: ", userText(unmatched, language));
  return el("div", filterButtons("Rows to show", options, chosen, choose), columnsNote, hint, el("div.table-and-panel", container, inspector));
}

/** A gold column's name, and how the answer named it if that differs. */
function columnHeader(name, { gold, language }, grade) {
  const answerHeader = ownField(grade.headers, name);
  let remark = null;
  if (answerHeader === undefined) remark = grade.headers && (grade.unmatched_columns?.length ? "matched no column" : "not in the answer");
  else if (answerHeader === "") remark = "had no header";
  else if (answerHeader !== name) remark = `as “${answerHeader}”`;
  const keyTag = gold.key.includes(name) && [" ", el("span.tag", "key")];
  return el("th", { scope: "col" }, el("span.value", userText(name, language), keyTag), remark && el("small.value", userText(remark, language)));
}

/** A row's key: the gold's, or for an extra row the answer's. */
function rowName(row, { gold, language }) {
  const parts = row.cells.filter((cell) => gold.key.includes(cell.column)).map((cell) => cell.gold ?? cell.answer);
  return userText(parts.filter(Boolean).join(" · "), language);
}

function diffRow(row, task, inspect) {
  const { language } = task;
  const { marks } = storedMarks();
  const label = { "all-right": "✓ right", errors: "✕ has errors", missing: "− missing", extra: "+ extra" }[row.kind];
  const cells = row.cells.map((cell) => {
    const text = (cell.status === "missing" ? cell.gold : cell.answer) ?? "";
    const unsure = cell.sure === false;
    const symbol = CELL_SYMBOLS[cell.status];
    const select = (event) => inspect(row, cell, event.currentTarget);
    const showGold = symbol && cell.gold !== "" && (cell.status !== "right" || unsure);
    const node = el(
      `td.${cell.status}${unsure ? ".unsure" : ""}`,
      { tabindex: -1, onfocus: select, onclick: select },
      symbol && el("span.symbol", { role: "img", "aria-label": `${shownStatus(cell)}${unsure ? ", unsure" : ""}` }, symbol, unsure && "?"),
      text ? el("span.value", userText(text, language)) : symbol && el("i.muted", hasNoColumn(cell) ? "no column" : "empty"),
      showGold && el("small.value", el("b", "gold "), userText(cell.gold, language)),
    );
    node.marksOn = (all) => marksOnCell(all, task, row, cell);
    node.classList.toggle("marked", node.marksOn(marks).length > 0);
    return node;
  });
  return el(`tr.${row.kind}`, el("th", { scope: "row" }, el("span.value", rowName(row, task)), el("small", label)), cells);
}

function moveInGrid(event, inspector) {
  if (event.key === "Escape") inspector.hidden = true;
  if (event.key === "Enter") event.target.click();
  const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
  const cell = event.target;
  const next = event.currentTarget.rows[cell.parentNode.sectionRowIndex + down]?.cells[cell.cellIndex + right];
  if (next?.tagName !== "TD" || event.altKey || event.metaKey) return;
  event.preventDefault();
  event.currentTarget.querySelector('[tabindex="0"]').tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

function cellFacts(index, task, row, cell) {
  const note = task.gold.notes?.find(({ row, column }) => row === cell.row && column === cell.column);
  const text = (value) => (value ? userText(value, task.language) : el("i.muted", "empty"));
  const unmatched = { missing: "the answer has no row for this member", extra: "this row matches no member", "no-column": "no column of the answer was matched with this one" };
  const verdict = unmatched[shownStatus(cell)] ?? (cell.sure === false ? `${cell.status}, but the rules are not sure` : cell.status);
  return facts([
    ["Row", el("b", rowName(row, task))],
    [userText(cell.column, task.language), [el("b", verdict), cell.kind && ` (compared as ${cell.kind})`]],
    cell.gold !== undefined && ["Gold", text(cell.gold)],
    note?.aliases && ["Also right", text(note.aliases.join("; "))],
    cell.answer !== undefined && !hasNoColumn(cell) && ["Answer", text(cell.answer)],
    cell.rule && ["Rule", [el("code", cell.rule), " ", ownField(index.rules, cell.rule)]],
    cell.by && [cell.person ? "Decided by a person" : "Decided by a judge", text(cell.by)],
    cell.reason && ["Reason", text(cell.reason)],
    cell.origin && ["In the trace, the gold was", cell.origin],
    cell.supported != null && ["The answer's value", cell.supported ? "is on a page in the trace" : "is on no page in the trace"],
    note?.sources && ["Gold's source", sourceLinks(note.sources)],
  ]);
}
