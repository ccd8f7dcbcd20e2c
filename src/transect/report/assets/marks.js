// Marks on misgraded cells: making them in the cell panel, listing them, and saving them for `transect correct`.
// review/marks.py describes a mark. They wait in localStorage until a report of newer results replaces this one.

const MARKS_FILE = "marks.jsonl";
const marksLink = document.querySelector('.top [data-view="marks"]'); // null if this file has no gold
const marksKey = `transect-marks/1/${location.pathname}/${document.title}`;
let marksInMemory = { marks: [], savedFrom: null }; // `savedFrom` is the results' version, while the saved file is up to date
let marksBackedUp = true;

/** Reads the backup each time, because another tab may have added to it. */
function storedMarks() {
  try {
    const stored = marksBackedUp && JSON.parse(localStorage.getItem(marksKey));
    if (Array.isArray(stored?.marks)) marksInMemory = stored;
  } catch {
    marksBackedUp = false;
  }
  const { savedFrom } = marksInMemory;
  return savedFrom && savedFrom !== marksLink.dataset.version ? { marks: [], savedFrom: null } : marksInMemory;
}

function storeMarks(marks, savedFrom = null) {
  marksInMemory = { marks, savedFrom };
  try {
    localStorage.setItem(marksKey, JSON.stringify(marksInMemory));
  } catch {
    marksBackedUp = false;
  }
  showMarks();
}

/** Brings the link at the top, and the symbols in the tables on screen, up to date. */
function showMarks() {
  const { marks } = storedMarks();
  marksLink.hidden = !marks.length;
  marksLink.textContent = `Marks (${marks.length})`;
  for (const node of document.querySelectorAll(".diff td")) node.classList.toggle("marked", node.marksOn(marks).length > 0);
}

/** What a mark decides. A later mark on the same thing replaces it. */
function markSubject({ mark, task_id, row, column, text }) {
  if (mark === "right" || mark === "wrong") return JSON.stringify([task_id, column, row[column], text]);
  return JSON.stringify([task_id, row, mark === "set-gold" ? [column] : mark]);
}

const withoutSubjects = (marks) => storedMarks().marks.filter((other) => !marks.map(markSubject).includes(markSubject(other)));
const goldRow = ({ gold }, index) => Object.fromEntries(gold.columns.map(({ name }, i) => [name, gold.rows[index][i]]));
const answerRow = (row) => Object.fromEntries(row.cells.map((cell) => [cell.column, cell.answer ?? ""]));

/** Those of the marks that are about this cell or its row. */
function marksOnCell(marks, task, row, cell) {
  const ofTask = marks.filter((mark) => mark.task_id === task.id);
  if (!ofTask.length) return [];
  const cells = JSON.stringify(row.kind === "extra" ? answerRow(row) : goldRow(task, cell.row));
  return ofTask.filter(({ mark, row: marked, column, text }) => {
    if (mark === "right" || mark === "wrong") {
      const sameGold = row.kind === "extra" ? task.gold.key.includes(column) : marked[column] === cell.gold;
      return column === cell.column && text === cell.answer && sameGold;
    }
    return JSON.stringify(marked) === cells && (mark !== "set-gold" || column === cell.column);
  });
}

function describeMark({ mark, row, key, column, text }) {
  const quoted = (value) => (value ? el("q", userText(value)) : el("i", "empty"));
  const member = userText(key.map((name) => row[name]).join(" · "));
  if (mark === "add-row") return ["Add to the gold: ", userText(Object.values(row).filter(Boolean).join(" · "))];
  if (mark === "remove-row") return ["Remove from the gold: ", member];
  if (mark === "set-gold") return ["Change the gold's ", userText(column), " from ", quoted(row[column]), " to ", quoted(text), " for ", member];
  return [quoted(text), ` is ${mark} wherever the gold's `, userText(column), " is ", quoted(row[column])];
}

/** The part of the cell panel that makes marks and takes them back. It calls `onResize` after either. */
function markControls(task, { system, grade }, row, cell, onResize) {
  const node = el("div.marking");
  const change = (marks) => {
    storeMarks(marks);
    draw();
    node.querySelector("button")?.focus({ preventScroll: true });
    onResize();
  };
  const add = (...changes) => {
    const added = changes.map((fields) => ({ format: 1, task_id: task.id, as_of: task.as_of, system, key: task.gold.key, ...fields }));
    change([...withoutSubjects(added), ...added]);
  };
  const draw = () => {
    const { marks } = storedMarks();
    const shownCells = row.kind === "extra" ? row.cells : [cell]; // a member's key may have several parts
    const made = [...new Set(shownCells.flatMap((one) => marksOnCell(marks, task, row, one)))];
    const lines = made.map((mark) => el("p", "✎ ", describeMark(mark), " ", markButton("Undo", () => change(withoutSubjects([mark])))));
    const actions = row.kind === "extra" ? extraRowActions(task, grade, row, made, add) : cellActions(task, row, cell, made, add, node, draw);
    fill(node, lines, el("div", actions, marks.length > 0 && el("a", { href: "#/marks" }, `Save ${count(marks.length, "mark")}…`)));
  };
  draw();
  return node;
}

const markButton = (label, onclick) => el("button", { type: "button", onclick }, label);

function cellActions(task, row, cell, made, add, node, cancel) {
  if (made.some(({ mark }) => mark === "remove-row")) return null;
  const place = { row: goldRow(task, cell.row), column: cell.column };
  const canDecide = cell.answer?.trim() && cell.status !== "unscored" && !made.length;
  const decide = (mark) =>
    canDecide && ((cell.status === "right") !== (mark === "right") || cell.sure === false) && markButton(`This answer is ${mark}`, () => add({ mark, ...place, text: cell.answer }));
  const edit = () => {
    const input = el("textarea", { id: "new-gold", rows: 1, onkeydown }, cell.gold);
    const keep = () => (input.value.trim() === cell.gold ? cancel() : add({ mark: "set-gold", ...place, text: input.value.trim() }));
    function onkeydown(event) {
      if (event.isComposing) return; // Enter and Esc then belong to the input method
      if (event.key === "Escape") cancel();
      if (event.key === "Enter" && !event.shiftKey) {
        event.preventDefault();
        keep();
      }
    }
    const useAnswer = cell.answer?.trim() && markButton("Use the answer's", () => (input.value = cell.answer));
    fill(node, el("div", el("label", { for: input.id }, "New gold"), input, useAnswer, markButton("Keep", keep), markButton("Cancel", cancel)));
    input.focus();
    input.select();
  };
  const remove = row.kind === "missing" && markButton("Remove this row from the gold", () => add({ mark: "remove-row", row: place.row }));
  return [decide("right"), decide("wrong"), markButton("Correct the gold", edit), remove];
}

/** An extra row may be a missing member under another name, or a member that the gold lacks. */
function extraRowActions(task, grade, row, made, add) {
  if (made.some(({ mark }) => mark === "add-row")) return null;
  const answer = answerRow(row);
  const members = (grade.missing_rows ?? []).flatMap((index) => {
    const member = goldRow(task, index);
    const differing = task.gold.key.filter((name) => searchable(member[name]) !== searchable(answer[name]));
    const marks = differing.map((column) => ({ mark: "right", row: member, column, text: answer[column] }));
    return marks.length && marks.every(({ text }) => text.trim()) ? { name: task.gold.key.map((name) => member[name]).join(" · "), marks } : [];
  });
  const isMade = ({ row: member, column }) => made.some((mark) => mark.column === column && mark.row[column] === member[column]);
  if (members.some(({ marks }) => marks.every(isMade))) return null; // it is paired already
  members.sort((a, b) => a.marks.length - b.marks.length);
  const options = [["", "…"], ...members.map(({ name }, i) => [String(i), name])];
  const choice = menu("This row is the missing", "member", options, "", (i) => (confirm.disabled = !i));
  // A button confirms the choice, because an arrow key in a menu already changes it.
  const confirm = el("button", { type: "button", disabled: true, onclick: () => add(...members[choice.lastChild.value].marks) }, "Pair them");
  const hasKey = task.gold.key.every((name) => answer[name].trim());
  return [members.length > 0 && [choice, confirm], hasKey && markButton("Add this row to the gold", () => add({ mark: "add-row", row: answer }))];
}

function marksView() {
  const content = el("div");
  const save = () => {
    const { marks } = storedMarks();
    download(MARKS_FILE, marks.map((mark) => `${JSON.stringify(mark)}\n`).join(""), "application/jsonl");
    storeMarks(marks, marksLink.dataset.version);
    draw();
  };
  const markRow = (mark) => {
    const remove = () => {
      storeMarks(withoutSubjects([mark]));
      draw();
    };
    const task = el("a", { href: linkTo("task", { id: mark.task_id, system: mark.system }) }, userText(mark.task_id));
    return el("tr", el("th", { scope: "row" }, describeMark(mark), el("small", task)), el("td", markButton("Remove", remove)));
  };
  const draw = () => {
    const { marks, savedFrom } = storedMarks();
    if (!marks.length) return fill(content, el("p", "There are none. To make one, open a task and select a cell of its table."));
    return fill(
      content,
      el("p", "Marks change no score until they are applied. Save them, and give the file to:"),
      el("pre", `transect correct BENCH DIR ${MARKS_FILE} --reviewer NAME`),
      el("p", el("button", { type: "button", id: "save-marks", onclick: save }, "Save marks"), " ", el("span.muted", { role: "status" }, savedFrom ? "Saved. The file holds gold." : "Not saved yet.")),
      el("div.card.flush", el("table.text.missed", el("tbody", marks.map(markRow)))),
    );
  };
  return [el("h1", { tabindex: -1 }, "Marks"), marksLink ? draw() : el("p.notice", "This file has no gold table to mark.")];
}

if (marksLink) {
  showMarks();
  addEventListener("storage", showMarks);
  addEventListener("beforeunload", (event) => {
    if (!marksBackedUp && marksInMemory.marks.length && !marksInMemory.savedFrom) event.preventDefault();
  });
}
