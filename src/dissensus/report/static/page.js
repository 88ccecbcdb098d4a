// Small helpers for building the page. Users' text only ever enters it as text nodes.

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function shortened(text, most) {
  return text.length <= most ? text : `${text.slice(0, most / 2)}\u2026${text.slice(1 - most / 2)}`;
}

function listed(names, most = 12) {
  const more = names.length > most ? ` and ${(names.length - most).toLocaleString("en")} more` : "";
  return names.slice(0, most).join(", ") + more;
}

// Arrays are deflated bytes, not PNG: some browsers add noise to pixels read back from a canvas.
async function inflate({ bytes, data }) {
  const packed = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array }[bytes](await new Response(stream).arrayBuffer());
}

function loadBackdrops(sources) {
  return Promise.all(
    sources.map(async (source) => {
      const image = html("img", { src: source });
      await image.decode();
      return image;
    }),
  );
}

async function loadCase(number) {
  const shown = JSON.parse(byId(`case-${number}`).textContent);
  const picture = shown.picture;
  if (!picture) return shown;
  for (const name of ["index", "consensus", "given", "drawn", "ambiguity"]) picture[name] = await inflate(picture[name]);
  picture.backdrops = await loadBackdrops(picture.backdrops);
  // Pixels outside the region of interest have one more pattern, in which nobody gave any label.
  const columns = shown.raters.length * shown.labels.length;
  const reader = (table) => (pattern, rater, label) => table[pattern * columns + rater * shown.labels.length + label];
  // What a rater drew, and what it gave once widened by the tolerance.
  [picture.drew, picture.gave] = [reader(picture.drawn), reader(picture.given)];
  const area = picture.height * picture.width;
  picture.slice = (z) => picture.index.subarray(z * area, (z + 1) * area);
  return shown;
}
