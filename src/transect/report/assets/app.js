// The explorer's entry point: shows the view that the URL names. The overview is already in the file; the other views
// are drawn on demand from the index that explorer_data.py embeds:
//
//   index   {boards, rules: {name: explanation}, detailed, omitted: [sentence]}
//   board   {id, title, kind, metric, metrics: [[name, title]], headlineMetrics, facets: [[name, title, values]],
//            systems: [name], tasks, pairs: [{systems, badge, tone, texts: for each system, it minus the other}]}
//   task    {id, facets: [value], prompt, language, gold, attachments, answers: for each system, an answer for each repeat}
//   answer  {repeat, values: one for each of board.metrics, outcomes, hasReply, steps, grade, reply, trace,
//            revisions: an answer for each later turn, which also has its `turn`}
//
// `gold`, `grade`, `reply` and `trace` are references for loadRecord(), or null if the record was left out.

const VIEWS = new Map([["tasks", taskListView], ["compare", compareView], ["criteria", missedCriteriaView], ["marks", marksView], ["task", taskView]]);
const REPORT_TITLE = document.title;
let shownPage = null; // the view and task on screen, to tell a change of page from a change of menu
const scrollPositions = new Map(); // by URL fragment

const pageOf = ({ view, state }) => `${view} ${state.id}`;

async function showView() {
  const hash = location.hash;
  const { view, state } = currentRoute();
  const [overview, explorer] = ["overview", "explorer"].map((id) => document.getElementById(id));
  const inExplorer = VIEWS.has(view);
  const focusedId = document.activeElement?.id;
  if (inExplorer) {
    try {
      const index = await loadData("index");
      if (location.hash !== hash) return; // the reader has moved on
      const content = await VIEWS.get(view)(index, chooseBoard(index, view, state), state);
      if (["task", "criteria"].includes(view) && location.hash !== hash) return; // only these wait for more data
      fill(explorer, content);
    } catch (error) {
      fill(explorer, el("p.notice", `This view could not be drawn (${error}). It needs an undamaged file and a browser from 2025 or later.`));
      reportError(error);
    }
  }
  document.title = inExplorer ? `${explorer.querySelector("h1")?.textContent ?? "Error"} · ${REPORT_TITLE}` : REPORT_TITLE;
  overview.hidden = inExplorer;
  explorer.hidden = !inExplorer;
  markNavigation(inExplorer ? view : "overview");

  // A change of menu keeps the scroll position and the focus. A task starts at its top, and a list where it was left.
  const previousPage = shownPage;
  shownPage = pageOf({ view, state });
  const isNewPage = previousPage !== shownPage;
  const leftAt = isNewPage && view !== "task" ? scrollPositions.get(location.hash) : undefined;
  if (leftAt !== undefined) scrollTo(0, leftAt);
  else if (!view && hash.length > 1) document.getElementById(hash.slice(1))?.scrollIntoView();
  else if (isNewPage && previousPage !== null) scrollTo(0, 0);
  if (inExplorer) {
    const sameControl = explorer.querySelector(`[id="${CSS.escape(focusedId ?? "")}"]`);
    (sameControl ?? (isNewPage ? explorer.querySelector("h1") : null))?.focus({ preventScroll: true });
  }
}

/** The board that the URL names, or else the first that has something for this view. */
function chooseBoard(index, view, state) {
  const suitsView = (board) => {
    if (view === "task") return board.tasks.some((task) => task.id === state.id);
    if (view === "criteria") return board.kind === "deep";
    return view !== "compare" || board.pairs.length > 0;
  };
  return index.boards.find(({ id }) => id === state.board) ?? index.boards.find(suitsView) ?? index.boards[0];
}

function markNavigation(view) {
  const current = view === "task" ? "tasks" : view;
  for (const link of document.querySelectorAll(".top nav a")) link.ariaCurrent = link.dataset.view === current ? "page" : null;
}

function rememberScrollPosition() {
  if (pageOf(currentRoute()) === shownPage) scrollPositions.set(location.hash, scrollY);
}

addEventListener("scroll", rememberScrollPosition, { passive: true });
addEventListener("click", rememberScrollPosition, { capture: true });
// The browser would restore a position before the view is drawn. It still restores the overview's after a reload.
addEventListener("hashchange", () => (history.scrollRestoration = currentRoute().view ? "manual" : "auto"));
addEventListener("hashchange", showView);
showView();
