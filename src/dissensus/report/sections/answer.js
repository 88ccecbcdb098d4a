// The picture of the worst case, on the first screen.

async function showWorst() {
  const { view, show } = byId("worst").closest("[data-view]").dataset;
  const { picture, panel } = await loadCase(Number(view));
  const { rater } = JSON.parse(show);
  const slice = picture.slice(picture.plane, picture.opening);
  const { image, legend } = rater ? raterLayer(slice, rater, panel) : consensusLayer(slice);
  const canvas = new View(byId("worst"), { still: true });
  canvas.show(slice, slice.under(), image);
  canvas.move(...slice.framing());
  showLegend(byId("worst-legend"), legend);
}
