// The list of tasks, and the same list for two systems.

const OUTCOMES = new Map([
  ["none", "Whole table right"],
  ["cell", "A cell failed"],
  ["membership", "Members missing or extra"],
  ["entity", "Wrong subject"],
  ["no table", "No table"],
  ["unsure", "Has unsure cells"],
  ["fault", "Triggered a fault"],
  ["budget", "Used the whole budget"],
  ["flagged", "Flagged"],
  ["failed", "Not graded"],
  ["absent", "No answer"],
]);

function runsOf(board, task, system) {
  return task.runs[board.systems.indexOf(system)];
}

/** A task's mean over its repeats. As in scoring, it has none if any of them could not be graded. */
function taskScore(board, task, system, metric) {
  const column = board.metrics.findIndex(([name]) => name === metric);
  const runs = runsOf(board, task, system);
  if (runs.some((run) => run.outcomes.includes("failed"))) return null;
  const values = runs.map((run) => run.values[column]).filter((value) => value != null);
  return values.length ? values.reduce((a, b) => a + b) / values.length : null;
}

/** The best-ranked of the systems that has a reply to show. */
function fullest(board, task, systems) {
  return systems.find((system) => runsOf(board, task, system).some((run) => run.reply)) ?? systems[0];
}

function outcomesOf(board, task, systems) {
  return systems.flatMap((system) => {
    const runs = runsOf(board, task, system);
    return runs.length ? runs.flatMap((run) => run.outcomes) : "absent";
  });
}

function meter(value) {
  const bar = el("span");
  bar.style.width = `${100 * value}%`;
  return el("span.meter", { "aria-hidden": "true" }, bar);
}

function tasksView(index, board, state, pair = null) {
  const metric = board.metrics.some(([name]) => name === state.metric) ? state.metric : board.metric;
  const systems = pair ?? (board.systems.includes(state.system) ? [state.system] : board.systems);
  const results = el("div");
  const update = (changes) => {
    remember(changes);
    fill(results, taskList(board, route().state, systems, metric, Boolean(pair), update));
  };
  const filter = (label, name, options) =>
    options.length > 1 && menu(label, name, [["", "All"], ...options], state[name], (value) => update({ [name]: value }));
  const same = (values) => values.map((value) => [value, value]);
  const seen = new Set(board.tasks.flatMap((task) => outcomesOf(board, task, systems)));
  const search = el("input", { type: "search", id: "search", value: state.q, oninput: () => update({ q: search.value }) });
  const toBoard = (id) => (location.hash = address(route().view, { board: id }));
  const controls = el(
    "div.controls",
    index.boards.length > 1 && menu("Group", "board", index.boards.map((b) => [b.id, b.title]), board.id, toBoard),
    pair && [menu("System A", "a", same(board.systems), pair[0]), menu("System B", "b", same(board.systems), pair[1])],
    el("div.field.grow", el("label", { for: "search" }, "Search tasks"), search),
    !pair && board.systems.length > 1 && menu("System", "system", [["", "All"], ...same(board.systems)], state.system),
    menu("Metric", "metric", board.metrics, metric),
    board.facets.map(([name, label, values]) => filter(label, `by.${name}`, same(values))),
    filter("Outcome", "outcome", [...OUTCOMES].filter(([name]) => seen.has(name))),
  );
  update({});
  return [
    el("p.eyebrow", foreign(board.title)),
    el("h1", { tabindex: -1 }, pair ? [foreign(pair[1]), " against ", foreign(pair[0])] : "Tasks"),
    pair && pairVerdict(board, pair),
    index.omitted.length > 0 && el("p.notice", index.omitted.join(" ")),
    controls,
    results,
  ];
}

function compareView(index, board, state) {
  const pick = (name, fallback) => (board.systems.includes(name) ? name : fallback);
  const b = pick(state.b, board.systems[0]);
  return tasksView(index, board, state, [pick(state.a, board.systems.find((name) => name !== b) ?? b), b]);
}

function pairVerdict(board, [a, b]) {
  const found = board.pairs.find((pair) => pair.systems.includes(a) && pair.systems.includes(b));
  if (a === b) return el("p.lede", "Choose two different systems.");
  if (found) return el("p.lede", el(`span.tag.${found.tone}`, found.label), " ", found.text);
  return el("p.lede", "This file holds no test of this pair. For one, run ", el("code", "transect compare"), ".");
}

function taskList(board, state, systems, metric, paired, update) {
  const words = (state.q ?? "").normalize("NFKC").toLowerCase().split(/\s+/);
  const wanted = (task) => {
    task.text ??= [task.id, task.prompt, ...task.facets].join(" ").normalize("NFKC").toLowerCase();
    return (
      words.every((word) => task.text.includes(word)) &&
      board.facets.every(([name], i) => !state[`by.${name}`] || state[`by.${name}`] === task.facets[i]) &&
      (!state.outcome || outcomesOf(board, task, systems).includes(state.outcome))
    );
  };
  const rows = board.tasks.filter(wanted).map((task) => {
    const scores = systems.map((system) => taskScore(board, task, system, metric));
    const gap = paired && !scores.includes(null) ? Math.round(1e9 * (scores[1] - scores[0])) / 1e9 : null;
    return { task, scores, gap };
  });
  const columns = [
    ["task", "Task", (row) => row.task.id],
    ...systems.map((system, i) => [`of:${system}`, foreign(system), (row) => row.scores[i]]),
    ...(paired ? [["gap", "B − A", (row) => row.gap]] : []),
  ];
  const sort = state.sort ?? (paired ? "-gap" : "");
  const [sorted, sign] = sort.startsWith("-") ? [sort.slice(1), -1] : [sort, 1];
  const valueOf = columns.find(([name]) => name === sorted)?.[2];
  const order = new Intl.Collator("en", { numeric: true }).compare;
  if (valueOf) {
    rows.sort((x, y) => {
      const [a, b] = [valueOf(x), valueOf(y)];
      return a == null || b == null ? (a == null) - (b == null) : sign * (sorted === "task" ? order(a, b) : a - b);
    });
  }
  [lastList, listed] = [location.hash, rows.map((row) => row.task)];
  const header = columns.map(([name, label], i) => {
    const onclick = () => {
      update({ sort: name === sorted ? (sign > 0 ? "-" : "") + name : (i ? "-" : "") + name });
      document.getElementById(`sort-${i}`).focus();
    };
    const arrow = el("span", { "aria-hidden": "true" }, name !== sorted ? " ↕" : sign > 0 ? " ↑" : " ↓");
    const way = name === sorted && (sign > 0 ? "ascending" : "descending");
    return el("th", { scope: "col", "aria-sort": way }, el("button.sort", { type: "button", id: `sort-${i}`, onclick }, label, arrow));
  });
  const body = el("tbody");
  const more = paged(body, rows, (row) => taskRow(board, row, systems, paired));
  const label = board.metrics.find(([name]) => name === metric)[1];
  const repeated = board.tasks.some((task) => task.runs.some((runs) => runs.length > 1));
  const status = `${label} on ${rows.length.toLocaleString("en")} of ${count(board.tasks.length, "task")}${repeated ? ", as a mean over repeats" : ""}.`;
  return [
    paired && gapChart(rows, systems),
    el("p.note", { role: "status" }, status),
    rows.length
      ? el("div.card.flush.scroll", el(systems.length > 5 ? "table.tasks.dense" : "table.tasks", el("thead", el("tr", header)), body))
      : el("p.card", "No task fits this search and these filters."),
    more,
  ];
}

function taskRow(board, { task, scores, gap }, systems, paired) {
  const link = (system, vs) => address("task", { board: board.id, id: task.id, system, vs });
  const cells = scores.map((score, i) => {
    const runs = runsOf(board, task, systems[i]);
    if (!runs.length) return el("td.quiet", "no answer");
    const text = runs.some((run) => run.outcomes.includes("failed")) ? "not graded" : percent(score);
    return el("td", el("a.score", { href: link(systems[i]) }, text, score != null && meter(score)));
  });
  const first = paired ? systems[0] : fullest(board, task, systems);
  const title = el("a", { href: link(first, paired ? systems[1] : null) }, foreign(task.id));
  const name = el(
    "th",
    { scope: "row" },
    el("div", title, " ", el("small", foreign(task.facets.filter(Boolean).join(" · ")))),
    task.prompt && el("div.snippet", foreign(task.prompt, task.language)),
  );
  return el("tr", name, cells, paired && el(`td.gap.${gap > 0 ? "up" : gap < 0 ? "down" : "quiet"}`, percent(gap, true)));
}

/** Each task's difference as a column, from B's largest gain to its largest loss. */
function gapChart(rows, [a, b]) {
  const gaps = rows.map((row) => row.gap).filter((gap) => gap != null).sort((x, y) => y - x);
  if (!gaps.length) return null;
  const [top, bottom] = [Math.max(gaps[0], 0), Math.min(gaps.at(-1), 0)];
  const span = top - bottom || 1;
  const shown = Math.min(gaps.length, 200);
  const columns = Array.from({ length: shown }, (_, i) => {
    const gap = gaps[Math.round((i * (gaps.length - 1)) / Math.max(shown - 1, 1))];
    const column = el(gap > 0 ? "span.up" : gap < 0 ? "span.down" : "span");
    column.style.top = `${(100 * (top - Math.max(gap, 0))) / span}%`;
    column.style.height = `${(100 * Math.abs(gap)) / span}%`;
    return column;
  });
  const tasks = (test) => count(gaps.filter(test).length, "task");
  return el(
    "figure.card.gaps",
    el(
      "figcaption",
      el("span.up", "▲ ", foreign(b), ` higher on ${tasks((gap) => gap > 0)}`, top > 0 && `, by up to ${percent(top)}`),
      el("span.quiet", `level on ${tasks((gap) => gap === 0)}`),
      el("span.down", "▼ ", foreign(a), ` higher on ${tasks((gap) => gap < 0)}`, bottom < 0 && `, by up to ${percent(-bottom)}`),
    ),
    top > bottom && el("div", { "aria-hidden": "true" }, columns),
  );
}
