// An answer's table against the gold, cell by cell.

const CELL_MARKS = { right: "✓", wrong: "✕", blank: "○", unscored: "·" };
const ROW_FILTERS = [
  ["wrong", "✕ Wrong cells"],
  ["blank", "○ Blank cells"],
  ["unsure", "? Unsure cells"],
  ["missing", "− Missing rows"],
  ["extra", "+ Extra rows"],
  ["whole", "✓ Right rows"],
];

/** Matched rows first, then the missing and the extra ones. `holds` lists what the filters count. */
function diffRows(gold, grade) {
  const names = gold.columns.map((column) => column.name);
  const matched = Map.groupBy(grade.verdicts ?? [], (verdict) => verdict.row);
  const rows = [...matched].sort(([a], [b]) => a - b).map(([row, verdicts]) => {
    const cells = names.map((column, i) => {
      const absent = { row, column, gold: gold.rows[row][i], status: "unscored" };
      return verdicts.find((verdict) => verdict.column === column) ?? absent;
    });
    const holds = cells.flatMap((cell) => (cell.sure === false ? [cell.status, "unsure"] : cell.status));
    const whole = !holds.includes("wrong") && !holds.includes("blank");
    return { kind: whole ? "whole" : "flawed", cells, holds: whole ? [...holds, "whole"] : holds };
  });
  for (const row of grade.missing_rows ?? []) {
    const cells = names.map((column, i) => ({ row, column, gold: gold.rows[row][i], status: "missing" }));
    rows.push({ kind: "missing", cells, holds: ["missing"] });
  }
  for (const { values, reason } of grade.extra_rows ?? []) {
    const cells = names.map((column, i) => ({ column, answer: values[i], reason, status: "extra" }));
    rows.push({ kind: "extra", cells, holds: ["extra"] });
  }
  return rows;
}

function diffView(index, task, side, state, filterName) {
  const { gold, language } = task;
  const rows = diffRows(gold, side.grade);
  const held = rows.flatMap((row) => row.holds);
  const options = ROW_FILTERS.map(([name, label]) => [name, label, held.filter((kind) => kind === name).length]);
  const present = [["", "All rows", rows.length], ...options.filter(([, , n]) => n)];
  const chosen = present.some(([name]) => name === state[filterName]) ? state[filterName] : "";
  const inspector = el("div.inspector", { "aria-live": "polite", hidden: true });
  const holder = el("div");
  const header = gold.columns.map(({ name }) => {
    const theirs = own(side.grade.headers, name);
    const remark = theirs === undefined ? side.grade.headers && "not in the answer" : theirs !== name && (theirs ? `as “${theirs}”` : "had no header");
    const key = gold.key.includes(name) && [" ", el("span.tag", "key")];
    return el("th", { scope: "col" }, foreign(name, language), key, remark && el("small", foreign(remark, language)));
  });
  const inspect = (cell) => {
    const close = el("button", { type: "button", onclick: () => (inspector.hidden = true) }, "Close");
    fill(inspector, cellFacts(index, task, cell), close).hidden = false;
  };
  const draw = (filter) => {
    const body = el("tbody", { onkeydown: (event) => moveInGrid(event, inspector) });
    const wanted = rows.filter((row) => !filter || row.holds.includes(filter));
    const more = paged(body, wanted, (row) => diffRow(row, language, inspect), 200);
    body.querySelector("td")?.setAttribute("tabindex", 0);
    const head = el("thead", el("tr", el("th", { scope: "col" }, "Row"), header));
    const table = el("table.diff", { role: "grid", "aria-label": `${side.system} against the gold` }, head, body);
    fill(holder, el("div.card.flush.scroll", table), more);
  };
  draw(chosen);
  const choose = (filter) => {
    remember({ [filterName]: filter });
    draw(filter);
  };
  const hint = el("p.note", "Select a cell for its gold, answer, rule and source. Arrow keys move between cells.");
  return el("div", chips("Rows to show", present, chosen, choose), holder, hint, inspector);
}

function diffRow(row, language, inspect) {
  const label = { whole: "✓ right", flawed: "✕ flawed", missing: "− missing", extra: "+ extra" }[row.kind];
  const cells = row.cells.map((cell) => {
    const text = (cell.status === "missing" ? cell.gold : cell.answer) ?? "";
    const unsure = cell.sure === false;
    const mark = CELL_MARKS[cell.status];
    const differs = mark && cell.gold !== "" && (cell.status !== "right" || unsure);
    return el(
      `td.${cell.status}${unsure ? ".unsure" : ""}`,
      { tabindex: -1, onfocus: () => inspect(cell) },
      mark && el("span.mark", { role: "img", "aria-label": `${cell.status}${unsure ? ", unsure" : ""}` }, mark, unsure && "?"),
      text ? el("span.value", foreign(text, language)) : mark && el("i.quiet", "empty"),
      differs && el("small.value", el("b", "gold "), foreign(cell.gold, language)),
    );
  });
  return el(`tr.${row.kind}`, el("th", { scope: "row" }, label), cells);
}

function moveInGrid(event, inspector) {
  if (event.key === "Escape") inspector.hidden = true;
  const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
  const cell = event.target;
  const next = event.currentTarget.rows[cell.parentNode.sectionRowIndex + down]?.cells[cell.cellIndex + right];
  if (next?.tagName !== "TD" || event.altKey || event.metaKey) return;
  event.preventDefault();
  event.currentTarget.querySelector('[tabindex="0"]').tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

function cellFacts(index, task, cell) {
  const note = task.gold.notes?.find(({ row, column }) => row === cell.row && column === cell.column);
  const text = (value) => (value ? foreign(value, task.language) : el("i.quiet", "empty"));
  const rows = { missing: "the answer has no row for this member", extra: "this row matches no member" };
  const verdict = rows[cell.status] ?? (cell.sure === false ? `${cell.status}, but the rules are not sure` : cell.status);
  return facts([
    [foreign(cell.column, task.language), [el("b", verdict), cell.kind && ` (compared as ${cell.kind})`]],
    cell.gold !== undefined && ["Gold", text(cell.gold)],
    note?.aliases && ["Also right", text(note.aliases.join("; "))],
    cell.answer !== undefined && ["Answer", text(cell.answer)],
    cell.rule && ["Rule", [el("code", cell.rule), " ", own(index.rules, cell.rule)]],
    cell.by && [cell.person ? "Decided by a person" : "Decided by a judge", text(cell.by)],
    cell.reason && ["Reason", text(cell.reason)],
    cell.origin && ["In the trace, the gold was", cell.origin],
    cell.supported != null && ["The answer's value", cell.supported ? "is on a page in the trace" : "is on no page in the trace"],
    note?.sources && ["Gold's source", sources(note.sources)],
  ]);
}
