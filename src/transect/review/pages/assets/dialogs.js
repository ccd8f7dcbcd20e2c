// The dialogs: the help, the list of all items, and the confirmation before work is replaced.

function openDialog(title, ...children) {
  const closeButton = commandButton({ keys: ["Esc"], name: "Close", run: () => dialog.close() });
  const dialog = el("dialog", { "aria-label": title, onclose: () => dialog.remove() }, el("div.heading", el("h2", title), closeButton), children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Tells the reviewer what to do with the saved file. */
function sendInstructions(sheet, file = "FILE") {
  return ["Send the file to whoever gave you this page. They read it with ", el("code", sheet.command.replace("FILE", file))];
}

function showHelp(sheet, advice, commands) {
  const lines = commands.map(({ keys, name, help }) => el("div", el("dt", keys.map(keyCap)), el("dd", help ?? name)));
  openDialog(
    "How this works",
    el("p", advice),
    el("p", "Nothing leaves this computer. Your work reaches others only through the file that Save writes. ", sendInstructions(sheet)),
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
    return el(label ? "button.decided" : "button", attributes, el("span", userText(caption)), " ", el("small", (label === "unsure" ? "can’t tell" : label) || "open"));
  });
  const onkeydown = (event) => {
    const columns = buttons.filter((button) => button.offsetTop === buttons[0].offsetTop).length;
    const offset = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!offset) return;
    event.preventDefault();
    buttons[buttons.indexOf(event.target) + offset]?.focus();
  };
  const dialog = openDialog("All items", el("div.list", { onkeydown }, buttons));
}

function confirmReplacing(name, missing, unsaved, replace) {
  const onclick = () => {
    dialog.close();
    replace();
  };
  const dialog = openDialog(
    unsaved ? "Replace your unsaved work?" : "Replace your work?",
    el("p", `This page has work on ${count(missing, "item")} that `, userText(name), " lacks or contradicts. The file may be an older one."),
    el("button", { type: "button", onclick }, "Replace it"),
  );
}
