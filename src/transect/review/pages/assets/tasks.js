// One task at a time, beside its criteria, or its disputed cells and its gold table.

function reviewView(sheet, work, app) {
  const tasks = new Map(sheet.tasks.map((task) => [task.id, task]));
  const givenKeys = Map.groupBy(work.given.keys(), (key) => work.given.get(key).task);
  const decisions = sheet.rows.filter((row) => row.part !== "criterion").map((row) => row.item);
  const heads = sheet.tasks.map((task) => givenKeys.get(task.id)[0]);
  const [head, reading] = [el("div.head"), el("div.reading")];
  let [shown, editing] = [null, null];

  const now = () => work.row(work.cursor);
  const keysOf = (id, added = work.added) => [...givenKeys.get(id), ...added.filter((key) => work.changes[key].task === id)];
  const rowsOf = (id) => keysOf(id).map((key) => work.row(key));
  const touched = () => sheet.tasks.map((task) => task.id).filter((id) => keysOf(id).some((key) => work.changes[key]));
  const disputeOf = (row) => tasks.get(row.task).table.disputed.find((cell) => cell.about === row.about);
  const isLocked = (row) => row.part === "criterion" && tasks.get(row.task).calibrated;

  function judge(label) {
    const rows = rowsOf(now().task);
    const [fault] = label === "approve" ? taskFaults([{ ...rows[0], label }, ...rows.slice(1)], work.given) : [];
    if (fault) return app.go(fault.key, `Not approved yet. ${fault.text}`);
    work.set(rows[0].key, { label });
    work.cursor = rows[0].key;
    app.goOn(`Task ${heads.indexOf(rows[0].key) + 1}: ${STATES[label][1]}.`);
  }

  function mark(label, text) {
    const row = now();
    if (row.part === "cell") {
      const { text: old, sources } = work.given.get(row.key);
      work.set(row.key, { label, text: text ?? old, sources });
    } else work.set(row.key, { label });
    const keys = keysOf(row.task);
    app.go(label ? (keys[keys.indexOf(row.key) + 1] ?? row.key) : row.key);
  }

  function edit(typing = Symbol()) {
    editing = { key: work.cursor, typing };
    app.go(work.cursor);
    const box = document.querySelector(".editor textarea");
    box.focus();
    if (now().part === "cell") box.select();
  }

  function add() {
    const [row, key, typing] = [now(), `new-${Date.now()}`, Symbol()];
    work.set(key, { ...addedRow(row.task), axis: row.part === "criterion" ? row.axis : sheet.axes[0] }, typing);
    work.cursor = key;
    edit(typing);
  }

  function form(row) {
    const { typing } = editing;
    const change = (fields) => {
      // Only the label changes a gold cell.
      const settles = row.part === "cell" && "text" in fields;
      const label = settles && (tidy(fields.text) === tidy(work.given.get(row.key).text) ? "" : "change");
      work.set(row.key, settles ? { ...fields, label } : fields, typing);
    };
    const done = () => {
      editing = null;
      if (row.item || tidy(work.row(row.key).text)) return app.go(row.key);
      work.set(row.key, null, typing);
      app.go(keysOf(row.task).at(-1));
    };
    return editor(row, tasks.get(row.task), sheet.axes, change, done);
  }

  function note() {
    document.querySelector(".current textarea.noting").focus();
  }

  const stepTask = (by) => () => app.go(heads[heads.indexOf(keysOf(now().task)[0]) + by]);
  const stepRow = (by) => () => {
    const keys = keysOf(now().task);
    const next = keys[keys.indexOf(work.cursor) + by];
    if (next) app.go(next);
    else reading.scrollTop += 0.12 * by * reading.clientHeight;
  };
  const isCell = (row) => row.part === "cell";
  const isCriterion = (row) => row.part === "criterion" && !isLocked(row);
  const hasRubric = (row) => !tasks.get(row.task).table && !tasks.get(row.task).calibrated;
  const verdicts = [
    { keys: ["a"], name: "Approve", help: "Approve the task", label: "approve", run: () => judge("approve") },
    { keys: ["r"], name: "Reject", help: "Reject the task", label: "reject", run: () => judge("reject") },
  ];
  const actions = [
    { keys: ["y"], name: "Keep", help: "Keep a criterion or a gold cell", label: "keep", fits: (row) => isCell(row) || isCriterion(row), run: () => mark("keep") },
    { keys: ["d"], name: "Delete", help: "Delete a criterion", label: "delete", fits: isCriterion, run: () => mark("delete") },
    { keys: ["f"], name: "Take the checker’s", help: "Take the value that the checker found", fits: isCell, run: () => mark("change", disputeOf(now()).checker.found) },
    { keys: ["b"], name: "Blank", help: "Blank a cell, so that it is not scored", label: "blank", fits: (row) => isCell(row) && !disputeOf(row).key, run: () => mark("blank") },
    { keys: ["e"], name: "Edit", help: "Edit (Enter ends it)", fits: (row) => !isLocked(row), run: () => edit() },
  ];
  const adding = { keys: ["+", "="], name: "Add a criterion", fits: hasRubric, run: add };
  const back = { keys: ["ArrowLeft"], name: "Previous", help: "Previous task", run: stepTask(-1), repeats: true };
  const forth = { keys: ["ArrowRight"], name: "Next", help: "Next task", run: stepTask(1), repeats: true };

  function card(row, faults) {
    const [given, task, current] = [work.given.get(row.key), tasks.get(row.task), row.key === work.cursor];
    const body = { task: taskBody, criterion: criterionBody, cell: cellBody }[row.part](row, given, task, isCell(row) && disputeOf(row));
    const button = (command) => {
      const run = () => {
        work.cursor = row.key;
        command.run();
      };
      return commandButton({ ...command, run }, command.label ? row.label === command.label : null);
    };
    const buttons = [...(row.part === "task" ? verdicts : []), ...actions.filter((action) => action.fits(row))].map(button);
    const onclick = (event) => {
      if (!current && !event.target.closest("button, a, textarea") && getSelection().isCollapsed) app.go(row.key);
    };
    const open = current || row.part === "task";
    return el(
      `section.card.row.${row.part}${current ? ".current" : ""}`,
      { tabindex: -1, "data-label": row.label, "aria-current": current && "true", onclick },
      editing?.key === row.key
        ? [isCell(row) ? body : body[0], form(row)]
        : [
            body,
            faults.filter((fault) => fault.key === row.key).map((fault) => el("p.fault", `! ${fault.text}`)),
            open && el("div.choices", buttons),
            open && el("div.aside", noteBox(work, row.key), row.part === "task" && [commandButton(back), commandButton(forth)]),
            !open && row.note && el("p.remark", "Your note: ", foreign(row.note)),
          ],
    );
  }

  function draw() {
    if (editing?.key !== work.cursor) editing = null;
    const task = tasks.get(now().task);
    const [first, ...parts] = rowsOf(task.id);
    const faults = taskFaults([first, ...parts], work.given);
    const place = task === shown ? [reading.scrollTop, head.querySelector(".wording")?.scrollTop] : [0, 0];
    const title = task.table ? count(parts.length, "disputed cell") : count(parts.filter((row) => row.label !== "delete").length, "criterion", "criteria");
    fill(head, card(first, faults));
    fill(
      reading,
      el("div.heading", el("h2", `Task ${heads.indexOf(first.key) + 1} of ${heads.length}`, parts.length > 0 && `: ${title}`), hasRubric(first) && commandButton(adding)),
      task.calibrated && el("p.notice", "This rubric is calibrated, so its criteria cannot be changed."),
      parts.map((row) => card(row, faults)),
      task.table && goldTable(task, (cell) => parts.find((row) => row.about === cell.about)),
    );
    shown = task;
    reading.scrollTop = place[0];
    head.querySelector(".wording")?.scrollTo(0, place[1]);
    reading.querySelector(".current")?.scrollIntoView({ block: "nearest" });
  }

  return {
    nodes: [head, reading],
    draw,
    decisions: () => {
      const rejected = new Set(heads.map((key) => work.row(key)).filter((row) => row.label === "reject").map((row) => row.task));
      return decisions.filter((key) => !(isCell(work.given.get(key)) && rejected.has(work.given.get(key).task)));
    },
    places: () => {
      const added = work.added;
      return sheet.tasks.flatMap((task) => keysOf(task.id, added));
    },
    caption: (key) => {
      const row = work.row(key);
      return isCell(row) ? `↳ ${row.about}` : `${heads.indexOf(key) + 1}. ${row.task.length > 30 ? row.text.slice(0, 120) : row.task}`;
    },
    rowsToSave: () => touched().flatMap(rowsOf),
    faults: () => touched().flatMap((id) => taskFaults(rowsOf(id), work.given)),
    advice: "Approve or reject each task, and settle each disputed cell. A criterion that you leave alone is kept.",
    commands: [
      ...verdicts,
      ...actions,
      adding,
      { keys: ["x"], name: "Clear the choice", run: () => mark("") },
      { keys: ["c"], name: "Write a note (Enter ends it)", fits: (row) => editing?.key !== row.key, run: note },
      { keys: ["ArrowDown", "j"], name: "Next criterion or cell", run: stepRow(1), repeats: true },
      { keys: ["ArrowUp", "k"], name: "Previous one, up to the task", run: stepRow(-1), repeats: true },
      back,
      forth,
    ],
  };
}
