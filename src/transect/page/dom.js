// Builds the page from nodes, never from markup, so that users' text stays text.

/**
 * An element: el("p.note", {title: "…", onclick: f}, "text", child, [children]).
 * The attributes are optional. Null and false are skipped, as attributes and as children.
 */
function el(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  if (classes.length) node.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(children.shift())) {
      if (value == null || value === false) continue;
      if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
      else node.setAttribute(key, value === true ? "" : value);
    }
  }
  return fill(node, children);
}

/** Replaces a node's children. */
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

/** A field whose name a user chose. Inherited fields, such as "constructor", do not count. */
function ownField(object, key) {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** The language that picks a text's font. Han characters alone could be any of three, so `hint` decides. */
function languageOf(text, hint = "") {
  const sample = text.slice(0, 2000);
  if (/[가-힣]/.test(sample)) return "ko";
  if (/[ぁ-ヿ]/.test(sample)) return "ja";
  if (/[一-鿿]/.test(sample)) return /^(ko|ja|zh)\b/.test(hint) ? hint : "zh";
  return null;
}

/** A user's text in its language's font, isolated so that right-to-left text cannot reorder its neighbours. */
function userText(text, hint) {
  return el("bdi", { lang: languageOf(text, hint) }, text);
}

/** A link to a web page. Any other kind of URL, such as javascript:, is shown as text. */
function webLink(url, label = url) {
  if (!/^https?:\/\/[^\s]+$/i.test(url)) return el("span", label);
  return el("a", { href: url, title: url, target: "_blank", rel: "noopener noreferrer" }, label);
}

/** A fraction in percent, rounded as by `report.formatting.percent`. */
function percent(value, signed = false) {
  if (value == null) return "–";
  const text = Math.abs(100 * value).toFixed(1);
  if (Number(text) === 0) return text;
  if (value < 0) return `−${text}`;
  return signed ? `+${text}` : text;
}

/** A number with its noun: "1 task", "1,200 tasks". */
function count(n, noun, plural = `${noun}s`) {
  return `${n.toLocaleString("en")} ${n === 1 ? noun : plural}`;
}

/** Has the browser save a text as a file. */
function download(name, text, type = "text/csv") {
  const url = URL.createObjectURL(new Blob([text], { type: `${type};charset=utf-8` }));
  el("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

document.documentElement.classList.add("js");
document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});
