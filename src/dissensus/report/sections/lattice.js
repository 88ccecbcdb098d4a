// The lattice as a diagram of buttons, and the pixels or items of the chosen concept.

const NODE = { widest: 116, narrowest: 64, gap: 6, drop: 34 };

class LatticeDiagram {
  constructor() {
    if (byId("view-concept")) this.view = new View(byId("view-concept"), new Camera());
    // Phones resize in height as they scroll, which must not move the diagram.
    let width = innerWidth;
    addEventListener("resize", () => {
      if (this.shown && width !== innerWidth) this.arrange();
      width = innerWidth;
    });
  }

  show(shown, z) {
    this.shown = shown;
    const { concepts, note, rules } = shown.lattice;
    byId("lattice-note").textContent = note;
    byId("rules").replaceChildren(...rules.map((rule) => html("li", {}, rule)));
    byId("no-rules").hidden = rules.length > 0;
    const { picture } = shown;
    const tallness = picture && Math.min(Math.max((picture.height * picture.aspect) / picture.width, 0.3), 0.7);
    this.buttons = concepts.map((concept, n) => {
      const thumbnail = picture ? [html("canvas", { width: 2 * NODE.widest, height: Math.round(2 * NODE.widest * tallness) })] : [];
      const lines = concept.lines.map((line) => html("span", {}, line));
      const button = html("button", { class: "concept", type: "button" }, ...thumbnail, ...lines, html("b", {}, concept.size));
      button.addEventListener("click", () => this.choose(n));
      return button;
    });
    this.chosen = shown.lattice.opening;
    this.z = z;
    this.arrange();
    this.showSlice(z);
  }

  arrange() {
    const { concepts, edges, width: abreast } = this.shown.lattice;
    const diagram = byId("diagram");
    // The boxes narrow to fit the page, and the diagram scrolls beyond that.
    const room = Math.floor((diagram.parentNode.clientWidth - NODE.gap) / abreast) - NODE.gap;
    const width = Math.min(Math.max(room, NODE.narrowest), NODE.widest);
    diagram.classList.toggle("tight", width < 84);
    for (const button of this.buttons) button.style.width = `${width}px`;
    diagram.replaceChildren(...this.buttons);
    const heights = this.buttons.map((button) => button.offsetHeight);
    const tops = [NODE.gap];
    for (let layer = 0; concepts.some((concept) => concept.layer >= layer); layer++) {
      tops.push(tops[layer] + NODE.drop + Math.max(0, ...heights.filter((_, n) => concepts[n].layer === layer)));
    }
    const centre = (x) => NODE.gap / 2 + x * (width + NODE.gap);
    const lefts = concepts.map((concept) => centre(concept.x) - width / 2);
    this.buttons.forEach((button, n) => Object.assign(button.style, { left: `${lefts[n]}px`, top: `${tops[concepts[n].layer]}px` }));
    this.lines = edges.map(({ ends: [upper, lower], lanes }) => {
      const first = concepts[upper].layer;
      const through = [concepts[upper].x, ...lanes].map((x, n) => `${centre(x)} ${tops[first + n]}V${tops[first + n + 1] - NODE.drop}`);
      return svg("path", { d: `M${through.join("L")}L${centre(concepts[lower].x)} ${tops[concepts[lower].layer]}` });
    });
    const total = centre(abreast) + NODE.gap / 2;
    const height = tops.at(-1) - NODE.drop + NODE.gap;
    diagram.prepend(svg("svg", { width: total, height, "aria-hidden": true }, ...this.lines));
    Object.assign(diagram.style, { width: `${total}px`, height: `${height}px` });
    diagram.parentNode.scrollLeft = (total - diagram.parentNode.clientWidth) / 2;
    diagram.style.setProperty("--print-zoom", Math.min(1, 480 / total));
    this.choose(this.chosen);
  }

  layerOf(concept) {
    const { picture } = this.shown;
    const outside = picture.ambiguity.length - 1;
    const holds = (pattern) => pattern !== outside && concept.pairs.every(([rater, label]) => picture.gave(pattern, rater, label));
    return paintSlice(picture, this.z, (pattern) => (holds(pattern) ? COLOURS.blue : null));
  }

  showSlice(z) {
    this.z = z;
    const { picture, lattice } = this.shown;
    for (const [n, concept] of picture ? lattice.concepts.entries() : []) {
      const canvas = this.buttons[n].firstChild;
      const scale = Math.min(canvas.width / picture.width, canvas.height / (picture.height * picture.aspect));
      const [width, height] = [picture.width * scale, picture.height * picture.aspect * scale];
      const box = [(canvas.width - width) / 2, (canvas.height - height) / 2, width, height];
      const pen = Object.assign(canvas.getContext("2d"), { fillStyle: "#f4f6f8", imageSmoothingQuality: "high" });
      pen.fillRect(...box);
      pen.drawImage(this.layerOf(concept), ...box);
    }
    this.choose(this.chosen);
  }

  choose(chosen) {
    this.chosen = chosen;
    const { picture, lattice } = this.shown;
    const concept = lattice.concepts[chosen];
    this.buttons.forEach((button, n) => button.setAttribute("aria-pressed", n === chosen));
    this.lines.forEach((line, n) => line.classList.toggle("chosen", lattice.edges[n].ends.includes(chosen)));
    byId("concept-text").textContent = concept.sentence;
    if (picture) this.view.show(picture, this.z, this.layerOf(concept));
    else byId("concept-items").textContent = concept.items;
  }
}
