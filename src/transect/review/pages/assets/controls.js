// Controls that every kind of review page uses.
//
// A command is {keys, name, run}, and gives a button, a keyboard shortcut and a line of the help. It may also have
// `help` (longer than `name`), `appliesTo(row)`, `repeats` (it runs again while its key is held), `decides` (it changes a
// label or starts an edit) and `label` (the one that it sets).

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space", PageUp: "PgUp", PageDown: "PgDn" };

function keyCap(key) {
  return el("kbd", KEY_NAMES[key] ?? (key.length > 1 ? key : key.toUpperCase()));
}

/** The key as commands name it. A Korean or Russian layout gives no Latin letter, so the physical key is used. */
function keyOf({ key, code }) {
  const named = /^Key/.test(code) && !/^[ -~]$/.test(key) ? code.slice(3) : key;
  return named.length > 1 ? named : named.toLowerCase();
}

/** A command's button. A chosen one has a tick as well as a colour. */
function commandButton({ keys, name, run }, chosen) {
  const attributes = { type: "button", onclick: run, "aria-label": name, "aria-pressed": chosen == null ? null : String(chosen) };
  return el("button.command", attributes, el("span", chosen && "✓ ", name), keys[0] && keyCap(keys[0]));
}

/** A box for a row's note. Enter leaves it, unless an input method is composing a Korean or Chinese word. */
function noteBox(state, key) {
  const undoGroup = Symbol();
  const box = el("textarea.note-box", {
    rows: 1,
    "aria-label": "Note",
    placeholder: "Add a note (C)",
    oninput: () => state.set(key, { note: box.value }, undoGroup),
    onkeydown: (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      event.stopPropagation();
      box.closest("[tabindex]").focus();
    },
  });
  box.value = state.row(key).note;
  return box;
}

/** Scrolls the pane that has the focus, or else all panes of the reading area. */
function scrollPanes(screens) {
  const focused = document.activeElement.closest(".pane, .question-text, .row-text");
  const panes = focused?.scrollHeight > focused?.clientHeight ? [focused] : document.querySelectorAll(".reading, .reading .pane");
  for (const pane of panes) pane.scrollTop += screens * pane.clientHeight;
}

/** A titled card that scrolls. */
function pane(title, ...children) {
  return el("section.card.pane", { tabindex: 0, "aria-label": title }, paneHeading(title), children);
}

/** A pane's title, with the button that lets the pane fill the screen. */
function paneHeading(...title) {
  const onclick = (event) => showFullScreen(event.target.closest(".card:not(.full-screen)"));
  return el("div.pane-heading", el("h2.eyebrow", title), el("button.enlarge", { type: "button", onclick }, el("span", "Full screen"), el("span", "Back")));
}

/** Lets one card fill the screen, or with null none. */
function showFullScreen(card) {
  document.querySelector(".full-screen")?.classList.remove("full-screen");
  card?.classList.add("full-screen");
  card?.focus({ preventScroll: true });
}

/** A text as it was written, with its line breaks. */
function plainText(text, hint) {
  return text.trim() ? el("p.verbatim", { dir: "auto", lang: languageOf(text, hint) }, text) : el("p.muted", "(empty)");
}
