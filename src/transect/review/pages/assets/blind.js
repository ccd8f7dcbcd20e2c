// The view for verdicts and pairs: one question at a time, beside the report, the two cells or the two answers.

const CHOICE_KEYS = { yes: ["y", "1"], no: ["n", "2"], first: ["1"], second: ["2"], tie: ["3", "t"], unsure: ["0"] };
const SUBJECT_TITLES = { positive: "Criterion", negative: "Mistake to look for", cell: "Table cell", answer: "Short answer", layout: "Table layout", pair: "Pair" };

/** The view that `startReview` in app.js describes. */
function reviewView(sheet, state, app) {
  const keys = sheet.rows.map((row) => row.item);
  const [prompt, reading] = [el("div.prompt"), el("div.reading")];
  const question = el("section.card.question.current", { tabindex: -1, "aria-label": "Question" });
  const scrollPositions = new Map(); // by the index of a text's first row
  let shownIndex = null;

  const wordsFor = (label) => (label === "unsure" ? "can’t tell" : label);
  const choices = sheet.choices.map((label) => ({
    label,
    decides: true,
    keys: CHOICE_KEYS[label],
    name: wordsFor(label).replace(/^./, (letter) => letter.toUpperCase()),
    run: () => {
      state.set(state.cursor, { label });
      app.goToUndecided(`Item ${keys.indexOf(state.cursor) + 1}: ${wordsFor(label)}.`);
    },
  }));
  const step = (offset) => () => app.go(keys[keys.indexOf(state.cursor) + offset]);
  const previous = { keys: ["ArrowLeft", "k"], name: "Previous", run: step(-1), repeats: true };
  const next = { keys: ["ArrowRight", "j"], name: "Next", run: step(1), repeats: true };
  const clear = () => {
    state.set(state.cursor, { label: "" });
    app.go(state.cursor);
  };

  const isReport = (row) => row?.about === "positive" || row?.about === "negative";
  let search = null;

  function find() {
    const report = reading.querySelector(".prose");
    search ??= { passages: report ? passagesAbout(report, state.row(state.cursor).gold) : [], steps: 0 };
    const at = search.steps++ % search.passages.length;
    showPassage(search.passages[at]);
    const found = search.passages.length ? `Word match ${at + 1} of ${search.passages.length}.` : "No shared words.";
    app.setStatus(`${found} Other wording may count too.`);
  }

  const findCommand = { keys: ["f"], name: "Find", help: "Find the criterion’s words in the report", appliesTo: isReport, run: find };
  const files = (row) => JSON.stringify(sheet.attachments[row.item]);
  const sameReport = (a, b) => isReport(a) && isReport(b) && a.answer === b.answer && a.prompt === b.prompt && files(a) === files(b);

  /** The index of the first row about the same report, and how many rows are about it. */
  function reportRange(at) {
    let [from, to] = [at, at];
    while (sameReport(sheet.rows[from - 1], sheet.rows[at])) from--;
    while (sameReport(sheet.rows[to + 1], sheet.rows[at])) to++;
    return [from, to - from + 1];
  }

  function textPanes(row) {
    const answer = (title, text) => pane(title, text.trim() ? markdown(text) : plainText(""));
    if (row.about === "pair") return [answer("First answer", row.first), answer("Second answer", row.second)];
    if (isReport(row)) return answer("Report", row.answer);
    return [pane("Gold", plainText(row.gold)), pane("Answer", plainText(row.answer))];
  }

  /** Shows the text of the rows that start at `first`. Each text keeps its scroll position. */
  function showText(first) {
    if (first === shownIndex) return;
    const scrollers = () => [reading, ...reading.children];
    scrollPositions.set(shownIndex, scrollers().map((node) => node.scrollTop));
    const row = sheet.rows[(shownIndex = first)];
    fill(prompt, pane("The task", plainText(row.prompt), attachmentList(sheet.attachments[row.item])));
    fill(reading, textPanes(row)).dataset.about = row.about;
    scrollers().forEach((node, i) => (node.scrollTop = scrollPositions.get(first)?.[i] ?? 0));
  }

  function render() {
    const [row, at] = [state.row(state.cursor), keys.indexOf(state.cursor)];
    const [first, rows] = reportRange(at);
    showPassage((search = null));
    showText(first);
    const position = isReport(row) && rows > 1 && ` · ${at - first + 1} of ${rows} on this report`;
    fill(
      question,
      el(
        "div.question-text",
        el("p.eyebrow", el(`span.tag${row.about === "negative" ? ".warn" : ""}`, SUBJECT_TITLES[row.about]), ` Item ${at + 1}`, position),
        el("h2.ask", userText(row.ask)),
        row.allowances && el("p.allowances", userText(row.allowances)),
        isReport(row) && el("div.criterion", plainText(row.gold)),
      ),
      el("div.choices", choices.map((choice) => commandButton(choice, row.label === choice.label))),
      el("div.secondary-actions", noteBox(state, row.key), isReport(row) && commandButton(findCommand), commandButton(previous), commandButton(next)),
    );
  }

  return {
    nodes: [prompt, question, reading],
    render,
    keysToDecide: () => keys,
    allKeys: () => keys,
    caption: (key) => String(keys.indexOf(key) + 1),
    rowsToSave: () => keys.map((key) => state.row(key)),
    problems: () => [],
    advice: "The order is random. Work from the start, and keep “Can’t tell” for when you must: leaving out hard items biases the result. You may stop at any point.",
    commands: [
      ...choices,
      ...(sheet.rows.some(isReport) ? [findCommand] : []),
      { keys: ["x"], name: "Clear the choice", decides: true, run: clear },
      { keys: ["c"], name: "Write a note (Enter ends it)", run: () => question.querySelector("textarea").focus() },
      previous,
      next,
      { keys: ["ArrowDown"], name: "Scroll down", run: () => scrollPanes(0.12), repeats: true },
      { keys: ["ArrowUp"], name: "Scroll up", run: () => scrollPanes(-0.12), repeats: true },
    ],
  };
}
