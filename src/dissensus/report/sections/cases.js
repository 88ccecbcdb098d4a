// The pictures of one case: consensus, ambiguity and the raters' outlines.

const OUTLINE_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const OUTLINES_AT_FIRST = OUTLINE_COLOURS.length;

function rampColour(share) {
  const [low, high] = COLOURS.ramp.slice(share < 0.5 ? 0 : 1);
  const mix = share < 0.5 ? share * 2 : share * 2 - 1;
  return low.map((value, n) => value + (high[n] - value) * mix);
}

// The sides of pixels across which a rater's labels change.
function outlineOf(shown, z, rater) {
  const { picture } = shown;
  const { width, height } = picture;
  const index = picture.slice(z);
  const answers = [];
  const answer = (x, y) => {
    if (x < 0 || y < 0 || x === width || y === height) return "";
    const pattern = index[y * width + x];
    return (answers[pattern] ??= shown.labels.map((_, n) => (n && picture.drew(pattern, rater, n) ? `${n},` : "")).join(""));
  };
  const path = new Path2D();
  const side = (x, y, dx, dy) => {
    path.moveTo(x, y);
    path.lineTo(x + dx, y + dy);
  };
  for (let y = 0; y <= height; y++) {
    for (let x = 0; x <= width; x++) {
      if (answer(x, y) !== answer(x - 1, y)) side(x, y, 0, 1);
      if (answer(x, y) !== answer(x, y - 1)) side(x, y, 1, 0);
    }
  }
  return path;
}

class Viewer {
  constructor(onSlice) {
    this.camera = new Camera();
    this.views = ["consensus", "ambiguity", "outlines"].map((name) => new View(byId(`view-${name}`), this.camera));
    byId("zoom-in").addEventListener("click", () => this.camera.move(this.camera.zoom * 2));
    byId("zoom-out").addEventListener("click", () => this.camera.move(this.camera.zoom / 2));
    byId("zoom-reset").addEventListener("click", () => this.camera.move(1));
    byId("large").addEventListener("change", (event) => byId("panes").classList.toggle("large", event.target.checked));
    byId("outlines").addEventListener("change", () => this.drawOutlines());
    byId("outlines-all").addEventListener("click", () => {
      const wanted = !this.boxes.every((box) => box.checked);
      for (const box of this.boxes) box.checked = wanted;
      this.drawOutlines();
    });
    byId("slice").addEventListener("input", () => {
      this.drawSlice();
      onSlice(this.z);
    });
    for (const view of this.views) view.canvas.addEventListener("pointermove", (event) => this.describe(view, event));
  }

  get z() {
    return Number(byId("slice").value);
  }

  show(shown) {
    this.shown = shown;
    const { picture } = shown;
    byId("case-summary").textContent = shown.summary;
    byId("picture-note").textContent = picture.note;
    byId("pixel").textContent = "";
    byId("slice-control").hidden = picture.depth === 1;
    Object.assign(byId("slice"), { max: picture.depth - 1, value: picture.opening });
    const first = OUTLINES_AT_FIRST - (shown.candidate >= OUTLINES_AT_FIRST);
    this.boxes = shown.raters.map((_, n) =>
      Object.assign(html("input", { type: "checkbox" }), { checked: n < first || n === shown.candidate }),
    );
    byId("outside-key").hidden = !picture.outside;
    this.keys = shown.raters.map(() => svg("line", { x2: 22, y1: 3, y2: 3, "stroke-width": 3 }));
    byId("outlines").replaceChildren(
      ...shown.raters.map((name, n) => html("label", {}, this.boxes[n], svg("svg", { width: 22, height: 6 }, this.keys[n]), name)),
    );
    this.colours = new Map();
    this.drawSlice();
    this.camera.move(1);
  }

  // Zooms in on a place that is given along the axes of the whole grid.
  goTo(place) {
    const { axes, origin, factor, width, height } = this.shown.picture;
    const [z, y, x] = axes.map((axis, n) => [0, ...place].slice(-3)[axis] - origin[n]);
    byId("slice").value = Math.floor(z);
    byId("slice").dispatchEvent(new Event("input"));
    this.camera.move(Math.max(width, height) / 120, x / factor / width, y / factor / height);
  }

  drawSlice() {
    const { picture } = this.shown;
    const number = picture.origin[0] + this.z;
    byId("slice-number").textContent = `${number}${this.z === picture.opening ? " (most contested)" : ""}`;
    const parts = [null, COLOURS.orange, COLOURS.blue, COLOURS.outside];
    this.views[0].show(picture, this.z, paintSlice(picture, this.z, (pattern) => parts[picture.consensus[pattern]]));
    const settled = [null, null, COLOURS.grey, COLOURS.outside];
    const colourOf = (pattern) =>
      picture.ambiguity[pattern] ? rampColour(picture.ambiguity[pattern] / 255) : settled[picture.consensus[pattern]];
    this.views[1].show(picture, this.z, paintSlice(picture, this.z, colourOf));
    this.paths = [];
    this.drawOutlines();
  }

  // There may be more raters than colours, so a rater takes the least used one when switched on.
  assignColours() {
    this.boxes.forEach((box, rater) => box.checked || this.colours.delete(rater));
    this.boxes.forEach((box, rater) => {
      if (box.checked && !this.colours.has(rater)) {
        const uses = OUTLINE_COLOURS.map((colour) => [...this.colours.values()].filter((used) => used === colour).length);
        this.colours.set(rater, OUTLINE_COLOURS[uses.indexOf(Math.min(...uses))]);
      }
      this.keys[rater].setAttribute("stroke", this.colours.get(rater) ?? "#dde2e8");
    });
  }

  drawOutlines() {
    this.assignColours();
    const strokes = [...this.colours].map(([rater, colour]) => ({
      path: (this.paths[rater] ??= outlineOf(this.shown, this.z, rater)),
      colour,
    }));
    this.views[2].show(this.shown.picture, this.z, null, strokes);
  }

  describe(view, event) {
    if (!view.frame) return;
    const { picture, raters, labels } = this.shown;
    const [across, down] = view.pointedAt(event);
    if (across < 0 || down < 0 || across >= 1 || down >= 1) return;
    const [x, y] = [Math.floor(across * picture.width), Math.floor(down * picture.height)];
    const pattern = picture.slice(this.z)[y * picture.width + x];
    const said = labels.flatMap((label, n) => {
      const names = raters.filter((_, rater) => n && picture.drew(pattern, rater, n));
      return names.length ? [`${labels.length > 2 ? label : "marked"} by ${listed(names)}`] : [];
    });
    const place = `Row ${picture.origin[1] + y * picture.factor}, column ${picture.origin[2] + x * picture.factor}`;
    byId("pixel").textContent = `${place}: ${said.join("; ") || "marked by nobody"}`;
  }
}
