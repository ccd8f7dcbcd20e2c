// One short answer beside its gold. The grade's first verdict is on the whole answer; a set has one more for each item.

const SHORT_STATUSES = { right: "✓ Right", wrong: "✕ Wrong", blank: "Not attempted" };
const ITEM_STATUSES = { right: "✓ Found", wrong: "✕ Extra", blank: "✕ Missing" };

function shortAnswerView(index, task, { grade }) {
  const [whole, ...items] = grade.verdicts ?? [];
  if (!whole) return el("p.card.muted", "The saved grade has no verdict.");
  const aliases = Object.values(task.gold.aliases ?? {}).flat();
  const decidedBy = whole.by ? userText(whole.by) : `rule: ${ownField(index.rules, whole.rule) ?? whole.rule}`;
  return el(
    "section.card.short-answer",
    facts([
      ["Verdict", [el("b", SHORT_STATUSES[whole.status]), whole.sure === false && ", unsure"]],
      ["Decided by", decidedBy],
      grade.confidence != null && ["Stated confidence", `${percent(grade.confidence)}%`],
    ]),
    whole.reason && el("p", userText(whole.reason)),
    el("h3", "Gold"),
    rawText(whole.gold, task),
    aliases.length > 0 && el("p.note", "Also right: ", userText(aliases.join("; "), task.language)),
    el("h3", "Answer"),
    rawText(whole.answer, task),
    items.length > 0 && el("ul.short-items", items.map((item) => shortItem(item, task))),
  );
}

function shortItem(item, task) {
  const tag = el(item.status === "right" ? "span.tag" : "span.tag.bad", ITEM_STATUSES[item.status]);
  return el("li", tag, " ", userText(item.gold || item.answer, task.language));
}
