// One task: its question, and one answer or two side by side.

// The main tab of an answer, for each kind of task.
const KIND_VIEWS = {
  wide: { tabTitle: "Table against gold", draw: (index, task, sides, state, sideBySide) => sideBySide((side) => tableView(index, task, side, state)) },
  deep: { tabTitle: "Report and criteria", draw: (index, task, sides, state) => rubricView(task, sides, state) },
  short: { tabTitle: "Answer against gold", draw: (index, task, sides, state, sideBySide) => sideBySide((side) => shortAnswerView(index, task, side)) },
};

async function taskView(index, board, state) {
  const entry = board.tasks.find((task) => task.id === state.id); // the index's entry; `task` below is the full record
  const back = el("a", { href: lastList.link ?? linkTo("tasks", { board: board.id }) }, `← ${lastList.label ?? "Tasks"}`);
  if (!entry) return [el("p.eyebrow", back), el("h1", { tabindex: -1 }, "This file has no such task")];
  const system = board.systems.includes(state.system) ? state.system : defaultSystem(board, entry, board.systems);
  const other = board.systems.includes(state.vs) ? state.vs : "";
  const [task, ...sides] = await Promise.all([
    loadRecord(entry.gold),
    loadSide(board, entry, system, state, ""),
    ...(other ? [loadSide(board, entry, other, state, "vs")] : []),
  ]);
  return [
    el("p.eyebrow.steps", back, neighbourLink(board, entry, -1, "Previous"), neighbourLink(board, entry, 1, "Next")),
    taskHeading(board, entry, system, other),
    task && question(task, entry.attachments),
    turnLinks(sides[0]),
    el("div.sides", sides.map((side) => sideSummary(board, entry, side))),
    index.detailed ? answerTabs(index, board, task, sides, state) : el("p.notice", index.omitted.join(" ")),
  ];
}

/** A link to the previous or next task, in the order of the list that the reader came from. */
function neighbourLink(board, entry, step, label) {
  const tasks = lastList.tasks.includes(entry) ? lastList.tasks : board.tasks;
  const neighbour = tasks[tasks.indexOf(entry) + step];
  return neighbour && el("a", { href: linkWith({ id: neighbour.id, show: "", vsshow: "" }), id: `step${step}` }, label);
}

function taskHeading(board, entry, system, other) {
  const facets = board.facets.map(([, label], i) => entry.facets[i] && el("span.tag", `${label}: `, userText(entry.facets[i])));
  const options = board.systems.map((name) => [name, `${name} (${percent(taskScore(board, entry, name, board.metric))})`]);
  const menus = (board.systems.length > 1 || entry.answers[0].flatMap(turnsOf).length > 1) && [
    menu("System", "system", options, system),
    menu("Beside", "vs", [["", "No other"], ...options], other),
  ];
  return el("div.heading", el("div", el("h1.task", { tabindex: -1 }, userText(entry.id)), el("p.tags", facets)), menus);
}

function answerTabs(index, board, task, sides, state) {
  const tabs = [["", KIND_VIEWS[board.kind].tabTitle]];
  if (sides.some((side) => side.reply)) tabs.push(["reply", "Whole reply"]);
  if (sides.some((side) => side.answer?.steps)) tabs.push(["trace", "Trace"]);
  const tab = tabs.some(([name]) => name === state.tab) ? state.tab : "";
  const links = tabs.map(([name, label]) =>
    el("a", { href: linkWith({ tab: name }), id: `tab-${name}`, "aria-current": name === tab && "true" }, label),
  );
  return [el("nav.tabs", { "aria-label": "Parts of the answer" }, links), tabContent(index, board, task, sides, tab, state)];
}

/** A side is one answer with its records. `prefix` starts the names of its state in the URL. */
async function loadSide(board, entry, system, state, prefix) {
  const answers = answersOf(board, entry, system);
  const turns = turnsOf(answers.find((candidate) => String(candidate.repeat) === state[`${prefix}repeat`]) ?? answers[0]);
  const answer = turns.find((candidate) => String(turnNumber(candidate)) === state[`${prefix}turn`]) ?? turns[0];
  const [grade, reply, trace] = await Promise.all([answer?.grade, answer?.reply, answer?.trace].map(loadRecord));
  const label = [system, answers.length > 1 && `repeat ${answer.repeat}`, turns.length > 1 && `turn ${turnNumber(answer)}`];
  return { system, label: label.filter(Boolean).join(", "), prefix, answer, turns, grade, reply, trace };
}

function question(task, attachments) {
  const text = el("div.question", { lang: languageOf(task.prompt, task.language), dir: "auto" }, task.prompt);
  const extras = facts([task.as_of && ["As of", task.as_of], task.gold.entity && ["Hidden entity", userText(task.gold.entity)]]);
  const hidden = task.hidden_context ? labelledText("Hidden context", task.hidden_context, task.language) : [];
  const summary = el("summary", el("b", "Question "), el("span.snippet", userText(task.prompt.slice(0, 400), task.language)));
  const history = task.history ? [messages(task.history, task.language), el("p.speaker", "User")] : [];
  return el("details.card.question-card", { open: task.prompt.length < 200 || Boolean(attachments) }, summary, history, text, attachmentList(attachments), hidden, extras);
}

function messages(list, language) {
  return list.map(({ role, content }) => labelledText(role === "user" ? "User" : "Assistant", content, language));
}

function labelledText(label, text, language) {
  return [el("p.speaker", label), el("div.question", { lang: languageOf(text, language), dir: "auto" }, text)];
}

function sideSummary(board, entry, side) {
  const { system, prefix, answer, grade, reply } = side;
  const title = el("h2", userText(system));
  if (!answer) return el("section.card.side", title, el("p.muted", "This system gave no answer to this task."));
  const column = metricIndex(board, board.metric);
  const repeats = answersOf(board, entry, system).map(({ repeat, values }) => [String(repeat), `${repeat} (${percent(values[column])})`]);
  return el(
    "section.card.side",
    el("header", title, repeats.length > 1 && menu("Repeat", `${prefix}repeat`, repeats, String(answer.repeat)), turnMenu(board, side)),
    facts(board.headlineMetrics.map((metric) => metricFact(board, metric, answer, grade))),
    el("p.tags", answerTags(board, answer, grade ?? {}).map((text) => el("span.tag", text))),
    feedbackNote(reply),
    grade?.failure && el("p.notice", el("b", "Not graded, and not counted as zero. "), `${grade.failure.kind}: ${grade.failure.message}`),
    reply?.clarifying && el("details.clarifying", { open: true }, el("summary", "Asked before answering"), messages(reply.clarifying)),
    reply?.error && el("p.notice", el("b", "The system's own error: "), userText(reply.error)),
  );
}

/** A metric's title, and its value with its bounds. False if the answer has neither. */
function metricFact(board, metric, answer, grade) {
  const value = answer.values[metricIndex(board, metric)];
  const bounds = ownField(grade?.bounds, metric);
  const range = bounds && bounds[0] !== bounds[1] && el("small", `could be ${percent(bounds[0])} to ${percent(bounds[1])}`);
  return (value != null || range) && [metricTitle(board, metric), [el("b", percent(value)), range]];
}

function answerTags(board, answer, grade) {
  const usage = grade.usage ?? {};
  return [
    ...answer.outcomes.filter((name) => name !== "flagged").map((name) => OUTCOMES.get(name)),
    ...(grade.flags ?? []),
    grade.stop && !["answered", "iterations"].includes(grade.stop) && `Stopped: ${grade.stop}`,
    usage.tool_calls && count(usage.tool_calls, "tool call"),
    usage.cost && `$${usage.cost.toFixed(usage.cost < 1 ? 4 : 2)}`,
    usage.seconds && `${usage.seconds.toFixed(1)} s`,
    ...Object.entries(grade.judge_metrics ?? {}).map(([judge, metrics]) => `${judge}: ${percent(ownField(metrics, board.metric))}`),
  ].filter(Boolean);
}

function tabContent(index, board, task, sides, tab, state) {
  const answered = sides.filter((side) => side.answer);
  const sideBySide = (draw) =>
    el("div.sides", answered.map((side) => el("div", sides.length > 1 && el("h3", userText(side.label)), draw(side))));
  if (tab === "reply") return sideBySide((side) => (side.reply ? [rawText(side.reply.response, task), clippedNotice(side.reply)] : noReplyNotice(side)));
  if (tab === "trace") return sideBySide(traceView);
  if (!answered.length) return null;
  if (!task || answered.some((side) => !side.grade)) return leftOutNotice("The verdicts on this task were");
  return KIND_VIEWS[board.kind].draw(index, task, answered, state, sideBySide);
}

function tableView(index, task, side, state) {
  return [
    side.grade.stage === "no table" && [
      el("p", "No table that fits the task was found in this reply."),
      side.reply && el("div.excerpt", rawText(side.reply.response, task)),
    ],
    side.grade.stage && diffView(index, task, side, state, `${side.prefix}show`),
  ];
}

function rawText(text, task) {
  return text ? el("pre.raw", { lang: languageOf(text, task?.language) }, text) : el("p.card.muted", "The reply is empty.");
}

function leftOutNotice(subject) {
  return el("p.notice", `${subject} left out to keep this file small. See `, el("code", "transect show"), " on the results folder.");
}

function noReplyNotice(side) {
  return side.answer?.hasReply ? leftOutNotice("This reply was") : el("p.note", "Only verdicts were given, so there is no reply to show.");
}

function clippedNotice(part) {
  return part.clipped > 0 && el("p.note", `${count(part.clipped, "more character")} left out of this file.`);
}

function traceView({ answer, trace }) {
  if (!answer.steps) return el("p.card.muted", "This answer has no trace.");
  if (!trace) return leftOutNotice("This trace was");
  const list = el("ol.card.flush.trace");
  const draw = (step) => {
    const values = Object.values(step.arguments ?? {}).map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
    const summary = el(
      "summary",
      el("span.turn", `Turn ${step.turn}`),
      el(step.error ? "span.tag.bad" : "span.tag", step.error && "✕ ", step.tool),
      el("span.snippet", userText((values.join(" · ") || step.output || step.error || "").slice(0, 300))),
    );
    const body = [
      values.length > 0 && el("pre", JSON.stringify(step.arguments, null, 1)),
      step.error && el("p.notice", userText(step.error)),
      step.urls?.map((url) => el("div.source", webLink(url))),
      step.output && rawText(step.output),
      clippedNotice(step),
    ];
    return el("li", el("details", summary, body));
  };
  return [list, paginate(list, trace, draw, 200)];
}
