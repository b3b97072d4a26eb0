// Makes each heading of a table a button that sorts its rows. Without this, the report only lacks that.

const collator = new Intl.Collator(undefined, { numeric: true });

/** @param {HTMLTableElement} table @param {HTMLTableCellElement} heading */
function sort(table, heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  table.querySelectorAll("th").forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  /** @type {(a: string, b: string) => number} */
  const compare = heading.classList.contains("text") ? collator.compare : (a, b) => Number(a) - Number(b);
  const body = table.tBodies[0];
  const rows = [...body.rows].map((row) => ({ row, cell: row.cells[heading.cellIndex].textContent ?? "" }));
  // Empty cells come last either way.
  rows.sort((a, b) => Number(!a.cell) - Number(!b.cell) || sign * compare(a.cell, b.cell));
  body.append(...rows.map(({ row }) => row));
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.closest(".rows") ? table.querySelectorAll("th") : []) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sort(table, heading));
    heading.append(button);
  }
}
