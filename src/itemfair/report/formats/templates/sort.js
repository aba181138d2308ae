for (const table of document.querySelectorAll("table.items")) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const numeric = heading.classList.contains("number");
    const text = (row) => row.cells[column].textContent.trim();
    const number = (row) =>
      text(row).startsWith("<") ? 0 : Number(text(row).replace("inf", "Infinity"));
    const compare = numeric
      ? (a, b) => number(a) - number(b)
      : (a, b) => text(a).localeCompare(text(b), undefined, { numeric: true });
    heading.querySelector("button").addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const rows = [...table.tBodies[0].rows];
      rows.sort((a, b) => !text(a) - !text(b) || sign * compare(a, b));
      table.tBodies[0].append(...rows);
    });
  });
}
