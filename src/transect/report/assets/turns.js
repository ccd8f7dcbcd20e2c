// An answer's turns: choosing one, the feedback that it replies to, and the link that puts it beside the one before.

/** A first answer and its revisions. */
function turnsOf(answer) {
  return answer ? [answer, ...(answer.revisions ?? [])] : [];
}

function turnNumber(answer) {
  return answer.turn ?? 1;
}

/** A menu of a side's turns, if it has several. */
function turnMenu(board, { prefix, answer, turns }) {
  const column = metricIndex(board, board.metric);
  const options = turns.map((one) => [String(turnNumber(one)), `${turnNumber(one)} (${percent(one.values[column])})`]);
  return turns.length > 1 && menu("Turn", `${prefix}turn`, options, String(turnNumber(answer)));
}

/** Links that each put two neighbouring turns of a side's answer side by side. */
function turnLinks({ system, answer, turns }) {
  const links = turns.slice(1).map((later, i) => {
    const [turn, vsturn] = [turns[i], later].map(turnNumber);
    const href = linkWith({ system, vs: system, repeat: answer.repeat, vsrepeat: answer.repeat, turn, vsturn });
    return el("a", { href, id: `turns-${vsturn}` }, `Turn ${turn} beside turn ${vsturn}`);
  });
  return links.length > 0 && el("p.turn-links", links);
}

/** What the user said before this side's turn. */
function feedbackNote(reply) {
  if (!reply?.feedback) return null;
  const text = el("div.question", { lang: languageOf(reply.feedback), dir: "auto" }, reply.feedback);
  return el("div.feedback", el("b", "The user's feedback"), text);
}
