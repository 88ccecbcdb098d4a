// The picture of the worst case, on the first screen.

async function showWorstObjects(canvas) {
  const { picture, raters, groups, apart } = JSON.parse(byId("objects-0").textContent);
  const [backdrop] = await loadImages(picture.backdrops);
  const stroke = ([rater, rings], width) => ({ path: shapePath(rings, picture), colour: raterColour(raters[rater]), width });
  const strokes = groups.flatMap(({ shapes, disputed }) => shapes.map((shape) => stroke(shape, disputed ? 2.5 : 0.7)));
  canvas.show(picture, backdrop, null, [...apart.map((shape) => stroke(shape, 0.7)), ...strokes]);
  byId("worst-legend").textContent = "Each rater has a colour, and disputed objects are bold.";
}

async function showWorst() {
  const { view, show } = byId("worst").parentNode.dataset;
  const canvas = new View(byId("worst"), { still: true });
  if (!view) return showWorstObjects(canvas);
  const { picture, panel } = await loadCase(Number(view));
  const { rater } = JSON.parse(show);
  const slice = picture.slice(picture.plane, picture.opening);
  const { image, legend } = rater ? raterLayer(slice, rater, panel) : consensusLayer(slice);
  canvas.show(slice, slice.under(), image);
  canvas.move(...slice.framing());
  showLegend(byId("worst-legend"), legend);
}
