// One or two reports beside their criteria, with the judge's quotes marked.

// The tone and the text of each state that a criterion can be in.
const CRITERION_STATES = {
  met: ["good", "✓ met"],
  unmet: ["bad", "✕ not met"],
  negativeMet: ["bad", "! negative, met"],
  negativeUnmet: ["good", "✓ negative, not met"],
  split: ["warn", "± split"],
  noVerdict: ["warn", "? no verdict"],
};
const CRITERION_FILTERS = [
  ["differ", "≠ they differ"],
  ["missed", "Missed"],
  ...Object.entries(CRITERION_STATES).map(([name, [, text]]) => [name, text]),
];
const MISSED_STATES = ["unmet", "negativeMet", "split"]; // those that cost points

/** The verdicts that count for one criterion: the last person's alone, or else all. As `deciding_verdicts` in Python. */
function decidingVerdicts(verdicts) {
  const byPerson = verdicts.findLast((verdict) => verdict.person);
  return byPerson ? [byPerson] : verdicts;
}

function criterionState(criterion, verdicts) {
  const deciding = decidingVerdicts(verdicts);
  const met = deciding.filter((verdict) => verdict.met).length;
  if (!deciding.length) return "noVerdict";
  if (met > 0 && met < deciding.length) return "split";
  if (criterion.weight < 0) return met ? "negativeMet" : "negativeUnmet";
  return met ? "met" : "unmet";
}

function rubricView(task, sides, state) {
  const reports = sides.map((side) => side.reply && markdown(side.reply.report ?? side.reply.response, task.language));
  const verdictsBySide = sides.map((side) => Map.groupBy(side.grade?.verdicts ?? [], (verdict) => verdict.criterion_id));
  const items = task.gold.criteria.map((criterion) => {
    const verdicts = verdictsBySide.map((byCriterion) => byCriterion.get(criterion.id) ?? []);
    const states = verdicts.map((list) => criterionState(criterion, list));
    const blocks = sides.map((side, i) => verdictBlock(verdicts[i], states[i], reports[i], sides.length > 1 && side.label));
    const tags = [...states, new Set(states).size > 1 && "differ", states.some((name) => MISSED_STATES.includes(name)) && "missed"];
    return { node: criterionItem(criterion, blocks, task.language), axis: criterion.axis ?? "", weight: Math.abs(criterion.weight), tags };
  });
  const matching = (filter) => items.filter((item) => !filter || item.tags.includes(filter));
  const { options, chosen } = usableFilters(["", "All criteria", items.length], CRITERION_FILTERS, (filter) => matching(filter).length, state.show);
  const list = el("section.card.criteria", { "aria-label": "Criteria" });
  const draw = (filter) => {
    const wanted = matching(filter);
    const groups = state.order === "weight" ? [["", wanted.sort((a, b) => b.weight - a.weight)]] : Map.groupBy(wanted, (item) => item.axis);
    fill(list, [...groups].map(([axis, group]) => [
      axis && el("h3", userText(axis.replaceAll("-", " "))),
      el("ul", group.map((item) => item.node)),
    ]));
  };
  draw(chosen);
  const choose = (filter) => {
    saveState({ show: filter });
    draw(filter);
  };
  const panes = sides.map((side, i) => reportPane(side, reports[i]));
  const layout = reports.some(Boolean) ? el("div.beside", list, el("div.reports", panes)) : [list, noReplyNotice(sides[0])];
  const order = menu("Order", "order", [["", "By axis"], ["weight", "By weight"]], state.order);
  const allTasks = sides.length === 1 && el("a", { href: linkTo("criteria", { board: state.board, system: sides[0].system }) }, "Missed in all tasks");
  return el("div", el("div.toolbar", filterButtons("Criteria to show", options, chosen, choose), allTasks, order), layout);
}

function signedWeight({ weight }) {
  return `${weight < 0 ? "−" : "+"}${Math.abs(weight)}`;
}

function criterionItem(criterion, verdictBlocks, language) {
  const text = el("p", { title: criterion.id }, userText(criterion.text, language));
  return el(
    "li.criterion",
    el("span.weight", { title: "Weight" }, el("span.visually-hidden", "Weight "), signedWeight(criterion)),
    el("div", text, sourceLinks(criterion.sources ?? []), verdictBlocks),
  );
}

function reportPane(side, report) {
  return el(
    "section.card.report",
    { tabindex: 0, "aria-label": `The report of ${side.label}` },
    el("p.eyebrow", userText(side.label), side.reply?.report != null && ". Its reasoning is not graded: see Whole reply."),
    report ? [report, !report.textContent && el("p.muted", "The report is empty."), clippedNotice(side.reply)] : noReplyNotice(side),
    citationList(side.grade?.citations),
  );
}

/** One report's verdicts on one criterion. Their quotes get marked in `report`. */
function verdictBlock(verdicts, state, report, systemLabel) {
  const marksByQuote = new Map();
  for (const { quote } of verdicts) {
    if (quote && report && !marksByQuote.has(quote)) marksByQuote.set(quote, markQuote(report, quote));
  }
  const lines = verdicts.map((verdict) => verdictLine(verdict, verdicts, report, marksByQuote.get(verdict.quote) ?? []));
  const [first] = decidingVerdicts(verdicts);
  let detail = null;
  if (first?.person) detail = [" decided by ", userText(first.judge || "a person")];
  else if (verdicts.length > 1) detail = ` met in ${verdicts.filter((verdict) => verdict.met).length} of ${verdicts.length} verdicts`;
  const [tone, text] = CRITERION_STATES[state];
  const head = [el(`span.tag.${tone}`, text), el("small", systemLabel && [" ", userText(systemLabel)], detail)];
  return lines.length > 1 ? el("details.verdict", el("summary", head), lines) : el("div.verdict", head, lines);
}

function verdictLine(verdict, allVerdicts, report, marks) {
  const { quote, explanation, flags } = verdict;
  const pass = allVerdicts.some((other) => other.pass) && !verdict.person ? `, pass ${(verdict.pass ?? 0) + 1}` : "";
  const author = allVerdicts.length > 1 && el("b", userText(verdict.judge || "Judge"), `${pass}: ${verdict.met ? "met" : "not met"}. `);
  if (!(author || explanation || quote || flags)) return null;
  const quoted = quote && el("q", userText(quote));
  const onclick = () => scrollToQuote(report, marks);
  return el(
    "div.explanation",
    author,
    explanation && [userText(explanation), " "],
    marks.length ? el("button.quote", { type: "button", title: "Show in the report", onclick }, quoted) : quoted,
    quote && report && !marks.length && " (not located in the report)",
    flags?.map((flag) => [" ", el("span.tag.warn", flag)]),
  );
}

function scrollToQuote(report, marks) {
  for (const mark of document.querySelectorAll("mark.current")) mark.classList.remove("current");
  for (const mark of marks) mark.classList.add("current");
  // Only the report's own pane should move, so that the criterion stays under the pointer.
  const pane = report.parentNode;
  pane.scrollTop += marks[0].getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 4;
  marks[0].scrollIntoView({ block: "nearest" });
}

function citationList(citations) {
  if (!citations) return null;
  const tags = { seen: ["good", "✓ seen"], "never opened": ["bad", "✕ never opened"], unreachable: ["warn", "? unreachable"] };
  const items = citations.map(({ url, status, claim, supports }) =>
    el(
      "li",
      el(`span.tag.${tags[status][0]}`, tags[status][1]),
      supports != null && [" ", supports ? el("span.tag.good", "✓ supports the claim") : el("span.tag.bad", "✕ does not support the claim")],
      [" ", webLink(url)],
      claim && el("div.explanation", userText(claim)),
    ),
  );
  return el("div.citations", el("h3", "Citations, checked against the trace"), el("ul", items));
}
