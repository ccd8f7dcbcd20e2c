// Finds where a long report speaks of a criterion. It counts shared words only, so it knows nothing of any verdict.

const WORDS = new Intl.Segmenter("und", { granularity: "word" });
const MOST_PASSAGES = 6;

/** A text's words, as [stem, start, end]. A word's start stands for it, since endings and Korean particles vary. */
function wordsOf(text) {
  const stem = (word) => (/\d/.test(word) ? word.replaceAll(",", "") : word.slice(0, /^[가-힣]/.test(word) ? 2 : 6));
  const found = [...WORDS.segment(text)].filter((part) => part.isWordLike);
  return found.map(({ segment, index }) => [stem(segment.toLowerCase()), index, index + segment.length]);
}

/** The blocks that share the rarest words with `wanted`, the best first, each with the ranges of those words. */
function passagesAbout(root, wanted) {
  const stems = new Set(wordsOf(wanted).map(([stem]) => stem));
  const blocks = new Map();
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const block = node.parentElement.closest("p, tr, pre, h3, h4, h5, h6, .prose");
    if (!blocks.has(block)) blocks.set(block, []);
    for (const [stem, start, end] of wordsOf(node.data)) if (stems.has(stem)) blocks.get(block).push({ stem, node, start, end });
  }
  const distinct = (hits) => [...new Set(hits.map((hit) => hit.stem))];
  const holders = Map.groupBy([...blocks.values()].flatMap(distinct), (stem) => stem);
  const rarity = (stem) => Math.log((blocks.size + 1) / holders.get(stem).length) ** 2;
  const ranked = [...blocks].map(([block, hits]) => ({ block, hits, score: distinct(hits).reduce((sum, stem) => sum + rarity(stem), 0) }));
  const best = ranked.filter(({ score }) => score).sort((a, b) => b.score - a.score).slice(0, MOST_PASSAGES);
  return best.map(({ block, hits }) => {
    const telling = hits.filter(({ node, start, end }) => !/^[A-Za-z][a-z]{0,2}$/.test(node.data.slice(start, end)));
    const range = ({ node, start, end }) => new StaticRange({ startContainer: node, startOffset: start, endContainer: node, endOffset: end });
    return { block, ranges: telling.map(range) };
  });
}

/** Shows a passage, or with none takes the marks off. */
function showPassage(passage) {
  document.querySelector(".passage")?.classList.remove("passage");
  CSS.highlights.set("shared", new Highlight(...(passage?.ranges ?? [])));
  passage?.block.classList.add("passage");
  passage?.block.scrollIntoView({ block: "center" });
}
