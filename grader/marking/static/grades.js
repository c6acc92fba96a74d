// Grades: finds a student, and keeps the rows as the server has them.
import { isUnsaved, moveTo } from "./cells.js";
import { bringIn } from "./status.js";

const find = document.getElementById("find");
let column = null; // where the cursor was last
let typedAhead = null; // the keys that came while Enter waited for the server
let asked = Promise.resolve();

function ask(changes) {
  const query = new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });
  history.replaceState(null, "", `?${new URLSearchParams([...query].filter(([, value]) => value))}`);
  asked = bringIn();
}

// A row stays where it is, so that it keeps the cursor. One with a box that is not saved never leaves.
function mergeRows(body, fresh) {
  const ids = new Set([...fresh.rows].map((row) => row.id));
  for (const row of [...body.rows]) {
    if (!ids.has(row.id) && ![...row.querySelectorAll(".cell")].some(isUnsaved)) row.remove();
  }
  let last = null;
  for (const row of [...fresh.rows]) {
    const here = document.getElementById(row.id);
    if (!here && last) last.after(row);
    else if (!here) body.prepend(row);
    last = here ?? row;
  }
}

const nearing = new IntersectionObserver(
  (seen) => seen.filter((each) => each.isIntersecting).forEach(({ target }) => ask({ most: 2 * target.dataset.most })),
  { rootMargin: "1000px" },
);

function watchTheEnds() {
  nearing.disconnect();
  for (const end of document.querySelectorAll(".more")) nearing.observe(end);
}

addEventListener("fresh", ({ detail: { page, isWhole } }) => {
  if (!isWhole) return;
  for (const body of document.querySelectorAll(".entry tbody")) mergeRows(body, page.getElementById(body.id));
  for (const rest of document.querySelectorAll("[data-rest]")) rest.replaceWith(page.getElementById(rest.id));
  watchTheEnds();
});

find.addEventListener("input", () => {
  find.defaultValue = find.value; // or leaving the page would warn of unsaved typing
  scrollTo(0, 0);
  ask({ find: find.value, most: "" });
});

// Only a student who is the one match will do, since what is typed next is their grade.
function boxFound() {
  const { owner, member } = document.getElementById("found").dataset;
  const boxes = [...document.querySelectorAll(".cell")].filter(({ dataset }) => dataset.owner === owner);
  const box = boxes.find(({ dataset }) => dataset.name === column && ["", member].includes(dataset.member));
  return box ?? boxes[0]?.closest("tr").querySelector(".whose a");
}

function replay(key) {
  if (typedAhead) typedAhead.push(key);
  else if (key === "Enter") document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  else if (key === "Backspace") document.execCommand("delete");
  else document.execCommand("insertText", false, key); // which, unlike setting a value, counts as typing
}

find.addEventListener("keydown", async (event) => {
  const { key } = event;
  if (typedAhead && !event.ctrlKey && !event.metaKey && (key.length === 1 || ["Enter", "Backspace"].includes(key))) {
    event.preventDefault();
    return typedAhead.push(key);
  }
  if (key !== "Enter") return;
  typedAhead = [];
  const box = (await asked) && boxFound();
  const keys = typedAhead;
  typedAhead = null;
  if (box) moveTo(box);
  keys.forEach(replay);
});

document.addEventListener("focusin", ({ target }) => (column = target.dataset.name ?? column));
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  moveTo(find);
});
watchTheEnds();
