// The list of tasks, and the comparison, which is the same list for two systems.

// The titles of an answer's `outcomes`, which explorer_data.py works out.
const OUTCOMES = new Map([
  ["none", "Whole table right"],
  ["cell", "A cell failed"],
  ["membership", "Members missing or extra"],
  ["entity", "Wrong entity"],
  ["no table", "No table"],
  ["right", "Right"],
  ["wrong", "Wrong"],
  ["not attempted", "Not attempted"],
  ["unsure", "Has unsure cells"],
  ["unsure answer", "Unsure"],
  ["negative", "Met a negative criterion"],
  ["iterations", "Reached the iteration limit"],
  ["flagged", "Flagged"],
  ["failed", "Not graded"],
  ["absent", "No answer"],
]);

let lastList = { link: null, tasks: [] }; // the list that the reader saw last, for a task's Back, Previous and Next

/** A system's answers to a task, one for each repeat. */
function answersOf(board, task, system) {
  return task.answers[board.systems.indexOf(system)];
}

/** Where a metric is in `board.metrics`, and so in an answer's `values`. */
function metricIndex(board, metric) {
  return board.metrics.findIndex(([name]) => name === metric);
}

function metricTitle(board, metric) {
  return board.metrics[metricIndex(board, metric)][1];
}

/** A task's mean over its repeats. As in scoring, it has none if any of them could not be graded. */
function taskScore(board, task, system, metric) {
  const column = metricIndex(board, metric);
  const answers = answersOf(board, task, system);
  if (answers.some((answer) => answer.outcomes.includes("failed"))) return null;
  const values = answers.map((answer) => answer.values[column]).filter((value) => value != null);
  return values.length ? values.reduce((a, b) => a + b) / values.length : null;
}

/** The best-ranked of the systems that has a reply to show, or else the first. */
function defaultSystem(board, task, systems) {
  return systems.find((system) => answersOf(board, task, system).some((answer) => answer.reply)) ?? systems[0];
}

function outcomesOf(board, task, systems) {
  return systems.flatMap((system) => {
    const answers = answersOf(board, task, system);
    return answers.length ? answers.flatMap((answer) => answer.outcomes) : "absent";
  });
}

function meter(value) {
  const bar = el("span");
  bar.style.width = `${100 * value}%`;
  return el("span.meter", { "aria-hidden": "true" }, bar);
}

/** With `pair`, as [A, B], the list compares those two systems. */
function taskListView(index, board, state, pair = null) {
  const metric = board.metrics.some(([name]) => name === state.metric) ? state.metric : board.metric;
  const systems = pair ?? (board.systems.includes(state.system) ? [state.system] : board.systems);
  const results = el("div");
  const update = (changes) => {
    saveState(changes);
    fill(results, taskTable(board, currentRoute().state, systems, metric, Boolean(pair), update));
  };
  const filter = (label, name, options) =>
    options.length > 1 && menu(label, name, [["", "All"], ...options], state[name], (value) => update({ [name]: value }));
  const outcomesFound = new Set(board.tasks.flatMap((task) => outcomesOf(board, task, systems)));
  const controls = el(
    "div.controls",
    boardMenu(index.boards, board),
    pair && pairMenus(board, pair),
    searchField("Search tasks", state.q, update),
    !pair && board.systems.length > 1 && menu("System", "system", [["", "All"], ...asOptions(board.systems)], state.system),
    menu("Metric", "metric", board.metrics, metric),
    board.facets.map(([name, label, values]) => filter(label, `by.${name}`, asOptions(values))),
    filter("Outcome", "outcome", [...OUTCOMES].filter(([name]) => outcomesFound.has(name))),
  );
  update({});
  return [
    el("p.eyebrow", userText(board.title)),
    el("h1", { tabindex: -1 }, pair ? [userText(pair[1]), " against ", userText(pair[0])] : "Tasks"),
    pair && pairTest(board, pair),
    index.omitted.length > 0 && el("p.notice", index.omitted.join(" ")),
    controls,
    results,
  ];
}

function compareView(index, board, state) {
  const knownOr = (name, fallback) => (board.systems.includes(name) ? name : fallback);
  const b = knownOr(state.b, board.systems[0]);
  return taskListView(index, board, state, [knownOr(state.a, board.systems.find((name) => name !== b) ?? b), b]);
}

/** A choice puts both systems into the URL, so that the other one stays as it is shown. */
function pairMenus(board, [a, b]) {
  const choose = (changes) => (location.hash = linkWith({ a, b, ...changes }));
  return [
    menu("System A", "a", asOptions(board.systems), a, (name) => choose({ a: name })),
    menu("System B", "b", asOptions(board.systems), b, (name) => choose({ b: name })),
    el("button", { type: "button", id: "swap", onclick: () => choose({ a: b, b: a }) }, "Swap"),
  ];
}

function pairTest(board, [a, b]) {
  const found = board.pairs.find((pair) => pair.systems.includes(a) && pair.systems.includes(b));
  if (a === b) return el("p.evidence", "Choose two different systems.");
  if (found) return el("p.evidence", el(`span.tag.${found.tone}`, found.badge), " ", found.texts[found.systems.indexOf(b)]);
  return el("p.evidence", "This file holds no test of this pair. For one, run ", el("code", "transect compare"), ".");
}

function taskTable(board, state, systems, metric, paired, update) {
  const rows = filterTasks(board, state, systems).map((task) => {
    const scores = systems.map((system) => taskScore(board, task, system, metric));
    // Rounded, so that equal scores are not told apart by floating-point error.
    const gap = paired && !scores.includes(null) ? Math.round(1e9 * (scores[1] - scores[0])) / 1e9 : null;
    return { task, scores, gap };
  });
  const columns = [
    { name: "task", label: "Task", value: (row) => row.task.id },
    ...systems.map((system, i) => ({ name: `of:${system}`, label: [paired && `${"AB"[i]}: `, userText(system)], value: (row) => row.scores[i] })),
    ...(paired ? [{ name: "gap", label: "B − A", value: (row) => row.gap }] : []),
  ];
  const isAnswered = ({ task }) => systems.some((system) => answersOf(board, task, system).length);
  rows.sort((a, b) => isAnswered(b) - isAnswered(a));
  const sort = sortRows(rows, columns, state.sort ?? (paired ? "-gap" : ""));
  lastList = { link: location.hash, tasks: rows.map((row) => row.task) };

  const head = el("thead", el("tr", columns.map((column, i) => sortableHeader(column, i, sort, update))));
  const body = el("tbody");
  const moreButton = paginate(body, rows, (row) => taskRow(board, row, systems, paired));
  const table = el(systems.length > 5 ? "table.tasks.dense" : "table.tasks", head, body);
  const repeated = board.tasks.some((task) => task.answers.some((answers) => answers.length > 1));
  return [
    paired && gapChart(rows, systems),
    el("p.note", { role: "status" }, listSummary(board, rows, metric), repeated && " Scores are means over repeats."),
    rows.length ? el("div.card.flush.scroll", table) : el("p.card", "No task fits this search and these filters."),
    moreButton,
  ];
}

/** How many tasks are listed, and how many of them have a score. */
function listSummary(board, rows, metric) {
  const number = (test) => rows.filter(({ scores }) => test(scores.map((score) => score != null))).length;
  const [byAny, byAll] = [number((has) => has.includes(true)), number((has) => !has.includes(false))];
  const total = count(board.tasks.length, "task");
  const listed = rows.length < board.tasks.length ? `${rows.length.toLocaleString("en")} of ${total}` : total;
  if (byAll === rows.length) return `${metricTitle(board, metric)} on ${listed}.`;
  const forAll = byAll < byAny ? `, ${byAll.toLocaleString("en")} for every system` : "";
  return `Listing ${listed}. ${metricTitle(board, metric)} is known on ${byAny.toLocaleString("en")} of them${forAll}.`;
}

/** The tasks that fit the search, the facets and the outcome in `state`. */
function filterTasks(board, state, systems) {
  const fitsSearch = hasWords(state.q);
  return board.tasks.filter((task) => {
    task.searchText ??= searchable([task.id, task.prompt, ...task.facets].join(" "));
    return (
      fitsSearch(task.searchText) &&
      board.facets.every(([name], i) => !state[`by.${name}`] || state[`by.${name}`] === task.facets[i]) &&
      (!state.outcome || outcomesOf(board, task, systems).includes(state.outcome))
    );
  });
}

/** Sorts in place by `order`: a column's name, after a "-" if descending. Rows with no value go last, in either direction. */
function sortRows(rows, columns, order) {
  const descending = order.startsWith("-");
  const column = columns.find(({ name }) => name === order.replace(/^-/, ""));
  if (!column) return {};
  const compare = column.name === "task" ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  rows.sort((first, second) => {
    const [a, b] = [column.value(first), column.value(second)];
    if (a == null || b == null) return (a == null) - (b == null);
    return descending ? compare(b, a) : compare(a, b);
  });
  return { name: column.name, descending };
}

function sortableHeader({ name, label }, position, sort, update) {
  const direction = name === sort.name && (sort.descending ? "descending" : "ascending");
  const onclick = () => {
    // The first click sorts ids upwards and scores downwards. A further click reverses the order.
    const descending = direction ? !sort.descending : name !== "task";
    update({ sort: descending ? `-${name}` : name });
    document.getElementById(`sort-${position}`).focus();
  };
  const arrow = el("span", { "aria-hidden": "true" }, { ascending: " ↑", descending: " ↓" }[direction] ?? " ↕");
  const button = el("button.sort", { type: "button", id: `sort-${position}`, onclick }, label, arrow);
  return el("th", { scope: "col", "aria-sort": direction }, button);
}

function taskRow(board, { task, scores, gap }, systems, paired) {
  const link = (system, vs) => linkTo("task", { board: board.id, id: task.id, system, vs });
  const cells = scores.map((score, i) => {
    const answers = answersOf(board, task, systems[i]);
    if (!answers.length) return el("td.muted", "no answer");
    const text = answers.some((answer) => answer.outcomes.includes("failed")) ? "not graded" : percent(score);
    return el("td", el("a.score", { href: link(systems[i]) }, text, score != null && meter(score)));
  });
  const first = paired ? systems[0] : defaultSystem(board, task, systems);
  const title = el("a", { href: link(first, paired ? systems[1] : null) }, userText(task.id));
  const name = el(
    "th",
    { scope: "row" },
    el("div", title, " ", el("small", userText(task.facets.filter(Boolean).join(" · ")))),
    task.prompt && el("div.snippet", userText(task.prompt.slice(0, 400), task.language)),
  );
  return el("tr", name, cells, paired && el(`td.gap.${gap > 0 ? "up" : gap < 0 ? "down" : "muted"}`, percent(gap, true)));
}

/** Each task's difference as a column, from B's largest gain to its largest loss. */
function gapChart(rows, [a, b]) {
  const gaps = rows.map((row) => row.gap).filter((gap) => gap != null).sort((x, y) => y - x);
  if (!gaps.length) return null;
  const [top, bottom] = [Math.max(gaps[0], 0), Math.min(gaps.at(-1), 0)];
  const range = top - bottom || 1;
  const shown = Math.min(gaps.length, 200);
  const columns = Array.from({ length: shown }, (_, i) => {
    const gap = gaps[Math.round((i * (gaps.length - 1)) / Math.max(shown - 1, 1))];
    const column = el(gap > 0 ? "span.up" : gap < 0 ? "span.down" : "span");
    column.style.top = `${(100 * (top - Math.max(gap, 0))) / range}%`;
    column.style.height = `${(100 * Math.abs(gap)) / range}%`;
    return column;
  });
  const tasks = (test) => count(gaps.filter(test).length, "task");
  return el(
    "figure.card.gaps",
    el(
      "figcaption",
      el("span.up", "▲ ", userText(b), ` higher on ${tasks((gap) => gap > 0)}`, top > 0 && `, by up to ${percent(top)}`),
      el("span.muted", `level on ${tasks((gap) => gap === 0)}`),
      el("span.down", "▼ ", userText(a), ` higher on ${tasks((gap) => gap < 0)}`, bottom < 0 && `, by up to ${percent(-bottom)}`),
    ),
    top > bottom && el("div", { "aria-hidden": "true" }, columns),
  );
}
