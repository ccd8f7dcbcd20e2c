// The gold table on the tasks page, and the forms that edit it. Each edit is a row as review/tasks/gold_rows.py reads it.

/** A column is made wider if a cell has more characters than this. */
const LONG_CELL = 60;

/** The start of a line among the aliases that takes a saved one away. */
const ALIAS_REMOVAL = /^remove ?: */i;

/** The sheet's row for a cell, or for a whole row or column if the other index is null, before any edit. */
function goldRow(task, row, column) {
  const { header, rows, key, places, tolerances, item } = task.table;
  const member = row !== null && key.map((name) => rows[row][header.indexOf(name)]).join(" / ");
  const place = (row === null ? "" : `r0${places[row]}`) + (column === null ? "" : `c0${column}`);
  const [part, about, text] =
    row === null ? ["column", header[column], tolerances[column]] : column === null ? ["row", member, ""] : ["gold", `${member}: ${header[column]}`, rows[row][column]];
  return { ...blankRow(task.id, part), about, text, item: item.replace("PLACE", place) };
}

/** What a loaded file's row was before the reviewer's edits, if the sheet does not list it. Undefined if it is foreign. */
function unlistedRow(sheet, { task: id, item }) {
  const task = sheet.tasks.find((each) => each.id === id);
  if (!item) return task && blankRow(id, task.table ? "row" : "criterion");
  const [, place, column] = /^\w+-(?:r(\d+))?(?:c(\d+))?-/.exec(item) ?? [];
  const row = place ? task?.table?.places.indexOf(Number(place)) : null;
  if (!task?.table || row < 0 || !(place || column)) return undefined;
  const found = goldRow(task, row, column ? Number(column) : null);
  // A sheet from `build sheet --gold` has a hash of the content as the item's third part.
  return found.item === item.split("-").with(2, "0").join("-") ? found : undefined;
}

// A new row's cells are one text, with | between them.
const joinCells = (cells) => cells.map((cell) => cell.trim().replace(/[\\|]/g, "\\$&")).join(" | ");
const splitCells = (text) => [...`${text}|`.matchAll(/((?:\\.|[^|])*)\|/gs)].map(([, cell]) => cell.trim().replace(/\\([\\|])/g, "$1"));
const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

/** One task's gold table with the reviewer's edits. `app.changed()` is called after each, and `app.editDispute(key)` for a disputed cell. */
class GoldTable {
  constructor(task, state, app) {
    Object.assign(this, { task, state, app }, task.table);
    this.body = el("tbody", { onclick: (event) => getSelection().isCollapsed && this.#open(event.target.closest("td")), onkeydown: (event) => this.#onKey(event) });
    this.head = el("thead");
    const lang = languageOf([...this.header, ...this.rows.slice(0, 5).flat()].join(" "), task.language);
    this.node = el(
      "section.card.gold",
      { tabindex: -1 },
      paneHeading(`The gold: ${count(this.rows.length, "row")}`, this.entity && [", about ", userText(this.entity, task.language)]),
      el("div.scroll", el("table", { lang, "aria-label": "Gold table" }, this.head, this.body)),
      el("div.secondary-actions", commandButton({ keys: [], name: "Add a row", run: () => this.#editAddedRow() }), el("span.muted", "Click a cell to correct it, add another right answer or remove its row.")),
    );
  }

  /** `edits` are the task's rows of the sheet that are about its gold, the disputed cells included. */
  render(edits) {
    this.edits = edits;
    const shown = JSON.stringify(edits);
    if (shown === this.shown) return;
    this.shown = shown;
    this.newAliases = Map.groupBy(edits.filter((edit) => edit.alias), (edit) => this.#aliasGroup(Number(/c(\d+)-/.exec(edit.item)[1]), edit.text));
    this.addedRows = edits.filter((edit) => edit.part === "row" && !edit.item);
    fill(this.head, el("tr", this.header.map((name, column) => this.#headerCell(name, column))));
    fill(
      this.body,
      this.rows.map((cells, row) => el(this.#now(row, null).label === "delete" ? "tr.removed" : "tr", cells.map((_, column) => this.#cell(row, column)))),
      this.addedRows.map(({ text }) => el("tr.added", splitCells(text).map((value, column) => el("td.edited", { tabindex: -1 }, value, !column && el("small", "+ added"), this.#aliasMark(column, value))))),
    );
    this.body.querySelector("td").tabIndex = 0;
    for (const [column, name] of this.header.entries()) {
      const hasLongText = this.rows.some((cells) => cells[column].length > LONG_CELL);
      for (const { cells } of this.body.parentNode.rows) {
        cells[column].classList.toggle("long-text", hasLongText);
        cells[column].classList.toggle("pinned", name === this.key[0]);
      }
    }
  }

  #now(row, column) {
    const original = goldRow(this.task, row, column);
    return this.state.changes[original.item] ?? original;
  }

  #dispute(row, column) {
    const dispute = this.disputed.find((one) => one.row === row && one.column === column);
    return dispute && this.edits.find((edit) => edit.part === "cell" && edit.about === dispute.about);
  }

  #aliasGroup(column, value) {
    return `${column} ${normalized(value)}`;
  }

  #aliasesOf(column, value) {
    return (this.newAliases.get(this.#aliasGroup(column, value)) ?? []).flatMap((edit) => linesOf(edit.alias));
  }

  #aliasMark(column, value, saved = []) {
    const lines = this.newAliases.size ? this.#aliasesOf(column, value) : [];
    const removed = lines.filter((line) => ALIAS_REMOVAL.test(line)).map((line) => normalized(line.replace(ALIAS_REMOVAL, "")));
    const aliases = [...new Set([...saved, ...lines])].filter((alias) => !ALIAS_REMOVAL.test(alias) && !removed.includes(normalized(alias)));
    return aliases.length > 0 && el("small.aliases", `also ${aliases.join("; ")}`);
  }

  #headerCell(name, column) {
    const { text, label } = this.#now(null, column);
    const attributes = { type: "button", "aria-label": `Tolerance of ${name}: ${text}`, onclick: () => this.#editTolerance(column) };
    return el("th", name, text && el(label ? "button.tolerance.edited" : "button.tolerance", attributes, `± ${text}`));
  }

  #cell(row, column) {
    const [old, dispute] = [this.rows[row][column], this.#dispute(row, column)];
    const { label, text } = dispute ?? this.#now(row, column);
    const mark = label ? LABEL_TAGS[label][1] : dispute && "? disputed";
    const saved = label === "change" || label === "blank" ? [] : this.aliases[`${row} ${column}`];
    const tag = dispute ? "td.disputed" : label ? "td.edited" : "td";
    return el(tag, { tabindex: -1 }, label === "blank" ? el("del", old || text) : text, mark && [" ", el("small", mark)], this.#aliasMark(column, text, saved));
  }

  #onKey(event) {
    const cell = event.target;
    const [down, right] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
    if (event.key === "Enter") this.#open(cell);
    else if (down === undefined) return;
    else this.body.rows[cell.parentNode.sectionRowIndex + down]?.cells[cell.cellIndex + right]?.focus();
    event.preventDefault();
    event.stopPropagation();
  }

  #open(cell) {
    if (!cell) return;
    const [row, column] = [cell.parentNode.sectionRowIndex, cell.cellIndex];
    if (row >= this.rows.length) return this.#editAddedRow(this.addedRows[row - this.rows.length]);
    const dispute = this.#dispute(row, column);
    if (dispute) this.app.editDispute(dispute.key);
    else this.#editCell(row, column);
  }

  /** Sets some fields of the row for a cell, a row or a column. A row that then asks for nothing is dropped. */
  #set(row, column, fields, undoGroup) {
    const edit = { ...this.#now(row, column), ...fields };
    this.state.set(edit.item, edit.label || edit.alias ? edit : null, undoGroup);
  }

  /** Whether a row other than `own`, which is an index or an added row's key, would have the same key as `cells`. */
  #repeatsKey(cells, own) {
    const keyOfRow = (values) => JSON.stringify(this.key.map((name) => normalized(values[this.header.indexOf(name)] ?? "").toLowerCase()));
    const kept = [...this.rows.keys()].filter((row) => row !== own && this.#now(row, null).label !== "delete").map((row) => this.#cellsNow(row));
    const added = this.addedRows.filter((edit) => edit.key !== own).map((edit) => splitCells(edit.text));
    return [...kept, ...added].map(keyOfRow).includes(keyOfRow(cells));
  }

  #cellsNow(row) {
    return this.header.map((_, column) => (this.#dispute(row, column) ?? this.#now(row, column)).text);
  }

  #keyProblem(cells, own) {
    if (this.key.some((name) => !cells[this.header.indexOf(name)].trim())) return `A row needs a value in ${this.key.join(" and ")}.`;
    return this.#repeatsKey(cells, own) ? "Another row has this key." : "";
  }

  #editCell(row, column) {
    const [original, now, name] = [goldRow(this.task, row, column), this.#now(row, column), this.header[column]];
    const [removed, undoGroup] = [this.#now(row, null).label === "delete", Symbol()];
    const focusCell = () => this.body.rows[row].cells[column].focus();
    const toggleRow = [removed ? "Put the row back" : "Remove the row", () => this.#set(row, null, { label: removed ? "" : "delete" })];
    if (removed) return this.#form(original.about, [], () => "", [toggleRow], focusCell);
    const fields = [
      { title: "The right value", value: now.text, hint: `An empty cell is not scored. The original: ${original.text || "(empty)"}` },
      { title: "Other right answers, one to a line", value: this.#aliasesOf(column, now.text).join("\n"), hint: `They count in every cell of “${name}” that has this value. To take a saved one away, write “remove:” before it.` },
    ];
    const submit = ([written, aliases]) => {
      const same = normalized(written) === normalized(original.text);
      const [text, alias] = [same ? original.text : written.trim(), linesOf(aliases).join("\n")];
      const problem = this.key.includes(name) && !same && this.#keyProblem(this.#cellsNow(row).with(column, text), row);
      if (problem) return problem;
      if (alias && !text.trim()) return "An empty cell can have no other right answers.";
      const valueChanged = text !== now.text;
      // The aliases of a value are kept with one of its cells, so they move if this cell gets another value.
      const others = [...this.rows.keys()].filter((other) => other !== row && normalized(this.#now(other, column).text) === normalized(now.text));
      const heir = others.find((other) => this.#now(other, null).label !== "delete" && !this.#dispute(other, column));
      for (const other of others) this.#set(other, column, { alias: valueChanged && other === heir ? fields[1].value : "" }, undoGroup);
      const inherited = valueChanged && heir !== undefined && alias === fields[1].value;
      this.#set(row, column, { text, alias: inherited ? "" : alias, label: same ? "" : text ? "change" : "blank" }, undoGroup);
      return "";
    };
    const restore = now.label && ["Restore the original", () => submit([original.text, ""])];
    this.#form(original.about, fields, submit, [restore, toggleRow], focusCell);
  }

  #editAddedRow(edit) {
    const [key, cells] = [edit?.key ?? `new-${Date.now()}`, edit ? splitCells(edit.text) : []];
    const submit = (values) => {
      const problem = this.#keyProblem(values, key);
      if (!problem) this.state.set(key, { ...blankRow(this.task.id, "row"), text: joinCells(values) });
      return problem;
    };
    const fields = this.header.map((title, column) => ({ title, value: cells[column] ?? "" }));
    this.#form("A new row", fields, submit, [edit && ["Remove the row", () => this.state.set(key, null)]], () => edit || this.body.lastChild.scrollIntoView({ block: "nearest" }));
  }

  #editTolerance(column) {
    const [original, now] = [goldRow(this.task, null, column), this.#now(null, column)];
    const submit = ([written]) => {
      const number = /^\s*(\d*[.,]?\d+)\s*%?\s*$/.exec(written)?.[1].replace(",", ".");
      if (!number || Number(number) >= 100) return "Give a percentage under 100, such as 2.";
      const text = `${Number(number)}%`;
      this.#set(null, column, { text, label: text === original.text ? "" : "change" });
      return "";
    };
    const field = { title: "Tolerance in percent", value: now.text.replace("%", ""), hint: "How far an answer’s number may be from the gold. 0 asks for the same number." };
    this.#form(original.about, [field], submit, [now.label && ["Restore the original", () => submit([original.text])]]);
  }

  /** A dialog that changes nothing until Done. `submit` takes the fields' texts, and returns a problem or "". `actions` are [name, run]. */
  #form(title, fields, submit, actions, afterwards) {
    // Firefox does not fit a box to its text.
    const rowsFor = (value) => Math.min(value.split("\n").length + Math.floor(value.length / LONG_CELL), 8);
    const boxes = fields.map(({ title, value }) => el("textarea", { rows: rowsFor(value), dir: "auto", "aria-label": title, lang: languageOf(value, this.task.language) }, value));
    const problem = el("p.problem", { hidden: true, role: "alert" });
    const finish = (run) => () => {
      const text = run();
      if (text) return Object.assign(problem, { hidden: false, textContent: text });
      dialog.close();
      this.app.changed();
      afterwards?.();
    };
    const done = finish(() => submit(boxes.map((box) => box.value)));
    const onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || !event.target.matches("textarea")) return;
      event.preventDefault();
      event.stopPropagation();
      done();
    };
    const dialog = openDialog(
      title,
      el(
        "div.editor",
        { onkeydown },
        fields.map(({ title, hint }, at) => el("label", el("span", userText(title)), boxes[at], hint && el("span", userText(hint)))),
        problem,
        el("div.choices", fields.length > 0 && commandButton({ keys: ["Enter"], name: "Done", run: done }), actions.filter(Boolean).map(([name, run]) => commandButton({ keys: [], name, run: finish(run) }))),
      ),
    );
    dialog.classList.add("gold-form");
    boxes[0]?.focus();
    boxes[0]?.select();
  }
}
