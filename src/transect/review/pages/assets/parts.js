// Controls that every kind of review uses. A command is {keys, name, run}: a button, a shortcut and a line of the help.

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space", PageUp: "PgUp", PageDown: "PgDn" };

function keyCap(key) {
  return el("kbd", KEY_NAMES[key] ?? (key.length > 1 ? key : key.toUpperCase()));
}

/** The key as commands name it. With a Korean or Russian layout on it gives no Latin letter, so its place decides. */
function keyOf({ key, code }) {
  const named = /^Key/.test(code) && !/^[ -~]$/.test(key) ? code.slice(3) : key;
  return named.length > 1 ? named : named.toLowerCase();
}

/** A command's button. A chosen one has a tick as well as a colour. */
function commandButton({ keys, name, run }, chosen) {
  const attributes = { type: "button", onclick: run, "aria-label": name, "aria-pressed": chosen == null ? null : String(chosen) };
  return el("button.command", attributes, el("span", chosen && "✓ ", name), keys[0] && keyCap(keys[0]));
}

/** A box for a row's note. Enter leaves it, unless it only ends the composing of a Korean or Chinese word. */
function noteBox(work, key) {
  const typing = Symbol();
  const box = el("textarea.noting", {
    rows: 1,
    "aria-label": "Note",
    placeholder: "Add a note (C)",
    oninput: () => work.set(key, { note: box.value }, typing),
    onkeydown: (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      event.stopPropagation();
      box.closest("[tabindex]").focus();
    },
  });
  box.value = work.row(key).note;
  return box;
}

/** Scrolls the pane that has the focus, or else all that are being read. */
function scrollPanes(screens) {
  const focused = document.activeElement.closest(".pane, .asked, .wording");
  const panes = focused?.scrollHeight > focused?.clientHeight ? [focused] : document.querySelectorAll(".reading, .reading .pane");
  for (const pane of panes) pane.scrollTop += screens * pane.clientHeight;
}

function pane(title, ...children) {
  return el("section.card.pane", { tabindex: 0, "aria-label": title }, el("h2.eyebrow", title), children);
}

/** A text as it was written, with its line breaks. */
function verbatim(text, hint) {
  return text.trim() ? el("p.verbatim", { dir: "auto", lang: languageOf(text, hint) }, text) : el("p.quiet", "(empty)");
}
