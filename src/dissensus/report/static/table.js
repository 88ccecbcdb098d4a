// Sorting of tables.

function makeSortable(table, onSorted) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    heading.querySelector("button").addEventListener("click", () => {
      const numeric = heading.classList.contains("number");
      const before = heading.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : numeric;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      const collator = new Intl.Collator("en", { numeric: true });
      const rows = [...table.tBodies[0].rows].map((row) => {
        const cell = row.cells[column];
        return [numeric ? Number(cell.dataset.value) : cell.textContent, row];
      });
      rows.sort(([a], [b]) => {
        if (numeric && (Number.isNaN(a) || Number.isNaN(b))) return Number.isNaN(a) - Number.isNaN(b);
        return (numeric ? (a > b) - (a < b) : collator.compare(a, b)) * (descending ? -1 : 1);
      });
      table.tBodies[0].append(...rows.map(([, row]) => row));
      onSorted();
    });
  });
}
