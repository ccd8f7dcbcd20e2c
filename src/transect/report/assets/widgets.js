// Controls and small pieces that several views use.

/** A labelled menu of [value, label] options. By default a choice goes into the URL under `name`. */
function menu(label, name, options, chosen, choose = (value) => (location.hash = linkWith({ [name]: value }))) {
  const items = options.map(([value, text]) => el("option", { value, selected: value === chosen }, text));
  const select = el("select", { id: `menu-${name}`, onchange: () => choose(select.value) }, items);
  return el("div.field", el("label", { for: select.id }, label), select);
}

/** Buttons of which one is pressed, for [value, label, count] options. They double as a legend. */
function filterButtons(label, options, chosen, choose) {
  const buttons = options.map(([value, text, n]) => {
    const onclick = () => {
      for (const other of buttons) other.setAttribute("aria-pressed", String(other === button));
      choose(value);
    };
    const attributes = { type: "button", "aria-pressed": String(value === chosen), onclick };
    const button = el("button.chip", attributes, text, " ", el("span.count", n.toLocaleString("en")));
    return button;
  });
  return el("div.chips", { role: "group", "aria-label": label }, buttons);
}

/** The filter to start with, and the options worth a button: "all", and those of [value, label] that count above 0. */
function usableFilters(allOption, filters, countOf, wanted) {
  const options = [allOption, ...filters.map(([value, label]) => [value, label, countOf(value)]).filter(([, , n]) => n)];
  return { options, chosen: options.some(([value]) => value === wanted) ? wanted : "" };
}

const itemsShown = new Map(); // by URL fragment, so that a list comes back as long as it was left

/** Draws items into a node a page at a time, and returns the button that draws more. */
function paginate(node, items, draw, size = 100) {
  let shown = 0;
  const showMore = (more) => {
    node.append(...items.slice(shown, (shown += more)).map(draw));
    button.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    button.hidden = shown >= items.length;
  };
  const onclick = () => {
    showMore(size);
    itemsShown.set(location.hash, shown);
  };
  const button = el("button.more", { type: "button", onclick });
  showMore(itemsShown.get(location.hash) ?? size);
  return button;
}

/** A search box. What is typed goes to `update`, as the state `q`. */
function searchField(label, value, update) {
  const input = el("input", { type: "search", id: "search", value, oninput: () => update({ q: input.value }) });
  return el("div.field.grow", el("label", { for: input.id }, label), input);
}

const searchable = (text) => text.normalize("NFKC").toLowerCase();

/** A test of whether a `searchable` text has every word of the query. */
function hasWords(query = "") {
  const words = searchable(query).split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

const asOptions = (values) => values.map((value) => [value, value]);

/** The menu of boards, if there are several. */
function boardMenu(boards, board) {
  const choose = (id) => (location.hash = linkTo(currentRoute().view, { board: id }));
  return boards.length > 1 && menu("Group", "board", boards.map(({ id, title }) => [id, title]), board.id, choose);
}

/** A description list of [term, description] pairs. A falsy pair is skipped. */
function facts(pairs) {
  return el("dl.facts", pairs.map((pair) => pair && el("div", el("dt", pair[0]), el("dd", pair[1]))));
}

/** The sources of a gold cell or a criterion. */
function sourceLinks(list) {
  return list.map((source) =>
    el("div.source", webLink(source.url), source.quote && [" ", el("q", userText(source.quote))], source.derived && " (derived)"),
  );
}
