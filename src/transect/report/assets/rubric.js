// One or two reports beside their criteria, with the judge's quotes marked.

const CRITERION_STATES = {
  met: ["good", "✓ met"],
  missed: ["bad", "✕ not met"],
  triggered: ["bad", "! fault made"],
  avoided: ["good", "✓ fault avoided"],
  split: ["warn", "± split"],
  open: ["warn", "? no verdict"],
};

/** What the verdicts on one criterion come to. A person's overrides every judge's. */
function criterionState(criterion, verdicts) {
  const deciding = verdicts.some((verdict) => verdict.person) ? [verdicts.findLast((verdict) => verdict.person)] : verdicts;
  const met = deciding.filter((verdict) => verdict.met).length;
  if (!deciding.length) return "open";
  if (met > 0 && met < deciding.length) return "split";
  return criterion.weight < 0 ? (met ? "triggered" : "avoided") : met ? "met" : "missed";
}

function rubricView(task, sides, state) {
  const reports = sides.map((side) => side.reply && markdown(side.reply.report ?? side.reply.response, task.language));
  const grouped = sides.map((side) => Map.groupBy(side.grade?.verdicts ?? [], (verdict) => verdict.criterion_id));
  const items = task.gold.criteria.map((criterion) => {
    const verdicts = grouped.map((byCriterion) => byCriterion.get(criterion.id) ?? []);
    const states = verdicts.map((list) => criterionState(criterion, list));
    const lines = sides.map((side, i) => verdictLines(verdicts[i], states[i], reports[i], sides.length > 1 && side.label));
    const weight = `${criterion.weight < 0 ? "−" : "+"}${Math.abs(criterion.weight)}`;
    const node = el(
      "li.criterion",
      el("span.weight", { title: "Weight" }, el("span.unseen", "Weight "), weight),
      el("div", el("p", { title: criterion.id }, foreign(criterion.text, task.language)), sources(criterion.sources ?? []), lines),
    );
    return { node, axis: criterion.axis ?? "", holds: new Set(states).size > 1 ? [...states, "differ"] : states };
  });
  const labels = [["differ", "≠ they differ"], ...Object.entries(CRITERION_STATES).map(([name, [, label]]) => [name, label])];
  const options = labels.map(([name, label]) => [name, label, items.filter((item) => item.holds.includes(name)).length]);
  const present = [["", "All criteria", items.length], ...options.filter(([, , n]) => n)];
  const chosen = present.some(([name]) => name === state.show) ? state.show : "";
  const list = el("section.card.criteria", { "aria-label": "Criteria" });
  const draw = (filter) => {
    const axes = Map.groupBy(items.filter((item) => !filter || item.holds.includes(filter)), (item) => item.axis);
    fill(list, [...axes].map(([axis, members]) => [
      axis && el("h3", foreign(axis.replaceAll("-", " "))),
      el("ul", members.map((item) => item.node)),
    ]));
  };
  draw(chosen);
  const choose = (filter) => {
    remember({ show: filter });
    draw(filter);
  };
  const panes = sides.map((side, i) =>
    el(
      "section.card.report",
      { tabindex: 0, "aria-label": `The report of ${side.label}` },
      el("p.eyebrow", foreign(side.label), side.reply?.report != null && ". Its reasoning is not graded: see Whole reply."),
      reports[i] ? [reports[i], !reports[i].textContent && el("p.quiet", "The report is empty."), clipped(side.reply)] : noReply(side),
      citationList(side.grade?.citations),
    ),
  );
  const layout = reports.some(Boolean) ? el("div.beside", list, el("div.reports", panes)) : [list, noReply(sides[0])];
  return el("div", chips("Criteria to show", present, chosen, choose), layout);
}

function verdictLines(verdicts, state, report, system) {
  const [tone, label] = CRITERION_STATES[state];
  const person = verdicts.findLast((verdict) => verdict.person);
  const tally = verdicts.length > 1 && !person && ` present in ${verdicts.filter((v) => v.met).length} of ${verdicts.length} verdicts`;
  const marked = new Map();
  const lines = verdicts.map((verdict) => {
    const { quote, explanation, flags } = verdict;
    if (quote && report && !marked.has(quote)) marked.set(quote, markQuote(report, quote));
    const marks = marked.get(quote) ?? [];
    const onclick = () => {
      for (const mark of document.querySelectorAll("mark.current")) mark.classList.remove("current");
      for (const mark of marks) mark.classList.add("current");
      // Only the report's own pane should move, so that the criterion stays under the pointer.
      const pane = report.parentNode;
      pane.scrollTop += marks[0].getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 4;
      marks[0].scrollIntoView({ block: "nearest" });
    };
    const pass = verdicts.some((other) => other.pass) && !verdict.person ? `, pass ${(verdict.pass ?? 0) + 1}` : "";
    const who = verdicts.length > 1 && el("b", foreign(verdict.judge || "Judge"), `${pass}: ${verdict.met ? "present" : "absent"}. `);
    const quoted = quote && el("q", foreign(quote));
    if (!(who || explanation || quote || flags)) return null;
    return el(
      "div.why",
      who,
      explanation && [foreign(explanation), " "],
      marks.length ? el("button.quote", { type: "button", title: "Show in the report", onclick }, quoted) : quoted,
      quote && report && !marks.length && " (not located in the report)",
      flags?.map((flag) => [" ", el("span.tag.warn", flag)]),
    );
  });
  const head = [el(`span.tag.${tone}`, label), el("small", system && [" ", foreign(system)], tally, person && [" decided by ", foreign(person.judge || "a person")])];
  return lines.length > 1 ? el("details.verdict", el("summary", head), lines) : el("div.verdict", head, lines);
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
      claim && el("div.why", foreign(claim)),
    ),
  );
  return el("div.citations", el("h3", "Citations, checked against the trace"), el("ul", items));
}
