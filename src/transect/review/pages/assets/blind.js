// One question at a time, beside the report, the two cells or the two answers that it is about.

const CHOICE_KEYS = { yes: ["y", "1"], no: ["n", "2"], first: ["1"], second: ["2"], tie: ["3", "t"] };
const ABOUT = { merit: "Criterion", fault: "Mistake to look for", cell: "Table cell", pair: "Pair" };

function reviewView(sheet, work, app) {
  const keys = sheet.rows.map((row) => row.item);
  const [prompt, reading] = [el("div.prompt"), el("div.reading")];
  const question = el("section.card.question.current", { tabindex: -1, "aria-label": "Question" });
  const places = new Map();
  let shown = null;

  const choices = sheet.choices.map((label) => ({
    label,
    keys: CHOICE_KEYS[label],
    name: label[0].toUpperCase() + label.slice(1),
    run: () => {
      work.set(work.cursor, { label });
      app.goOn(`Item ${keys.indexOf(work.cursor) + 1}: ${label}.`);
    },
  }));
  const step = (by) => () => app.go(keys[keys.indexOf(work.cursor) + by]);
  const back = { keys: ["ArrowLeft", "k"], name: "Previous", run: step(-1), repeats: true };
  const forth = { keys: ["ArrowRight", "j"], name: "Next", run: step(1), repeats: true };
  const clear = () => {
    work.set(work.cursor, { label: "" });
    app.go(work.cursor);
  };

  const isReport = (row) => row?.about === "merit" || row?.about === "fault";
  let search = null;

  function find() {
    const report = reading.querySelector(".prose");
    search ??= { passages: report ? passagesAbout(report, work.row(work.cursor).gold) : [], steps: 0 };
    const at = search.steps++ % search.passages.length;
    showPassage(search.passages[at]);
    const found = search.passages.length ? `Word match ${at + 1} of ${search.passages.length}.` : "No shared words.";
    app.say(`${found} Other wording may count too.`);
  }

  const finding = { keys: ["f"], name: "Find", help: "Find the criterion’s words in the report", fits: isReport, run: find };
  const sameReport = (a, b) => isReport(a) && isReport(b) && a.answer === b.answer && a.prompt === b.prompt;

  /** The place of the first row on the same report, and how many rows it has. */
  function span(at) {
    let [from, to] = [at, at];
    while (sameReport(sheet.rows[from - 1], sheet.rows[at])) from--;
    while (sameReport(sheet.rows[to + 1], sheet.rows[at])) to++;
    return [from, to - from + 1];
  }

  function material(row) {
    const answer = (title, text) => pane(title, text.trim() ? markdown(text) : verbatim(""));
    if (row.about === "pair") return [answer("First answer", row.first), answer("Second answer", row.second)];
    if (isReport(row)) return answer("Report", row.answer);
    return [pane("Gold", verbatim(row.gold)), pane("Answer", verbatim(row.answer))];
  }

  /** The text stays as it is while the questions are about it, and opens where it was left. */
  function read(first) {
    if (first === shown) return;
    const scrollers = () => [reading, ...reading.children];
    places.set(shown, scrollers().map((node) => node.scrollTop));
    const row = sheet.rows[(shown = first)];
    fill(prompt, pane("The task", verbatim(row.prompt)));
    fill(reading, material(row)).dataset.about = row.about;
    scrollers().forEach((node, i) => (node.scrollTop = places.get(first)?.[i] ?? 0));
  }

  function draw() {
    const [row, at] = [work.row(work.cursor), keys.indexOf(work.cursor)];
    const [first, rows] = span(at);
    showPassage((search = null));
    read(first);
    const place = isReport(row) && rows > 1 && ` · ${at - first + 1} of ${rows} on this report`;
    fill(
      question,
      el(
        "div.asked",
        el("p.eyebrow", el(`span.tag${row.about === "fault" ? ".warn" : ""}`, ABOUT[row.about]), ` Item ${at + 1}`, place),
        el("h2.ask", foreign(row.ask)),
        isReport(row) && el("div.criterion", verbatim(row.gold)),
      ),
      el("div.choices", choices.map((choice) => commandButton(choice, row.label === choice.label))),
      el("div.aside", noteBox(work, row.key), isReport(row) && commandButton(finding), commandButton(back), commandButton(forth)),
    );
  }

  return {
    nodes: [question, prompt, reading],
    draw,
    decisions: () => keys,
    places: () => keys,
    caption: (key) => String(keys.indexOf(key) + 1),
    rowsToSave: () => keys.map((key) => work.row(key)),
    faults: () => [],
    advice: "The order is random. Work from the start and skip as little as you can, since skipping hard items biases the result. You may stop at any point.",
    commands: [
      ...choices,
      ...(sheet.rows.some(isReport) ? [finding] : []),
      { keys: ["x"], name: "Clear the choice", run: clear },
      { keys: ["c"], name: "Write a note (Enter ends it)", run: () => question.querySelector("textarea").focus() },
      back,
      forth,
      { keys: ["ArrowDown"], name: "Scroll down", run: () => scrollPanes(0.12), repeats: true },
      { keys: ["ArrowUp"], name: "Scroll up", run: () => scrollPanes(-0.12), repeats: true },
    ],
  };
}
