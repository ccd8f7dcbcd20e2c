// Reads what data.py embedded.

const MAX_DECODED = 24;
const decodedData = new Map();

/** The value embedded under a name. Only the most recently used values stay in memory. */
function loadData(name) {
  const value = decodedData.get(name) ?? decodeData(document.getElementById(`data-${name}`).textContent);
  decodedData.delete(name);
  decodedData.set(name, value);
  if (decodedData.size > MAX_DECODED) decodedData.delete(decodedData.keys().next().value);
  return value;
}

/** One record of an `EmbeddedRecords`, or null if it was left out. */
async function loadRecord(reference) {
  if (!reference) return null;
  const [name, position] = reference.split(":");
  return (await loadData(name))[Number(position)];
}

async function decodeData(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
