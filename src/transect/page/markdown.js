// Markdown to nodes. HTML in the text stays text, images are never loaded, and only web links are live.
// Every pattern is bounded, so that no reply can stall the page.

const FENCE = /^\s{0,8}(`{3,}|~{3,})/;
const HEADING = /^ {0,3}(#{1,6})\s+(.*)/;
const RULE = /^ {0,3}([-*_])(?: ?\1){2,200} *$/;
const ITEM = /^( {0,40})([-*+•]|\d{1,9}[.)]) +(.*)/;
const QUOTE = /^ {0,3}> ?/;
const DEEPEST = 8;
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

/** A rendered text, in its own language's font. */
function markdown(text, hint) {
  const lines = text.replaceAll("\t", "    ").split(/\r\n?|\n/);
  return el("div.prose", { lang: languageOf(text, hint), dir: "auto" }, blocks(lines, 0));
}

function blocks(lines, depth) {
  if (depth > DEEPEST) return el("p", lines.join("\n"));
  const nodes = [];
  let at = 0;
  const take = (wanted) => {
    const start = at;
    while (at < lines.length && wanted(lines[at])) at++;
    return lines.slice(start, at);
  };
  const atTable = () => lines[at].includes("|") && /^(?=.*\|)(?=.*-)[\s|:-]+$/.test((lines[at + 1] ?? "").slice(0, 2000));
  while (at < lines.length) {
    const line = lines[at];
    let found;
    if (!line.trim()) at++;
    else if ((found = FENCE.exec(line))) {
      at++;
      nodes.push(el("pre", take((next) => !next.trimStart().startsWith(found[1])).join("\n")));
      at++;
    } else if ((found = HEADING.exec(line))) {
      // The page's own headings take the first levels.
      nodes.push(el(`h${Math.min(6, found[1].length + 2)}`, inline(found[2])));
      at++;
    } else if (RULE.test(line)) {
      nodes.push(el("hr"));
      at++;
    } else if (atTable()) {
      at += 2;
      nodes.push(pipeTable(line, take((next) => next.includes("|"))));
    } else if (QUOTE.test(line)) {
      const inner = take((next) => QUOTE.test(next)).map((next) => next.replace(QUOTE, ""));
      nodes.push(el("blockquote", blocks(inner, depth + 1)));
    } else if ((found = ITEM.exec(line))) {
      const [indent, numbered] = [found[1].length, /\d/.test(found[2])];
      const items = [];
      while ((found = ITEM.exec(lines[at] ?? "")) && /\d/.test(found[2]) === numbered) {
        at++;
        const rest = take((next) => !next.trim() || next.search(/\S/) > indent + 1);
        const margin = new RegExp(`^ {0,${indent + found[2].length + 1}}`);
        const inner = [found[3], ...rest.map((next) => next.replace(margin, ""))];
        items.push(el("li", { value: numbered && parseInt(found[2], 10) }, blocks(inner, depth + 1)));
      }
      nodes.push(el(numbered ? "ol" : "ul", items));
    } else {
      at++;
      const ends = (next) => !next.trim() || atTable() || [FENCE, HEADING, RULE, QUOTE, ITEM].some((p) => p.test(next));
      nodes.push(el("p", inline([line, ...take((next) => !ends(next))].join("\n"))));
    }
  }
  return nodes;
}

function pipeTable(header, rows) {
  const cells = (line, tag) => {
    const parts = line.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/);
    return el("tr", parts.map((part) => el(tag, inline(part.trim()))));
  };
  const body = el("tbody", rows.map((row) => cells(row, "td")));
  return el("div.scroll", el("table", el("thead", cells(header, "th")), body));
}

function inline(text, depth = 0) {
  if (depth > DEEPEST) return text;
  const nodes = [];
  let at = 0;
  for (const found of text.matchAll(INLINE)) {
    const part = found.groups;
    nodes.push(text.slice(at, found.index));
    at = found.index + found[0].length;
    if (part.escaped) nodes.push(part.escaped);
    else if (part.code) nodes.push(el("code", part.code));
    else if (part.image) nodes.push(el("span.quiet", `[image not loaded${part.label && `: ${part.label}`}]`));
    else if (part.target) nodes.push(webLink(part.target, part.label.replaceAll("*", "") || part.target));
    else if (part.url) nodes.push(webLink(part.url));
    else if (part.strong) nodes.push(el("strong", inline(part.strong, depth + 1)));
    else if (part.struck) nodes.push(el("del", inline(part.struck, depth + 1)));
    else if (part.newline) nodes.push(el("br"));
    else nodes.push(el("em", inline(part.em ?? part.under, depth + 1)));
  }
  return [...nodes, text.slice(at)];
}

/**
 * Marks a quote in rendered text and returns the marks, or none when it is not there.
 * Only letters and digits are compared, since a quote comes from the Markdown and the page shows its rendering.
 */
function markQuote(root, quote) {
  const letters = (text) => text.replace(/[^\p{L}\p{N}]/gu, "");
  const fold = (text) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  const marks = [];
  for (const piece of quote.split(/\.{3}|…/)) {
    const wanted = fold(letters(markdown(piece).textContent));
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) nodes.push([walker.currentNode, letters(walker.currentNode.data)]);
    const start = wanted.length < 2 ? -1 : fold(nodes.map(([, text]) => text).join("")).indexOf(wanted);
    if (start < 0) continue;
    let passed = 0;
    for (const [node, text] of nodes) {
      const [from, to] = [start - passed, start + wanted.length - passed];
      passed += text.length;
      if (to <= 0 || from >= text.length) continue;
      const places = [...node.data.matchAll(/[\p{L}\p{N}]/gu)].flatMap((m) => m[0].split("").map((_, i) => m.index + i));
      const range = new Range();
      range.setStart(node, from < 0 ? 0 : places[from]);
      range.setEnd(node, to > text.length ? node.length : places[to - 1] + 1);
      marks.push(el("mark"));
      range.surroundContents(marks.at(-1));
    }
  }
  return marks;
}
