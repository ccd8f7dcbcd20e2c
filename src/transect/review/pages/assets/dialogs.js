// What opens over the page: the help, the list of all items, and a question before work is replaced.

function openDialog(title, ...children) {
  const closer = commandButton({ keys: ["Esc"], name: "Close", run: () => dialog.close() });
  const dialog = el("dialog", { "aria-label": title, onclose: () => dialog.remove() }, el("div.heading", el("h2", title), closer), children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

function readerLine(sheet, file = "FILE") {
  return ["Send the file to whoever gave you this page. They read it with ", el("code", sheet.reader.replace("FILE", file))];
}

function showHelp(sheet, advice, commands) {
  const lines = commands.map(({ keys, name, help }) => el("div", el("dt", keys.map(keyCap)), el("dd", help ?? name)));
  openDialog(
    "How this works",
    el("p", advice),
    el("p", "Nothing leaves this computer. Your work reaches others only through the file that Save writes. ", readerLine(sheet)),
    el("dl.keys", lines),
  );
}

/** `items` are {caption, label, current, go}. The arrow keys move among them. */
function showList(items) {
  const buttons = items.map(({ caption, label, current, go }) => {
    const onclick = () => {
      dialog.close();
      go();
    };
    const attributes = { type: "button", onclick, autofocus: current, title: caption };
    return el(label ? "button.decided" : "button", attributes, el("span", foreign(caption)), " ", el("small", label || "open"));
  });
  const onkeydown = (event) => {
    const across = buttons.filter((button) => button.offsetTop === buttons[0].offsetTop).length;
    const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    if (!by) return;
    event.preventDefault();
    buttons[buttons.indexOf(event.target) + by]?.focus();
  };
  const dialog = openDialog("All items", el("div.list", { onkeydown }, buttons));
}

function confirmReplacing(name, replace) {
  const onclick = () => {
    dialog.close();
    replace();
  };
  const dialog = openDialog(
    "Replace your unsaved work?",
    el("p", "This page holds work that is in no file. Loading ", foreign(name), " puts that file’s work in its place."),
    el("button", { type: "button", onclick }, "Replace it"),
  );
}
