
"use strict";

function compare(a, b) {
  if ("key" in a.dataset) {
    return a.dataset.key - b.dataset.key;
  }
  return a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
}

// A first press puts the largest numbers and the worst states on top, and names from A.
function sortBy(heading, body) {
  const column = heading.cellIndex;
  const before = heading.getAttribute("aria-sort");
  const ascends = before ? before === "descending" : column === 0;
  for (const other of heading.parentElement.cells) {
    other.removeAttribute("aria-sort");
  }
  heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
  const sign = ascends ? 1 : -1;
  const rows = [...body.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
  body.replaceChildren(...rows);
}

function filterBy(query, body, output) {
  const words = query.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const row of body.rows) {
    const cells = [...row.cells].filter((cell) => !cell.matches(".number"));
    const text = cells.map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
    shown += row.hidden ? 0 : 1;
  }
  output.textContent = `${shown} of ${body.rows.length}`;
}

for (const section of document.querySelectorAll(".matrix")) {
  const body = section.querySelector("tbody");
  for (const button of section.querySelectorAll("thead button")) {
    button.addEventListener("click", () => sortBy(button.parentElement, body));
  }
  const input = section.querySelector("input");
  input.addEventListener("input", () => filterBy(input.value, body, section.querySelector("output")));
}
