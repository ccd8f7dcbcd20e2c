// Shows the view that the address names. The overview is already in the file; the others are drawn on demand.

const VIEWS = new Map([["tasks", tasksView], ["compare", compareView], ["task", taskView]]);
const TITLE = document.title;
let lastList = null; // the address of the list that the reader came from
let listed = []; // and its tasks, in order
let place = null;

async function show() {
  const hash = location.hash;
  const { view, state } = route();
  const [overview, explorer] = ["overview", "explorer"].map((id) => document.getElementById(id));
  const drawn = VIEWS.has(view);
  const focused = document.activeElement?.id;
  if (drawn) {
    let content;
    try {
      const index = await unpack("index");
      if (location.hash !== hash) return;
      const fits = (board) => (view === "task" ? board.tasks.some((task) => task.id === state.id) : view !== "compare" || board.pairs.length > 0);
      const board = index.boards.find(({ id }) => id === state.board) ?? index.boards.find(fits) ?? index.boards[0];
      content = await VIEWS.get(view)(index, board, state);
      if (view === "task" && location.hash !== hash) return;
    } catch (error) {
      content = el("p.notice", `This view could not be drawn (${error}). It needs an undamaged file and a browser from 2025 or later.`);
      reportError(error);
    }
    fill(explorer, content);
  }
  document.title = drawn ? `${explorer.querySelector("h1")?.textContent ?? "Error"} · ${TITLE}` : TITLE;
  overview.hidden = drawn;
  explorer.hidden = !drawn;
  const current = !drawn ? "overview" : view === "task" ? "tasks" : view;
  for (const link of document.querySelectorAll(".top nav a")) link.ariaCurrent = link.dataset.view === current ? "page" : null;
  // A change of menu keeps the reader's place. A change of page starts at its top.
  const [before, now] = [place, `${view} ${state.id}`];
  place = now;
  if (!drawn && hash.length > 1 && !view) document.getElementById(hash.slice(1))?.scrollIntoView();
  else if (before !== null && before !== now) scrollTo(0, 0);
  const target = explorer.querySelector(`[id="${CSS.escape(focused ?? "")}"]`) ?? (before !== now && explorer.querySelector("h1"));
  if (drawn && target) target.focus({ preventScroll: true });
}

addEventListener("hashchange", show);
show();
