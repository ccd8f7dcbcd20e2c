// The address holds the whole state, as #/view?name=value, so that every view can be shared.

function route() {
  const [, view = "", query = ""] = /^#\/(\w+)\??(.*)/.exec(location.hash) ?? [];
  return { view, state: Object.fromEntries(new URLSearchParams(query)) };
}

function address(view, state) {
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value != null && value !== ""));
  return `#/${view}${query.size ? `?${query}` : ""}`;
}

/** The present address with some of its state changed. */
function changed(changes) {
  const { view, state } = route();
  return address(view, { ...state, ...changes });
}

/** Notes a change in the address without drawing the view again. */
function remember(changes) {
  history.replaceState(null, "", changed(changes));
}

/** A labelled menu of [value, label] options. By default a choice goes into the address under `name`. */
function menu(label, name, options, chosen, choose = (value) => (location.hash = changed({ [name]: value }))) {
  const items = options.map(([value, text]) => el("option", { value, selected: value === chosen }, text));
  const select = el("select", { id: `menu-${name}`, onchange: () => choose(select.value) }, items);
  return el("div.field", el("label", { for: select.id }, label), select);
}

/** Buttons of which one is pressed, for [value, label, count] options. They double as a legend. */
function chips(label, options, chosen, choose) {
  const buttons = options.map(([value, text, n]) => {
    const onclick = () => {
      for (const other of buttons) other.setAttribute("aria-pressed", String(other === button));
      choose(value);
    };
    const attributes = { type: "button", "aria-pressed": String(value === chosen), onclick };
    const button = el("button.chip", attributes, text, " ", el("span.n", n.toLocaleString("en")));
    return button;
  });
  return el("div.chips", { role: "group", "aria-label": label }, buttons);
}

/** Draws items into a node a page at a time, and returns the button that draws more. */
function paged(node, items, draw, size = 100) {
  let shown = 0;
  const more = () => {
    node.append(...items.slice(shown, (shown += size)).map(draw));
    button.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    button.hidden = shown >= items.length;
  };
  const button = el("button.more", { type: "button", onclick: more });
  more();
  return button;
}

function facts(pairs) {
  return el("dl.facts", pairs.map((pair) => pair && el("div", el("dt", pair[0]), el("dd", pair[1]))));
}

function sources(list) {
  return list.map((source) =>
    el("div.source", webLink(source.url), source.quote && [" ", el("q", foreign(source.quote))], source.derived && " (derived)"),
  );
}
