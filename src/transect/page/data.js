// Reads what packing.py embedded.

const unpacked = new Map();

/** The value embedded under a name. Only the latest few stay decoded. */
function unpack(name) {
  const value = unpacked.get(name) ?? inflate(document.getElementById(`data-${name}`).textContent);
  unpacked.delete(name);
  unpacked.set(name, value);
  if (unpacked.size > 24) unpacked.delete(unpacked.keys().next().value);
  return value;
}

/** One record of a Pack, or null when it was left out. */
async function record(reference) {
  if (!reference) return null;
  const [name, position] = reference.split(":");
  return (await unpack(name))[Number(position)];
}

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
