// One case's tree, and its distances in the tree's order.

function drawCaseTree({ raters, tree }) {
  const [rowHeight, plotWidth] = [24, 340];
  const names = raters.map((name) => shortened(name, 28));
  const left = 14 + 7.6 * Math.max(...names.map((name) => name.length));
  const bottom = raters.length * rowHeight + 6;
  const top = tree.merges.at(-1)?.[2] || 1;
  const x = (height) => left + (plotWidth * height) / top;
  const nodes = raters.map((_, leaf) => ({ x: left, y: (tree.order.indexOf(leaf) + 0.6) * rowHeight }));
  const parts = names.map((name, leaf) => svg("text", { x: left - 6, y: nodes[leaf].y + 4, "text-anchor": "end" }, name));
  for (const share of [0, 0.25, 0.5, 0.75, 1]) {
    parts.push(svg("path", { d: `M${x(top * share)} 4V${bottom}`, stroke: "#dde2e8" }));
    const label = `${(100 * top * share).toFixed(top < 0.2 ? 1 : 0)}%`;
    parts.push(svg("text", { x: x(top * share), y: bottom + 15, "text-anchor": "middle", fill: "#586574" }, label));
  }
  for (const [first, second, height] of tree.merges) {
    const [a, b] = [nodes[first], nodes[second]];
    const d = `M${a.x} ${a.y}H${x(height)}V${b.y}H${b.x}`;
    parts.push(svg("path", { d, fill: "none", stroke: "#22303c", "stroke-width": 1.6 }));
    nodes.push({ x: x(height), y: (a.y + b.y) / 2 });
  }
  const size = { width: left + plotWidth + 26, height: bottom + 22 };
  const about = { viewBox: `0 0 ${size.width} ${size.height}`, role: "img", "aria-label": "The tree of this case", "font-size": 13, fill: "#22303c" };
  byId("case-tree").replaceChildren(svg("svg", { ...size, ...about }, ...parts));

  const largest = Math.max(...tree.distances.map((row) => Math.max(...row))) || 1;
  const cell = (row, column) => {
    const value = tree.distances[row][column];
    const node = html("td", {}, row === column ? "" : `${(100 * value).toFixed(1)}%`);
    node.style.background = `rgb(230 159 0 / ${(0.6 * value) / largest})`;
    return node;
  };
  const headings = tree.order.map((leaf) => html("th", { scope: "col", class: "number" }, shortened(raters[leaf], 14)));
  const rows = tree.order.map((row) =>
    html("tr", {}, html("th", { scope: "row" }, names[row]), ...tree.order.map((column) => cell(row, column))),
  );
  byId("case-matrix").closest(".side-by-side").classList.toggle("stacked", raters.length > 6);
  byId("case-matrix").replaceChildren(html("thead", {}, html("tr", {}, html("td"), ...headings)), html("tbody", {}, ...rows));
}
