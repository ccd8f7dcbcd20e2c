// The frame around a review: progress, the keyboard, saving and loading.

function startReview(sheet) {
  const [desk, notices] = ["desk", "notices"].map((id) => document.getElementById(id));
  const meter = el("progress", { "aria-label": "Progress" });
  const [tally, safety, said] = [el("b.tally"), el("span.safety"), el("span.said", { role: "status" })];
  const unkept = el("p.notice", { hidden: true }, "This browser is not keeping your progress: a reload would lose it. Save often, and use Load to go on.");
  const message = el("div");
  const picker = el("input", { type: "file", accept: ".csv,text/csv", hidden: true, onchange: load });
  let view = null;
  const work = new Work(sheet, () => view && showProgress());
  view = reviewView(sheet, work, { go, goOn, say: (news) => fill(said, news) });

  const open = () => view.decisions().filter((key) => !work.row(key).label);
  const progress = () => [view.decisions().length - open().length, view.decisions().length];

  function showProgress() {
    const [done, all] = progress();
    Object.assign(meter, { max: all, value: done });
    fill(tally, `${done} of ${all}`);
    fill(safety, work.unsaved ? "● Not yet saved to a file" : work.empty ? "" : "✓ Saved to a file");
    unkept.hidden = work.kept;
    undoButton.disabled = !work.canUndo;
  }

  function draw() {
    if (!work.given.has(work.cursor) && !work.changes[work.cursor]) work.cursor = sheet.rows[0].item;
    view.draw();
    desk.querySelector(".current").focus({ preventScroll: true });
    showProgress();
  }

  /** Shows a row, if there is one, and says what has just happened. */
  function go(key, news = "") {
    if (!key) return;
    work.cursor = key;
    work.keep();
    fill(message);
    if (!open().length) tell("good", "Every item is decided. ", work.unsaved && ["Now save the file. ", commandButton(saving)]);
    fill(said, news);
    draw();
  }

  /** Goes to the next row that waits for a decision, from the start again after the last. */
  function goOn(news = "") {
    const [places, waiting] = [view.places(), new Set(open())];
    const at = places.indexOf(work.cursor) + 1;
    go([...places.slice(at), ...places.slice(0, at)].find((key) => waiting.has(key)) ?? work.cursor, news);
  }

  function tell(tone, ...children) {
    fill(message, el(`p.notice.${tone}`, children));
  }

  function save() {
    if (work.empty) return tell("warn", "There is nothing to save yet.");
    const stem = new URLSearchParams(`name=${location.pathname.split("/").at(-1)}`).get("name").replace(/\.html?$/i, "");
    const name = `${stem.replace(/[^\p{L}\p{N}_]+/gu, "-").replace(/^-|-$/g, "") || "review"}-${progress().join("-of-")}.csv`;
    download(name, toCsv(sheet.columns, view.rowsToSave()));
    work.markSaved();
    const [fault] = view.faults();
    if (!fault) return tell("good", "Saved ", el("b", name), " to your downloads. ", readerLine(sheet, name));
    go(fault.key);
    tell("warn", "Saved ", el("b", name), `, but it is not ready to send. ${fault.text} Mend this and save again.`);
  }

  async function load() {
    const [file] = picker.files;
    if (!file) return;
    try {
      const changes = changesIn(await file.arrayBuffer(), sheet, work.given);
      const replace = () => {
        work.replace(changes);
        work.markSaved();
        go(open()[0] ?? work.cursor);
        tell("good", "Loaded ", el("b", foreign(file.name)), `: ${progress().join(" of ")} decided.`);
      };
      if (work.unsaved) confirmReplacing(file.name, replace);
      else replace();
    } catch (error) {
      tell("warn", el("b", foreign(file.name)), ` was not loaded: ${error.message}. Your work is as it was.`);
    }
    picker.value = "";
  }

  function list() {
    const places = view.places();
    const before = new Set(places.slice(0, places.indexOf(work.cursor) + 1));
    const here = view.decisions().findLast((key) => before.has(key));
    showList(view.decisions().map((key) => ({ caption: view.caption(key), label: work.row(key).label, current: key === here, go: () => go(key) })));
  }

  function press(event) {
    if (event.isComposing || event.altKey || document.querySelector("dialog[open]")) return;
    const typing = event.target.matches("input, textarea, select");
    if (typing && event.key === "Escape") return event.target.closest("[tabindex]").focus();
    const key = keyOf(event);
    let command = commands.find(({ keys }) => keys.includes(key));
    if (event.ctrlKey || event.metaKey) command = key === "s" ? saving : key === "z" && !typing && (event.shiftKey ? redoing : undoing);
    else if (typing || (key === " " && event.target.matches("button"))) return;
    else if (key === " " && event.shiftKey) command = pageUp;
    else if (/^Arrow(Left|Right)/.test(key) && event.target.matches(".scroll")) return;
    if (!command || command.fits?.(work.row(work.cursor)) === false) return;
    event.preventDefault();
    // A key held down must not label rows that nobody has read.
    if (command.repeats || !event.repeat) command.run();
  }

  const saving = { keys: ["s"], name: "Save", help: "Save the file", run: save };
  const undoing = { keys: ["u"], name: "Undo", run: () => work.undo() && go(work.cursor, "Undone.") };
  const redoing = { keys: ["i"], name: "Redo", run: () => work.redo() && go(work.cursor, "Done again.") };
  const pageUp = { keys: ["PageUp"], name: "Scroll a screen up", run: () => scrollPanes(-0.85), repeats: true };
  const tools = [
    { keys: ["o"], name: "Next open", help: "Next item with no decision", run: () => goOn() },
    { keys: ["g"], name: "List", help: "Go to any item", run: list },
    { keys: ["l"], name: "Load", help: "Load a saved file", run: () => picker.click() },
    { keys: ["?", "h"], name: "Help", run: () => showHelp(sheet, view.advice, commands) },
  ];
  const pageDown = { keys: [" ", "PageDown"], name: "Scroll a screen down", run: () => scrollPanes(0.85), repeats: true };
  const commands = [...view.commands, pageDown, pageUp, undoing, redoing, saving, ...tools];
  const undoButton = commandButton(undoing);

  document.getElementById("waiting").remove();
  document.body.dataset.mode = sheet.mode;
  fill(document.getElementById("tools"), meter, tally, safety, commandButton(saving), picker);
  fill(notices, unkept, message);
  fill(desk, view.nodes).after(el("footer", said, undoButton, tools.map((tool) => commandButton(tool))));
  draw();

  const earlier = work.empty && work.elsewhere();
  if (earlier) {
    const onclick = () => {
      work.replace(earlier);
      go(open()[0] ?? work.cursor);
    };
    tell("warn", "This browser holds work on a copy of this page. If it is yours: ", el("button", { type: "button", onclick }, "Go on with it"));
  } else if (work.empty) tell("plain", view.advice, " When you stop, save the file and send it back.");

  addEventListener("keydown", press);
  addEventListener("beforeunload", (event) => work.unsaved && event.preventDefault());
  addEventListener("storage", (event) => event.key === work.key && (work.catchUp() ? draw() : showProgress()));
  // A second click would land on the next item's button, before that item was read.
  desk.addEventListener("click", (event) => event.detail > 1 && event.target.closest(".choices") && event.stopPropagation(), true);
}

unpack("sheet").then((sheet) => {
  const rows = sheet.rows.map((row) => Object.fromEntries(Object.entries(row).map(([name, at]) => [name, sheet.texts[at]])));
  startReview({ ...sheet, rows });
});
