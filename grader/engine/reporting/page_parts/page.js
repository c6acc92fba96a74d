const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// The address names a section, or a student inside one.
function showSection() {
  const target = document.getElementById(location.hash.slice(1)) ?? document.getElementById("ranking");
  const section = target.closest("section") ?? document.getElementById("ranking");
  for (const other of all("section")) other.hidden = other !== section;
  for (const link of all("nav a")) link.classList.toggle("current", link.hash === `#${section.id}`);
  if (target === section) return scrollTo(0, 0);
  target.open = true;
  target.scrollIntoView();
}

function showQuestion(number) {
  for (const part of all("[data-question]")) part.hidden = part.dataset.question !== number;
  for (const tab of all("#questions button")) tab.ariaSelected = String(tab.value === number);
}

// Empty cells go last either way.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of all("th", heading.parentNode)) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[heading.cellIndex].textContent.trim();
  const order = (a, b) => (isNaN(a - b) ? a.localeCompare(b) : a - b);
  body.append(...[...body.rows].sort((a, b) => !text(a) - !text(b) || direction * order(text(a), text(b))));
}

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

document.getElementById("filter").addEventListener("input", ({ target }) => {
  for (const item of all("[data-who]")) item.hidden = !plain(item.dataset.who).includes(plain(target.value));
});
for (const heading of all(".sortable th")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", ({ key }) => key === "Enter" && sortBy(heading));
}
for (const tab of all("#questions button")) {
  tab.addEventListener("click", () => {
    showQuestion(tab.value);
    scrollTo(0, 0);
  });
}
addEventListener("hashchange", showSection);
showQuestion("1");
showSection();
