// One task: its question, and one answer or two side by side.

async function taskView(index, board, state) {
  const at = board.tasks.findIndex((task) => task.id === state.id);
  const entry = board.tasks[at];
  const back = el("a", { href: lastList ?? address("tasks", { board: board.id }) }, "← Tasks");
  if (!entry) return [el("p.eyebrow", back), el("h1", { tabindex: -1 }, "This file has no such task")];
  const system = board.systems.includes(state.system) ? state.system : fullest(board, entry, board.systems);
  const other = board.systems.includes(state.vs) ? state.vs : "";
  const choices = [[system, state.repeat, ""], ...(other ? [[other, state.vsrepeat, "vs"]] : [])];
  const [task, ...sides] = await Promise.all([record(entry.gold), ...choices.map((choice) => loadSide(board, entry, ...choice))]);
  const tabs = [
    ["", board.kind === "wide" ? "Table against gold" : "Report and criteria"],
    ...(sides.some((side) => side.reply) ? [["reply", "Whole reply"]] : []),
    ...(sides.some((side) => side.run?.steps) ? [["trace", "Trace"]] : []),
  ];
  const tab = tabs.some(([name]) => name === state.tab) ? state.tab : "";
  const option = (name) => [name, `${name} (${percent(taskScore(board, entry, name, board.metric))})`];
  // Previous and Next follow the list that the reader came from.
  const order = listed.includes(entry) ? listed : board.tasks;
  const step = (by, label) => {
    const next = order[order.indexOf(entry) + by];
    return next && el("a", { href: changed({ id: next.id, show: "", vsshow: "" }), id: `step${by}` }, label);
  };
  const tabLinks = tabs.map(([name, label]) =>
    el("a", { href: changed({ tab: name }), id: `tab-${name}`, "aria-current": name === tab && "true" }, label),
  );
  const facets = board.facets.map(([, label], i) => entry.facets[i] && el("span.tag", `${label}: `, foreign(entry.facets[i])));
  const choosers = (board.systems.length > 1 || entry.runs[0].length > 1) && [
    menu("System", "system", board.systems.map(option), system),
    menu("Beside", "vs", [["", "No other"], ...board.systems.map(option)], other),
  ];
  return [
    el("p.eyebrow.steps", back, step(-1, "Previous"), step(1, "Next")),
    el("div.heading", el("div", el("h1.task", { tabindex: -1 }, foreign(entry.id)), el("p.tags", facets)), choosers),
    task && question(task),
    el("div.sides", sides.map((side) => sideSummary(board, entry, side))),
    index.detailed
      ? [el("nav.tabs", { "aria-label": "Parts of the answer" }, tabLinks), answerView(index, board, task, sides, tab, state)]
      : el("p.notice", index.omitted.join(" ")),
  ];
}

async function loadSide(board, entry, system, repeat, prefix) {
  const runs = runsOf(board, entry, system);
  const run = runs.find((candidate) => String(candidate.repeat) === repeat) ?? runs[0];
  const [grade, reply, trace] = await Promise.all([run?.grade, run?.reply, run?.trace].map(record));
  return { system, label: runs.length > 1 ? `${system}, repeat ${run.repeat}` : system, prefix, run, grade, reply, trace };
}

function question(task) {
  const text = el("div.question", { lang: languageOf(task.prompt, task.language), dir: "auto" }, task.prompt);
  const extras = facts([task.as_of && ["As of", task.as_of], task.gold.entity && ["Hidden subject", foreign(task.gold.entity)]]);
  const summary = el("summary", el("b", "Question "), el("span.snippet", foreign(task.prompt.slice(0, 400), task.language)));
  return el("details.card.asked", { open: task.prompt.length < 200 }, summary, text, extras);
}

function sideSummary(board, entry, { system, prefix, run, grade, reply }) {
  const title = el("h2", foreign(system));
  if (!run) return el("section.card.side", title, el("p.quiet", "This system gave no answer to this task."));
  const column = (metric) => board.metrics.findIndex(([name]) => name === metric);
  const runs = runsOf(board, entry, system);
  const repeats = runs.map(({ repeat, values }) => [String(repeat), `${repeat} (${percent(values[column(board.metric)])})`]);
  const figures = board.headline.map((metric) => {
    const [value, bounds] = [run.values[column(metric)], own(grade?.bounds, metric)];
    const range = bounds && bounds[0] !== bounds[1] && el("small", `could be ${percent(bounds[0])} to ${percent(bounds[1])}`);
    return (value != null || range) && [board.metrics[column(metric)][1], [el("b", percent(value)), range]];
  });
  const usage = grade?.usage ?? {};
  const remarks = [
    ...run.outcomes.filter((name) => name !== "flagged").map((name) => OUTCOMES.get(name)),
    ...(grade?.flags ?? []),
    grade?.stop && !["answered", "iterations"].includes(grade.stop) && `Stopped: ${grade.stop}`,
    usage.tool_calls && count(usage.tool_calls, "tool call"),
    usage.cost && `$${usage.cost.toFixed(usage.cost < 1 ? 4 : 2)}`,
    usage.seconds && `${usage.seconds.toFixed(1)} s`,
    ...Object.entries(grade?.judge_metrics ?? {}).map(([judge, metrics]) => `${judge}: ${percent(own(metrics, board.metric))}`),
  ];
  return el(
    "section.card.side",
    el("header", title, runs.length > 1 && menu("Repeat", `${prefix}repeat`, repeats, String(run.repeat))),
    facts(figures),
    el("p.tags", remarks.filter(Boolean).map((text) => el("span.tag", text))),
    grade?.failure && el("p.notice", el("b", "Not graded, and not counted as zero. "), `${grade.failure.kind}: ${grade.failure.message}`),
    reply?.error && el("p.notice", el("b", "The system's own error: "), foreign(reply.error)),
  );
}

function answerView(index, board, task, sides, tab, state) {
  const answered = sides.filter((side) => side.run);
  const each = (draw) =>
    el("div.sides", answered.map((side) => el("div", sides.length > 1 && el("h3", foreign(side.label)), draw(side))));
  if (tab === "reply") return each((side) => (side.reply ? [rawText(side.reply.response, task), clipped(side.reply)] : noReply(side)));
  if (tab === "trace") return each(traceView);
  if (!answered.length) return null;
  if (!task || answered.some((side) => !side.grade)) return leftOut("The verdicts on this task were");
  if (board.kind === "deep") return rubricView(task, answered, state);
  return each((side) => [
    side.grade.stage === "no table" && [
      el("p", "No table that fits the task was found in this reply."),
      side.reply && el("div.excerpt", rawText(side.reply.response, task)),
    ],
    side.grade.stage && diffView(index, task, side, state, `${side.prefix}show`),
  ]);
}

function rawText(text, task) {
  return text ? el("pre.raw", { lang: languageOf(text, task?.language) }, text) : el("p.card.quiet", "The reply is empty.");
}

function leftOut(subject) {
  return el("p.notice", `${subject} left out to keep this file small. See `, el("code", "transect show"), " on the results folder.");
}

function noReply(side) {
  return side.run?.answered ? leftOut("This reply was") : el("p.note", "Only verdicts were given, so there is no reply to show.");
}

function clipped(part) {
  return part.clipped > 0 && el("p.note", `${count(part.clipped, "more character")} left out of this file.`);
}

function traceView({ run, trace }) {
  if (!run.steps) return el("p.card.quiet", "This answer has no trace.");
  if (!trace) return leftOut("This trace was");
  const list = el("ol.card.flush.trace");
  const draw = (step) => {
    const given = Object.values(step.arguments ?? {}).map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
    const summary = el(
      "summary",
      el("span.turn", `Turn ${step.turn}`),
      el(step.error ? "span.tag.bad" : "span.tag", step.error && "✕ ", step.tool),
      el("span.snippet", foreign((given.join(" · ") || step.output || step.error || "").slice(0, 300))),
    );
    const body = [
      given.length > 0 && el("pre", JSON.stringify(step.arguments, null, 1)),
      step.error && el("p.notice", foreign(step.error)),
      step.urls?.map((url) => el("div.source", webLink(url))),
      step.output && rawText(step.output),
      clipped(step),
    ];
    return el("li", el("details", summary, body));
  };
  return [list, paged(list, trace, draw, 200)];
}
