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

/** A field of decoded JSON whose name a user chose, and so may be "constructor". */
function own(object, key) {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** The language that picks a text's font. Han characters alone take the hint, since three languages share them. */
function languageOf(text, hint = "") {
  const sample = text.slice(0, 2000);
  if (/[가-힣]/.test(sample)) return "ko";
  if (/[ぁ-ヿ]/.test(sample)) return "ja";
  if (/[一-鿿]/.test(sample)) return /^(ko|ja|zh)\b/.test(hint) ? hint : "zh";
  return null;
}

/** A user's text, kept from reordering its neighbours and set in its own language's font. */
function foreign(text, hint) {
  return el("bdi", { lang: languageOf(text, hint) }, text);
}

/** A link to a web page. Any other kind of address is only text. */
function webLink(url, label = url) {
  if (!/^https?:\/\/[^\s]+$/i.test(url)) return el("span", label);
  return el("a", { href: url, title: url, target: "_blank", rel: "noopener noreferrer" }, label);
}

function percent(value, signed = false) {
  if (value == null) return "–";
  const text = Math.abs(100 * value).toFixed(1);
  return (Number(text) === 0 ? "" : value < 0 ? "−" : signed ? "+" : "") + text;
}

function count(n, noun, plural = `${noun}s`) {
  return `${n.toLocaleString("en")} ${n === 1 ? noun : plural}`;
}

document.documentElement.classList.add("js");
document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});
