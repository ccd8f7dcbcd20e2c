// Markdown to nodes. HTML in the text stays text, images are never loaded, and only web links are live.
// Every pattern is bounded, so that no reply can freeze the page.

const FENCE = /^\s{0,8}(`{3,}|~{3,})/;
const HEADING = /^ {0,3}(#{1,6})\s+(.*)/;
const HORIZONTAL_RULE = /^ {0,3}([-*_])(?: ?\1){2,200} *$/;
const ITEM = /^( {0,40})([-*+•]|\d{1,9}[.)]) +(.*)/;
const QUOTE = /^ {0,3}> ?/;
const MAX_NESTING = 8;
const INLINE = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /`(?<code>[^`\n]{1,500})`/,
    /(?<image>!?)\[(?<label>(?:[^[\]\n]|\[[^[\]\n]{0,40}\]){0,300})\]\((?<target>(?:[^()\s]|\([^()\s]{0,200}\)){1,1000})(?: "[^"\n]{0,200}")?\)/,
    /(?<url>https?:\/\/[^\s<>[\]()"'`*|　-〿＀-￯]{0,1000}[^\s<>[\]()"'`*|　-〿＀-￯.,;:!?])/,
    /\*\*(?<strong>\S.{0,600}?\*?)\*\*/,
    /\*(?<em>[^\s*](?:[^*\n]{0,400}[^\s*])?)\*/,
    /(?<!\w)_(?<under>[^\s_][^_\n]{0,400})_(?!\w)/,
    /~~(?<struck>[^~\n]{1,400})~~/,
    /(?<newline>\n|<br ?\/?>)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);

/** Markdown as an element, in its language's font. `hint` is as for languageOf(). */
function markdown(text, hint) {
  const lines = text.replaceAll("\t", "    ").split(/\r\n?|\n/);
  return el("div.prose", { lang: languageOf(text, hint), dir: "auto" }, renderBlocks(lines, 0));
}

function renderBlocks(lines, depth) {
  if (depth > MAX_NESTING) return el("p", lines.join("\n"));
  const nodes = [];
  let position = 0;
  const takeWhile = (wanted) => {
    const start = position;
    while (position < lines.length && wanted(lines[position])) position++;
    return lines.slice(start, position);
  };
  const atTable = () => startsTable(lines, position);
  while (position < lines.length) {
    const line = lines[position];
    let match;
    if (!line.trim()) position++;
    else if ((match = FENCE.exec(line))) {
      position++;
      nodes.push(fencedBlocks(takeWhile((next) => !next.trimStart().startsWith(match[1]))));
      position++;
    } else if ((match = HEADING.exec(line))) {
      // The page's own headings take the first levels.
      nodes.push(el(`h${Math.min(6, match[1].length + 2)}`, renderInline(match[2])));
      position++;
    } else if (HORIZONTAL_RULE.test(line)) {
      nodes.push(el("hr"));
      position++;
    } else if (atTable()) {
      position += 2;
      nodes.push(pipeTable(line, takeWhile((next) => next.includes("|"))));
    } else if (QUOTE.test(line)) {
      const inner = takeWhile((next) => QUOTE.test(next)).map((next) => next.replace(QUOTE, ""));
      nodes.push(el("blockquote", renderBlocks(inner, depth + 1)));
    } else if ((match = ITEM.exec(line))) {
      const [indent, numbered] = [match[1].length, /\d/.test(match[2])];
      const items = [];
      while ((match = ITEM.exec(lines[position] ?? "")) && /\d/.test(match[2]) === numbered) {
        position++;
        const rest = takeWhile((next) => !next.trim() || next.search(/\S/) > indent + 1);
        const margin = new RegExp(`^ {0,${indent + match[2].length + 1}}`);
        const inner = [match[3], ...rest.map((next) => next.replace(margin, ""))];
        items.push(el("li", { value: numbered && parseInt(match[2], 10) }, renderBlocks(inner, depth + 1)));
      }
      nodes.push(el(numbered ? "ol" : "ul", items));
    } else {
      position++;
      const ends = (next) => !next.trim() || atTable() || [FENCE, HEADING, HORIZONTAL_RULE, QUOTE, ITEM].some((p) => p.test(next));
      nodes.push(el("p", renderInline([line, ...takeWhile((next) => !ends(next))].join("\n"))));
    }
  }
  return nodes;
}

function startsTable(lines, at) {
  return lines[at].includes("|") && /^(?=.*\|)(?=.*-)[\s|:-]+$/.test((lines[at + 1] ?? "").slice(0, 2000));
}

/** The inside of a code fence. Systems often put their table in one, so a table is shown as a table. */
function fencedBlocks(lines) {
  const nodes = [];
  let shown = 0;
  const showTextUpTo = (end) => lines.slice(shown, end).some((line) => line.trim()) && nodes.push(el("pre", lines.slice(shown, end).join("\n")));
  for (let at = 0; at < lines.length; at++) {
    if (at < shown || !startsTable(lines, at) || !lines[at + 1].includes("--")) continue;
    showTextUpTo(at);
    for (shown = at + 2; lines[shown]?.includes("|"); ) shown++;
    nodes.push(pipeTable(lines[at], lines.slice(at + 2, shown)));
  }
  showTextUpTo(lines.length);
  return nodes;
}

function pipeTable(header, rows) {
  const cells = (line, tag) => {
    const parts = line.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/);
    return el("tr", parts.map((part) => el(tag, renderInline(part.trim()))));
  };
  const body = el("tbody", rows.map((row) => cells(row, "td")));
  return el("div.scroll", el("table", el("thead", cells(header, "th")), body));
}

function renderInline(text, depth = 0) {
  if (depth > MAX_NESTING) return text;
  const nodes = [];
  let position = 0;
  for (const match of text.matchAll(INLINE)) {
    const part = match.groups;
    nodes.push(text.slice(position, match.index));
    position = match.index + match[0].length;
    if (part.escaped) nodes.push(part.escaped);
    else if (part.code) nodes.push(el("code", part.code));
    else if (part.image) nodes.push(el("span.muted", `[image not loaded${part.label && `: ${part.label}`}]`));
    else if (part.target) nodes.push(webLink(part.target, part.label.replaceAll("*", "") || part.target));
    else if (part.url) nodes.push(webLink(part.url));
    else if (part.strong) nodes.push(el("strong", renderInline(part.strong, depth + 1)));
    else if (part.struck) nodes.push(el("del", renderInline(part.struck, depth + 1)));
    else if (part.newline) nodes.push(el("br"));
    else nodes.push(el("em", renderInline(part.em ?? part.under, depth + 1)));
  }
  return [...nodes, text.slice(position)];
}

/**
 * Marks a quote in rendered text and returns the marks, or none when it is not there.
 * Only letters and digits are compared, since a quote comes from the Markdown and the page shows its rendering.
 */
function markQuote(root, quote) {
  const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, "");
  const lowerCase = (text) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  const marks = [];
  for (const piece of quote.split(/\.{3}|…/)) {
    const wanted = lowerCase(letters(markdown(piece).textContent));
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) nodes.push([walker.currentNode, letters(walker.currentNode.data)]);
    const start = wanted.length < 2 ? -1 : lowerCase(nodes.map(([, text]) => text).join("")).indexOf(wanted);
    if (start < 0) continue;
    let passed = 0;
    for (const [node, text] of nodes) {
      const [from, to] = [start - passed, start + wanted.length - passed];
      passed += text.length;
      if (to <= 0 || from >= text.length) continue;
      const offsets = [...node.data.matchAll(/[\p{L}\p{N}]/gu)].flatMap((m) => m[0].split("").map((_, i) => m.index + i));
      const range = new Range();
      range.setStart(node, from < 0 ? 0 : offsets[from]);
      range.setEnd(node, to > text.length ? node.length : offsets[to - 1] + 1);
      marks.push(el("mark"));
      range.surroundContents(marks.at(-1));
    }
  }
  return marks;
}
