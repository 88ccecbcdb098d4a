// Wires the parts together. Every section that shows a single case shows the same one.

const diagram = byId("diagram") && new LatticeDiagram();
const viewer = byId("panes") && new Viewer((z) => diagram?.showSlice(z));
const choosers = [...document.querySelectorAll(".chooser")];
let wantedCase = 0;

async function showCase(number) {
  wantedCase = number;
  const shown = await loadCase(number);
  if (number !== wantedCase) return;
  for (const chooser of choosers) {
    const select = chooser.querySelector("select");
    select.selectedIndex = number;
    for (const button of chooser.querySelectorAll("button")) button.disabled = !select.options[number + Number(button.dataset.step)];
  }
  if (byId("case-tree")) drawCaseTree(shown);
  viewer?.show(shown);
  diagram?.show(shown, viewer?.z);
  document.body.dataset.case = number;
}

for (const chooser of choosers) {
  chooser.querySelector("select").addEventListener("change", (event) => showCase(event.target.selectedIndex));
  for (const button of chooser.querySelectorAll("button")) {
    button.addEventListener("click", () => showCase(Number(document.body.dataset.case) + Number(button.dataset.step)));
  }
}
for (const button of document.querySelectorAll("button[data-case]")) {
  button.addEventListener("click", async () => {
    await showCase(Number(button.dataset.case));
    byId("cases").scrollIntoView();
    byId("view-consensus").focus({ preventScroll: true });
  });
}
if (byId("object-viewer")) {
  new ObjectViewer(async (number, place) => {
    await showCase(number);
    viewer.goTo(place);
    byId("cases").scrollIntoView();
  });
}
for (const table of document.querySelectorAll("table.sortable")) makeSortable(table);
if (byId("search")) makeSearchable(document.querySelector("#review table"), byId("search"), byId("search-status"));
if (byId("case-0")) showCase(0);
