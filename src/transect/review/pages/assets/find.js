// Finds the passages of a long report that are about a criterion. It only counts shared words, and uses no verdict.

const WORDS = new Intl.Segmenter("und", { granularity: "word" });
const MAX_PASSAGES = 6;

/** A text's words, as [stem, start, end]. The stem is the word's first letters, since endings and Korean particles vary. */
function wordsOf(text) {
  const stem = (word) => (/\d/.test(word) ? word.replaceAll(",", "") : word.slice(0, /^[가-힣]/.test(word) ? 2 : 6));
  const found = [...WORDS.segment(text)].filter((part) => part.isWordLike);
  return found.map(({ segment, index }) => [stem(segment.toLowerCase()), index, index + segment.length]);
}

/** The blocks that share the rarest words with `query`, the best first, each with the ranges of those words. */
function passagesAbout(root, query) {
  const stems = new Set(wordsOf(query).map(([stem]) => stem));
  const blocks = new Map();
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const block = node.parentElement.closest("p, tr, pre, h3, h4, h5, h6, .prose");
    if (!blocks.has(block)) blocks.set(block, []);
    for (const [stem, start, end] of wordsOf(node.data)) if (stems.has(stem)) blocks.get(block).push({ stem, node, start, end });
  }
  const distinct = (hits) => [...new Set(hits.map((hit) => hit.stem))];
  const blocksWithStem = Map.groupBy([...blocks.values()].flatMap(distinct), (stem) => stem);
  const rarity = (stem) => Math.log((blocks.size + 1) / blocksWithStem.get(stem).length) ** 2;
  const ranked = [...blocks].map(([block, hits]) => ({ block, hits, score: distinct(hits).reduce((sum, stem) => sum + rarity(stem), 0) }));
  const best = ranked.filter(({ score }) => score).sort((a, b) => b.score - a.score).slice(0, MAX_PASSAGES);
  return best.map(({ block, hits }) => {
    // Short words such as "the" are not highlighted.
    const highlighted = hits.filter(({ node, start, end }) => !/^[A-Za-z][a-z]{0,2}$/.test(node.data.slice(start, end)));
    const range = ({ node, start, end }) => new StaticRange({ startContainer: node, startOffset: start, endContainer: node, endOffset: end });
    return { block, ranges: highlighted.map(range) };
  });
}

/** Highlights a passage and scrolls to it. Without a passage, it removes the highlight. */
function showPassage(passage) {
  document.querySelector(".passage")?.classList.remove("passage");
  CSS.highlights.set("shared", new Highlight(...(passage?.ranges ?? [])));
  passage?.block.classList.add("passage");
  passage?.block.scrollIntoView({ block: "center" });
}
