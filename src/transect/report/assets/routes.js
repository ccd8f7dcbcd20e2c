// The URL's fragment holds the whole state, as #/view?name=value, so that any view can be linked to.

function currentRoute() {
  const [, view = "", query = ""] = /^#\/(\w+)\??(.*)/.exec(location.hash) ?? [];
  return { view, state: Object.fromEntries(new URLSearchParams(query)) };
}

function linkTo(view, state) {
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value != null && value !== ""));
  return `#/${view}${query.size ? `?${query}` : ""}`;
}

/** A link to the current view, with some of its state changed. */
function linkWith(changes) {
  const { view, state } = currentRoute();
  return linkTo(view, { ...state, ...changes });
}

/** Records a change of state in the URL, without drawing the view again. */
function saveState(changes) {
  history.replaceState(null, "", linkWith(changes));
}
