// The view for tasks: one task at a time, beside its criteria, or beside its disputed cells and its gold table.

/** The view that `startReview` in app.js describes. */
function reviewView(sheet, state, app) {
  const tasks = new Map(sheet.tasks.map((task) => [task.id, task]));
  const originalKeys = Map.groupBy(state.originalRows.keys(), (key) => state.originalRows.get(key).task);
  const decidableKeys = sheet.rows.filter((row) => row.part !== "criterion").map((row) => row.item);
  const taskKeys = sheet.tasks.map((task) => originalKeys.get(task.id)[0]);
  const [header, reading, parts, actions] = [el("div.task-header"), el("div.reading"), el("div.parts"), el("div.task-actions.choices")];
  let [shownTask, gold, editing] = [null, null, null];

  const currentRow = () => state.row(state.cursor);
  const allKeysOf = (id, added = state.addedKeys) => [...originalKeys.get(id), ...added.filter((key) => state.changes[key].task === id)];
  /** The keys of the task's rows that have a card. */
  const keysOf = (id, added) => allKeysOf(id, added).filter((key) => !isGoldEdit(state.row(key)));
  const rowsOf = (id) => allKeysOf(id).map((key) => state.row(key));
  const changedTasks = () => sheet.tasks.map((task) => task.id).filter((id) => state.tasksInFiles.has(id) || allKeysOf(id).some((key) => state.changes[key]));
  const disputeOf = (row) => tasks.get(row.task).table.disputed.find((cell) => cell.about === row.about);
  const isLocked = (row) => row.part === "criterion" && tasks.get(row.task).rubric.calibrated;

  /** Approves or rejects the current task. */
  function labelTask(label) {
    const rows = rowsOf(currentRow().task);
    const [problem] = label === "approve" ? taskProblems([{ ...rows[0], label }, ...rows.slice(1)], state.originalRows) : [];
    if (problem) return app.go(problem.key, `Not approved yet. ${problem.text}`);
    state.set(rows[0].key, { label });
    state.cursor = rows[0].key;
    app.goToUndecided(`Task ${taskKeys.indexOf(rows[0].key) + 1}: ${LABEL_TAGS[label][1]}.`);
  }

  /** Labels the current criterion or cell. For a cell, `text` is its new value. */
  function labelPart(label, text) {
    const row = currentRow();
    if (row.part === "cell") {
      const { text: old, sources } = state.originalRows.get(row.key);
      state.set(row.key, { label, text: text ?? old, sources });
    } else state.set(row.key, { label });
    const keys = keysOf(row.task);
    app.go(label ? (keys[keys.indexOf(row.key) + 1] ?? row.key) : row.key);
  }

  function edit(undoGroup = Symbol()) {
    editing = { key: state.cursor, undoGroup };
    showFullScreen(null);
    app.go(state.cursor);
    const box = document.querySelector(".editor textarea");
    box.focus();
    if (currentRow().part === "cell") box.select();
  }

  function addCriterion() {
    const [row, key, undoGroup] = [currentRow(), `new-${Date.now()}`, Symbol()];
    state.set(key, { ...blankRow(row.task, "criterion"), axis: row.part === "criterion" ? row.axis : sheet.axes[0] }, undoGroup);
    state.cursor = key;
    edit(undoGroup);
  }

  function formFor(row) {
    const { undoGroup } = editing;
    const change = (fields) => {
      // `build apply` changes a gold cell only if it is labelled change, so editing its text sets the label.
      const editsCellText = row.part === "cell" && "text" in fields;
      const label = editsCellText && (normalized(fields.text) === normalized(state.originalRows.get(row.key).text) ? "" : "change");
      state.set(row.key, editsCellText ? { ...fields, label } : fields, undoGroup);
    };
    const done = () => {
      editing = null;
      if (row.item || normalized(state.row(row.key).text)) return app.go(row.key);
      state.set(row.key, null, undoGroup);
      app.go(keysOf(row.task).at(-1));
    };
    const cancel = () => {
      editing = null;
      state.cancel(undoGroup);
      app.go(keysOf(row.task).includes(row.key) ? row.key : keysOf(row.task).at(-1), "The edit was cancelled.");
    };
    return editForm(row, tasks.get(row.task), sheet.axes, change, done, cancel);
  }

  function restore() {
    const { key, part, label } = currentRow();
    const { text, weight, axis, sources } = state.originalRows.get(key);
    state.set(key, { text, weight, axis, sources, label: part === "cell" ? "" : label });
    app.go(key, "Restored.");
  }

  function editDispute(key) {
    state.cursor = key;
    edit();
  }

  function focusNote() {
    document.querySelector(".current textarea.note-box").focus();
  }

  const stepTask = (offset) => () => app.go(taskKeys[taskKeys.indexOf(keysOf(currentRow().task)[0]) + offset]);
  const stepRow = (offset) => () => {
    const keys = keysOf(currentRow().task);
    const key = keys[keys.indexOf(state.cursor) + offset];
    if (key) app.go(key);
    else reading.scrollTop += 0.12 * offset * reading.clientHeight;
  };
  const isCell = (row) => row.part === "cell";
  const isEditableCriterion = (row) => row.part === "criterion" && !isLocked(row);
  const hasEditableRubric = (row) => tasks.get(row.task).rubric?.calibrated === false;
  const taskCommands = [
    { keys: ["a"], name: "Approve", help: "Approve the task", label: "approve", decides: true, run: () => labelTask("approve") },
    { keys: ["r"], name: "Reject", help: "Reject the task", label: "reject", decides: true, run: () => labelTask("reject") },
  ];
  const rowCommands = [
    { keys: ["y"], name: "Keep", help: "Keep a criterion or a gold cell", label: "keep", decides: true, appliesTo: (row) => isCell(row) || isEditableCriterion(row), run: () => labelPart("keep") },
    { keys: ["d"], name: "Delete", help: "Delete a criterion", label: "delete", decides: true, appliesTo: isEditableCriterion, run: () => labelPart("delete") },
    { keys: ["f"], name: "Take the checker’s value", help: "Take the value that the checker found", decides: true, appliesTo: isCell, run: () => labelPart("change", disputeOf(currentRow()).checker.found) },
    { keys: ["b"], name: "Blank", help: "Blank a cell, so that it is not scored", label: "blank", decides: true, appliesTo: (row) => isCell(row) && !disputeOf(row).key, run: () => labelPart("blank") },
    { keys: ["e"], name: "Edit", help: "Edit (Enter ends it, Esc cancels it)", decides: true, appliesTo: (row) => !isLocked(row), run: () => edit() },
  ];
  const restoreCommand = { keys: [], name: "Restore the original", appliesTo: (row) => row.item && isEdited(row, state.originalRows.get(row.key)), run: restore };
  const addCommand = { keys: ["+", "="], name: "Add a criterion", appliesTo: hasEditableRubric, run: addCriterion };
  const previous = { keys: ["ArrowLeft"], name: "Previous", help: "Previous task", run: stepTask(-1), repeats: true };
  const next = { keys: ["ArrowRight"], name: "Next", help: "Next task", run: stepTask(1), repeats: true };

  function card(row, problems) {
    const [original, task, current] = [state.originalRows.get(row.key), tasks.get(row.task), row.key === state.cursor];
    const body = { task: taskBody, criterion: criterionBody, cell: cellBody }[row.part](row, original, task, isCell(row) && disputeOf(row));
    const button = (command) => {
      const run = () => {
        state.cursor = row.key;
        command.run();
      };
      return commandButton({ ...command, run }, command.label ? row.label === command.label : null);
    };
    const buttons = [...rowCommands, restoreCommand].filter((action) => action.appliesTo(row)).map(button);
    const onclick = (event) => {
      if (!current && !event.target.closest("button, a, textarea") && getSelection().isCollapsed) app.go(row.key);
    };
    const expanded = current || row.part === "task";
    return el(
      `section.card.row.${row.part}${current ? ".current" : ""}`,
      { tabindex: -1, "data-label": row.label, "aria-current": current && "true", onclick },
      editing?.key === row.key
        ? [isCell(row) ? body : body[0], formFor(row)]
        : [
            body,
            problems.filter((problem) => problem.key === row.key).map((problem) => el("p.problem", `! ${problem.text}`)),
            current && row.part !== "task" && el("div.choices", buttons),
            expanded && el("div.secondary-actions", noteBox(state, row.key), row.part === "task" && buttons),
            !expanded && row.note && el("p.remark", "Your note: ", userText(row.note)),
          ],
    );
  }

  function render() {
    if (editing?.key !== state.cursor) editing = null;
    const task = tasks.get(currentRow().task);
    const rows = rowsOf(task.id);
    const [first, ...others] = rows.filter((row) => !isGoldEdit(row));
    const problems = taskProblems(rows, state.originalRows);
    const scrollTops = task === shownTask ? [reading.scrollTop, header.querySelector(".row-text")?.scrollTop] : [0, 0];
    const title = task.table ? count(others.length, "disputed cell") : count(others.filter((row) => row.label !== "delete").length, "criterion", "criteria");
    fill(header, card(first, problems));
    fill(actions, commandButton(previous), taskCommands.map((command) => commandButton(command, first.label === command.label)), commandButton(next));
    fill(
      parts,
      el("div.heading", el("h2", `Task ${taskKeys.indexOf(first.key) + 1} of ${taskKeys.length}`, others.length > 0 && `: ${title}`), hasEditableRubric(first) && commandButton(addCommand)),
      task.rubric?.calibrated && el("p.notice", "This rubric is calibrated, so its criteria cannot be changed."),
      others.map((row) => card(row, problems)),
    );
    if (task !== shownTask) {
      gold = task.table && new GoldTable(task, state, { changed: () => app.go(state.cursor), editDispute });
      fill(reading, attachmentList(sheet.attachments[first.item]), parts, gold?.node);
    }
    gold?.render(rows.slice(1));
    shownTask = task;
    reading.scrollTop = scrollTops[0];
    header.querySelector(".row-text")?.scrollTo(0, scrollTops[1]);
    reading.querySelector(".current")?.scrollIntoView({ block: "nearest" });
  }

  return {
    nodes: [header, actions, reading],
    render,
    keysToDecide: () => {
      const rejected = new Set(taskKeys.map((key) => state.row(key)).filter((row) => row.label === "reject").map((row) => row.task));
      return decidableKeys.filter((key) => !(isCell(state.originalRows.get(key)) && rejected.has(state.originalRows.get(key).task)));
    },
    allKeys: () => {
      const added = state.addedKeys;
      return sheet.tasks.flatMap((task) => keysOf(task.id, added));
    },
    caption: (key) => {
      const row = state.row(key);
      return isCell(row) ? `↳ ${row.about}` : `${taskKeys.indexOf(key) + 1}. ${row.task.length > 30 ? row.text.slice(0, 120) : row.task}`;
    },
    rowsToSave: () => {
      const page = `${sheet.id}-${Date.now()}`; // tells `build apply` which earlier file this one replaces
      return changedTasks().flatMap(rowsOf).map((row) => ({ ...row, page }));
    },
    problems: () => changedTasks().flatMap((id) => taskProblems(rowsOf(id), state.originalRows)),
    advice: "Approve or reject each task, and settle each disputed cell. A criterion that you leave alone is kept.",
    commands: [
      ...taskCommands,
      ...rowCommands,
      addCommand,
      { keys: ["x"], name: "Clear the choice", decides: true, run: () => labelPart("") },
      { keys: ["c"], name: "Write a note (Enter ends it)", appliesTo: (row) => editing?.key !== row.key, run: focusNote },
      { keys: ["ArrowDown", "j"], name: "Next criterion or cell", run: stepRow(1), repeats: true },
      { keys: ["ArrowUp", "k"], name: "Previous one, up to the task", run: stepRow(-1), repeats: true },
      previous,
      next,
    ],
  };
}
