// What every review page does: it shows progress, handles the keyboard, and saves and loads the CSV file.

/**
 * Starts the page. `reviewView`, from blind.js or tasks.js, returns the part that differs between pages:
 *   nodes, render()    its elements, and a function that updates them to show the current row
 *   allKeys()          the keys of all rows, in order
 *   keysToDecide()     those that need a label
 *   caption(key)       a row's name in the list of items
 *   rowsToSave()       the rows of the CSV file
 *   problems()         what `transect` would refuse in them, as {key, text}
 *   advice, commands   for the help and the keyboard
 */
function startReview(sheet) {
  const [container, notices] = ["view", "notices"].map((id) => document.getElementById(id));
  const progressBar = el("progress", { "aria-label": "Progress" });
  const [progressCount, saveStatus, status] = [el("b.progress-count"), el("span.save-status"), el("span.status", { role: "status" })];
  const noStorageNotice = el("p.notice", { hidden: true }, "This browser is not keeping your progress: a reload would lose it. Save often, and use Load to continue.");
  const [offer, message] = [el("div"), el("div")];
  const filePicker = el("input", { type: "file", accept: ".csv,text/csv", hidden: true, onchange: load });
  let view = null;
  const state = new ReviewState(sheet, () => view && showProgress());
  view = reviewView(sheet, state, { go, goToUndecided, setStatus: (text) => fill(status, text) });

  const undecided = () => view.keysToDecide().filter((key) => !state.row(key).label);
  const progress = () => [view.keysToDecide().length - undecided().length, view.keysToDecide().length];

  function showProgress() {
    const [done, all] = progress();
    Object.assign(progressBar, { max: all, value: done });
    fill(progressCount, `${done} of ${all}`);
    fill(saveStatus, state.unsaved ? "● Not yet saved to a file" : state.empty ? "" : "✓ Saved to a file");
    noStorageNotice.hidden = state.backedUp;
    undoButton.disabled = !state.canUndo;
  }

  function render() {
    if (!state.originalRows.has(state.cursor) && !state.changes[state.cursor]) state.cursor = sheet.rows[0].item;
    view.render();
    container.querySelector(".current").focus({ preventScroll: true });
    showProgress();
  }

  /** Shows the row with this key, if there is one, and puts `text` in the status line. */
  function go(key, text = "") {
    if (!key) return;
    if (key !== state.cursor) showFullScreen(null);
    state.cursor = key;
    state.backUp();
    fill(message);
    if (!undecided().length) showNotice("good", "Every item is decided. ", state.unsaved && ["Now save the file. ", commandButton(saveCommand)]);
    fill(status, text);
    render();
  }

  /** Goes to the next row that has no decision, wrapping around at the end. */
  function goToUndecided(text = "") {
    const [keys, pending] = [view.allKeys(), new Set(undecided())];
    const at = keys.indexOf(state.cursor) + 1;
    go([...keys.slice(at), ...keys.slice(0, at)].find((key) => pending.has(key)) ?? state.cursor, text);
  }

  function showNotice(tone, ...children) {
    fill(message, el(`p.notice.${tone}`, children));
  }

  function save() {
    if (state.empty) return showNotice("warn", "There is nothing to save yet.");
    const stem = new URLSearchParams(`name=${location.pathname.split("/").at(-1)}`).get("name").replace(/\.html?$/i, "");
    const name = `${stem.replace(/[^\p{L}\p{N}_]+/gu, "-").replace(/^-|-$/g, "") || "review"}-${progress().join("-of-")}.csv`;
    const rows = view.rowsToSave();
    download(name, toCsv(sheet.columns, rows));
    state.markSaved(rows);
    const [problem] = view.problems();
    if (!problem) return showNotice("good", "Saved ", el("b", name), " to your downloads. ", sendInstructions(sheet, name));
    go(problem.key);
    showNotice("warn", "Saved ", el("b", name), `, but it is not ready to send. ${problem.text} Fix this and save again.`);
  }

  async function load() {
    const [file] = filePicker.files;
    if (!file) return;
    try {
      const { changes, rows } = readChanges(await file.arrayBuffer(), sheet, state.originalRows);
      const replace = () => {
        state.replace(changes);
        state.markSaved(rows);
        go(undecided()[0] ?? state.cursor);
        showNotice("good", "Loaded ", el("b", userText(file.name)), `: ${progress().join(" of ")} decided.`);
      };
      const missing = state.countMissingFrom(changes);
      if (missing) confirmReplacing(file.name, missing, state.unsaved, replace);
      else replace();
    } catch (error) {
      showNotice("warn", el("b", userText(file.name)), ` was not loaded: ${error.message}. Your work is unchanged.`);
    }
    filePicker.value = "";
  }

  function showAllItems() {
    const keys = view.allKeys();
    const before = new Set(keys.slice(0, keys.indexOf(state.cursor) + 1));
    const here = view.keysToDecide().findLast((key) => before.has(key));
    showList(view.keysToDecide().map((key) => ({ caption: view.caption(key), label: state.row(key).label, current: key === here, go: () => go(key) })));
  }

  /** The command for a key press, null to leave the key to the browser, or undefined if the key has no use. */
  function commandFor(event, inField) {
    const key = keyOf(event);
    if (event.ctrlKey || event.metaKey) {
      if (key === "s") return saveCommand;
      if (key === "z" && !inField) return event.shiftKey ? redoCommand : undoCommand;
      return null;
    }
    if (inField || (key === " " && event.target.matches("button"))) return null;
    if (key === " " && event.shiftKey) return pageUp;
    if (/^Arrow(Left|Right)/.test(key) && event.target.matches(".scroll")) return null;
    return commands.find(({ keys }) => keys.includes(key));
  }

  function onKeyDown(event) {
    if (event.isComposing || event.altKey || document.querySelector("dialog[open]")) return typingGuard.endWord();
    const inField = event.target.matches("input, textarea, select");
    if (inField && event.key === "Escape") return event.target.closest("[tabindex]").focus();
    if (event.key === "Escape") showFullScreen(null);
    const command = commandFor(event, inField);
    if (command === null) return typingGuard.endWord();
    if (command) event.preventDefault();
    // A key held down must not label rows that nobody has read.
    if (command?.repeats || !event.repeat) typingGuard.press(event, command);
  }

  const typingGuard = new TypingGuard(state, ({ changes, cursor }) => {
    if (changes !== state.changes) state.replace(changes);
    go(cursor, "That looked like typing, so it changed nothing. C starts a note.");
  });

  const saveCommand = { keys: ["s"], name: "Save", help: "Save the file", run: save };
  const undoCommand = { keys: ["u"], name: "Undo", run: () => state.undo() && go(state.cursor, "Undone.") };
  const redoCommand = { keys: ["i"], name: "Redo", run: () => state.redo() && go(state.cursor, "Redone.") };
  const pageUp = { keys: ["PageUp"], name: "Scroll a screen up", run: () => scrollPanes(-0.85), repeats: true };
  const tools = [
    { keys: ["o"], name: "Next open", help: "Next item with no decision", run: () => goToUndecided() },
    { keys: ["g"], name: "List", help: "Go to any item", run: showAllItems },
    { keys: ["l"], name: "Load", help: "Load a saved file", run: () => filePicker.click() },
    { keys: ["?", "h"], name: "Help", run: () => showHelp(sheet, view.advice, commands) },
  ];
  const pageDown = { keys: [" ", "PageDown"], name: "Scroll a screen down", run: () => scrollPanes(0.85), repeats: true };
  const commands = [...view.commands, pageDown, pageUp, undoCommand, redoCommand, saveCommand, ...tools];
  const undoButton = commandButton(undoCommand);

  document.getElementById("needs-scripts").remove();
  document.body.dataset.mode = sheet.mode;
  fill(document.getElementById("tools"), progressBar, progressCount, saveStatus, commandButton(saveCommand), filePicker);
  fill(notices, noStorageNotice, offer, message);
  fill(container, view.nodes).after(el("footer", status, undoButton, tools.map((tool) => commandButton(tool))));
  render();

  const workInCopy = state.workInCopy();
  if (workInCopy) {
    const answer = (name, backup) => {
      const onclick = () => {
        state.answerOffer(backup);
        fill(offer);
        go((backup && undecided()[0]) || state.cursor);
      };
      return [" ", el("button", { type: "button", onclick }, name)];
    };
    fill(offer, el("p.notice.warn", "This browser holds work on a copy of this page. If it is yours:", answer("Continue with it", workInCopy), answer("Not mine", null)));
  } else if (state.empty) showNotice("plain", view.advice, " When you stop, save the file and send it back.");

  addEventListener("keydown", onKeyDown);
  addEventListener("beforeunload", (event) => state.unsaved && event.preventDefault());
  addEventListener("storage", (event) => event.key === state.storageKey && (state.syncWithOtherTab() ? render() : showProgress()));
  // A second click would land on the next item's button, before that item was read.
  container.addEventListener("click", (event) => event.detail > 1 && event.target.closest(".choices") && event.stopPropagation(), true);
}

loadData("sheet").then((sheet) => {
  const rows = sheet.rows.map((row) => Object.fromEntries(Object.entries(row).map(([name, at]) => [name, sheet.texts[at]])));
  startReview({ ...sheet, rows });
});
