// The address holds what is shown, as in #answers?question=fixed_random&filter=ana. So a reload and Back keep
// it, and the browser itself puts the scroll back.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const filter = document.getElementById("filter");
const narrow = matchMedia("(max-width: 800px)");
const questions = all("#guide [data-question]").map((guide) => guide.dataset.question);
const rowsAsWritten = new Map(all("[data-sort]").map((table) => [table, [...table.tBodies[0].rows]]));
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function viewAt(hash) {
  const [part, query] = hash.slice(1).split("?");
  const known = document.getElementById(`${part}-part`);
  return { ...Object.fromEntries(new URLSearchParams(query)), part: known ? part : "ranking" };
}

function addressOf({ part, ...rest }) {
  const query = String(new URLSearchParams(Object.entries(rest).filter(([, value]) => value)));
  return query ? `#${part}?${query}` : `#${part}`;
}

const current = () => viewAt(location.hash);
const sectionOf = (view) => document.getElementById(`${view.part}-part`);
const studentOf = (view) => sectionOf(view).querySelector(`[data-student~="${CSS.escape(view.student ?? "")}"]`);

// Every word must be there, in any order, with or without accents.
function matches(item, text = "") {
  const who = plain(item.dataset.who);
  return plain(text).split(/[\s,]+/).every((word) => who.includes(word));
}

function markCurrent(links, isCurrent) {
  for (const link of links) link.ariaCurrent = isCurrent(viewAt(link.hash)) ? "true" : null;
  const link = links.find((link) => link.ariaCurrent);
  if (!link) return;
  // Only its own list scrolls to it, not the page.
  const [list, box] = [link.parentNode.getBoundingClientRect(), link.getBoundingClientRect()];
  if (box.left < list.left || box.right > list.right) link.parentNode.scrollLeft += box.left - list.left - 40;
  if (box.top < list.top || box.bottom > list.bottom) link.parentNode.scrollTop += box.top - list.top - 80;
}

function showFiltered(section, text = "") {
  const items = all("[data-who]", section);
  for (const item of items) item.hidden = !matches(item, text);
  section.classList.toggle("filtered", Boolean(text.trim()));
  document.getElementById("nobody").hidden = !items.length || items.some((item) => !item.hidden);
  if (filter.value !== text) filter.value = text;
}

// Where there is room beside the list, its first student is shown until one is chosen.
function showStudent(section, view) {
  const first = narrow.matches ? null : section.querySelector(".roll a:not([hidden])");
  const shown = studentOf(view) ?? (first && studentOf(viewAt(first.hash)));
  for (const student of all(".student")) student.hidden = student !== shown;
  section.classList.toggle("chosen", Boolean(shown));
  markCurrent(all(".roll a"), (to) => to.student === shown?.dataset.student);
  // Tab goes from the list straight to that student, and the arrows move along it.
  for (const entry of all(".roll a")) entry.tabIndex = entry.ariaCurrent || !shown ? 0 : -1;
}

function showQuestion(section, view) {
  const key = questions.includes(view.question) ? view.question : questions[0];
  for (const part of all("[data-question]", section)) part.hidden = part.dataset.question !== key;
  markCurrent(all("#questions a"), (to) => to.question === key);
}

// `order` is the column's number from 1, and negative for descending. Empty cells go last either way.
function showSorted(table, order = "") {
  if (order === (table.dataset.order ?? "")) return;
  table.dataset.order = order;
  const [headings, column, direction] = [all("th", table), Math.abs(order) - 1, Math.sign(order)];
  for (const heading of headings) heading.ariaSort = null;
  const rows = [...rowsAsWritten.get(table)];
  if (headings[column]) {
    headings[column].ariaSort = direction > 0 ? "ascending" : "descending";
    const texts = new Map(rows.map((row) => [row, row.cells[column].textContent.replace("▼", "").trim()]));
    const compare = (a, b) => !a - !b || direction * (isNaN(a - b) ? a.localeCompare(b) : a - b);
    rows.sort((a, b) => compare(texts.get(a), texts.get(b)));
  }
  table.tBodies[0].append(...rows);
}

function show() {
  const view = current();
  const section = sectionOf(view);
  for (const other of all(".part")) other.hidden = other !== section;
  showFiltered(section, view.filter);
  for (const table of all("[data-sort]", section)) showSorted(table, view[table.dataset.sort]);
  if (view.part === "students") showStudent(section, view);
  if (view.part === "answers") showQuestion(section, view);
  markCurrent(all('.top a[href^="#"]'), (to) => to.part === view.part);
}

function change(changes) {
  history.replaceState(history.state, "", addressOf({ ...current(), ...changes }));
  show();
}

// A link keeps the question, the sort and the filter, unless that would hide the student that it leads to.
function follow(link) {
  const view = { ...current(), student: "", ...viewAt(link.hash) };
  const listed = all(".roll a").find((entry) => viewAt(entry.hash).student === view.student);
  if (listed && !matches(listed, view.filter)) view.filter = "";
  if (addressOf(view) !== location.hash) history.pushState(null, "", addressOf(view));
  show();
  scrollToStart(view);
  if (!link.offsetParent) studentOf(view)?.focus({ preventScroll: true });
}

function scrollToStart(view) {
  scrollTo(0, 0);
  if (view.part !== "students") studentOf(view)?.scrollIntoView();
}

function moveAlongRoll(event) {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const entries = all(".roll a:not([hidden])");
  const next = entries[entries.indexOf(event.target) + step];
  next?.focus();
  if (next && !narrow.matches) change({ student: viewAt(next.hash).student });
}

function fitWindow() {
  document.getElementById("guide").open = !narrow.matches;
  show();
}

addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  const heading = event.target.closest("[data-sort] th");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    follow(link);
  } else if (heading) {
    const [name, column] = [heading.closest("table").dataset.sort, heading.cellIndex + 1];
    change({ [name]: heading.ariaSort === "ascending" ? -column : column });
  }
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === filter || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  filter.focus();
  filter.select();
});
filter.addEventListener("input", () => change({ filter: filter.value, student: "" }));
document.getElementById("everybody").addEventListener("click", () => {
  change({ filter: "" });
  filter.focus();
});
document.querySelector(".roll").addEventListener("keydown", moveAlongRoll);
addEventListener("popstate", show);
narrow.addEventListener("change", fitWindow);
fitWindow();
if (performance.getEntriesByType("navigation")[0].type === "navigate") scrollToStart(current());
