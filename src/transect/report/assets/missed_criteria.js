// The criteria on which one system lost points, across all tasks.

async function missedCriteriaView(index, board, state) {
  const heading = el("h1", { tabindex: -1 }, "Missed criteria");
  if (!index.detailed || board.kind !== "deep") return [heading, el("p.notice", "This file has no criteria for these tasks.")];
  const system = board.systems.includes(state.system) ? state.system : board.systems[0];
  const { rows, leftOut } = await loadMissedCriteria(board, system);
  const axes = [...new Set(rows.map((row) => row.criterion.axis).filter(Boolean))].sort();
  const results = el("div");
  const update = (changes) => {
    saveState(changes);
    fill(results, missedCriteriaTable(board, system, rows, currentRoute().state, update));
  };
  update({});
  const controls = el(
    "div.controls",
    boardMenu(index.boards.filter(({ kind }) => kind === "deep"), board),
    menu("System", "system", asOptions(board.systems), system, (name) => (location.hash = linkWith({ system: name, axis: "" }))),
    searchField("Search criteria", state.q, update),
    axes.length > 1 && menu("Axis", "axis", [["", "All"], ...asOptions(axes)], state.axis, (axis) => update({ axis })),
  );
  return [el("p.eyebrow", userText(board.title)), heading, leftOut > 0 && leftOutNotice(`The verdicts on ${count(leftOut, "task")} were`), controls, results];
}

/** A row for each criterion that cost the system points in a graded task, and the number of tasks that the file lacks. */
async function loadMissedCriteria(board, system) {
  const rows = [];
  let leftOut = 0;
  for (const entry of board.tasks.filter((task) => taskScore(board, task, system, board.metric) != null)) {
    const [task, ...grades] = await Promise.all([entry.gold, ...answersOf(board, entry, system).map(({ grade }) => grade)].map(loadRecord));
    if (task && grades.every(Boolean)) rows.push(...missedCriteria(task, grades));
    else leftOut += 1;
  }
  return { rows, leftOut };
}

/** `cost` is the share of the task's weight that a criterion lost, as a mean over the repeats and the verdicts. */
function missedCriteria(task, grades) {
  const totalWeight = task.gold.criteria.reduce((sum, { weight }) => sum + Math.max(weight, 0), 0) || 1;
  return task.gold.criteria.flatMap((criterion) => {
    const missedByRepeat = grades.map((grade) => {
      const deciding = decidingVerdicts((grade.verdicts ?? []).filter((verdict) => verdict.criterion_id === criterion.id));
      return deciding.filter((verdict) => verdict.met === criterion.weight < 0).length / (deciding.length || 1);
    });
    const missed = missedByRepeat.reduce((a, b) => a + b) / grades.length;
    const cost = (missed * Math.abs(criterion.weight)) / totalWeight;
    const repeat = grades[missedByRepeat.findIndex(Boolean)]?.repeat;
    return cost ? { id: task.id, language: task.language, criterion, missed, cost, repeat } : [];
  });
}

function missedCriteriaTable(board, system, allRows, state, update) {
  const fitsSearch = hasWords(state.q);
  const rows = allRows.filter(({ id, criterion }) => (!state.axis || state.axis === criterion.axis) && fitsSearch(searchable(`${id} ${criterion.text}`)));
  const columns = [
    { name: "task", label: "Task and criterion", value: (row) => row.id },
    { name: "weight", label: "Weight", value: (row) => Math.abs(row.criterion.weight) },
    { name: "cost", label: "Points lost", value: (row) => row.cost },
  ];
  const sort = sortRows(rows, columns, state.sort ?? "-weight");
  lastList = { link: location.hash, label: "Missed criteria", tasks: [] };
  const body = el("tbody");
  const moreButton = paginate(body, rows, ({ id, language, criterion, missed, cost, repeat }) => {
    const link = linkTo("task", { board: board.id, id, system, repeat, show: "missed", order: "weight" });
    const about = [id, criterion.axis, missed < 1 && `missed in ${Math.round(100 * missed)}% of verdicts`].filter(Boolean).join(" · ");
    const name = el("th", { scope: "row" }, el("a", { href: link }, userText(criterion.text, language)), el("small", userText(about)));
    return el("tr", name, el("td", signedWeight(criterion)), el("td", percent(cost)));
  });
  const head = el("thead", el("tr", columns.map((column, i) => sortableHeader(column, i, sort, update))));
  const summary = `${count(rows.length, "criterion", "criteria")} in ${count(new Set(rows.map(({ id }) => id)).size, "task")}.`;
  return [
    el("p.note", { role: "status" }, summary, " A negative criterion is listed if it was met. Points are percent of the task's weight."),
    rows.length > 0 && el("div.card.flush.scroll", el("table.text.missed", head, body)),
    moreButton,
  ];
}
