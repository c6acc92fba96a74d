// Saves each box for days late, an adjustment, an exam or a comment as it is left.
import { showProblem } from "./forms.js";
import { insist, isTypedIn } from "./server.js";

const saves = new WeakMap(); // a box's saves go one after the other
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const isUnsaved = (box) => box.matches(".saving, .failed") || (!box.matches("select") && isTypedIn(box));

export function moveTo(box) {
  box.focus({ preventScroll: true });
  box.select?.();
  box.closest("tr")?.scrollIntoView({ block: "nearest" });
}

// A value that is in doubt, or would replace another marker's, takes a button. Enter only passes through it.
function offerToConfirm(box, label) {
  box.parentNode.querySelector(":scope > .confirm")?.remove();
  if (!label) return;
  const button = Object.assign(document.createElement("button"), { type: "button", className: "confirm" });
  button.textContent = document.getElementById("status").dataset[label];
  button.addEventListener("click", () => {
    save(box);
    moveTo(box);
  });
  box.parentNode.append(button);
}

function show(box, state, message = "") {
  box.classList.remove("saving", "saved", "failed", "doubted");
  if (state) box.classList.add(state);
  box.ariaInvalid = String(state === "failed");
  showProblem(box, message);
  offerToConfirm(box, state === "doubted" && "stillApplies");
}

async function send(box) {
  const { value } = box;
  show(box, "saving");
  const offline = document.getElementById("offline").textContent;
  const reply = await insist("cell", { ...box.dataset, value }, () => show(box, "failed", offline));
  const { seen, error } = reply.type.includes("json") ? JSON.parse(reply.text) : { error: reply.text };
  if (seen) box.dataset.seen = seen;
  if (!reply.ok) {
    show(box, "failed", error);
    return offerToConfirm(box, seen && "useMine");
  }
  box.defaultValue = value;
  if (box.value === value) show(box, "saved");
  dispatchEvent(new CustomEvent("saved", { detail: box.dataset.owner }));
}

const save = (box) => saves.set(box, (saves.get(box) ?? Promise.resolve()).then(() => send(box)));

// Takes over what others have entered. A box that is being typed in keeps its version, so its save will clash.
function follow(box, fresh) {
  if (isUnsaved(box) || Number(fresh.dataset.seen) < Number(box.dataset.seen)) return;
  const isInDoubt = fresh.matches(".doubted");
  const hasChanged = box.value !== fresh.value;
  if (hasChanged || isInDoubt !== box.matches(".doubted")) show(box, isInDoubt ? "doubted" : "");
  box.placeholder = fresh.placeholder;
  if (hasChanged) box.defaultValue = box.value = fresh.value;
  if (hasChanged && box === document.activeElement) box.select?.(); // and it may have been overlooked
  else box.dataset.seen = fresh.dataset.seen;
}

const nameOf = ({ dataset }) => [dataset.owner, dataset.member, dataset.name, dataset.shown].join();
addEventListener("fresh", ({ detail: { page } }) => {
  const boxes = new Map(all(".cell").map((box) => [nameOf(box), box]));
  for (const fresh of all(".cell", page)) {
    if (boxes.has(nameOf(fresh))) follow(boxes.get(nameOf(fresh)), fresh);
    else if (fresh.matches(".doubted")) show(fresh, "doubted"); // in a row that grades.js is about to add
  }
});

document.addEventListener("input", ({ target }) => target.classList.remove("saved", "failed", "doubted"));
document.addEventListener("change", ({ target }) => target.matches(".cell") && save(target));
document.addEventListener("keydown", (event) => {
  const box = event.target;
  if (event.key !== "Enter" || event.shiftKey || !box.matches("input.cell, textarea.cell")) return;
  event.preventDefault();
  if (box.matches(".failed") && !box.parentNode.querySelector(":scope > .confirm")) save(box);
  const column = all(`.cell[data-name="${box.dataset.name}"]`, box.closest("table") ?? box);
  const next = column[column.indexOf(box) + 1];
  box.blur(); // which saves what was typed
  const find = document.getElementById("find");
  if (find?.value) moveTo(find); // a pile of exams is in no order, so the next student is found too
  else if (next) moveTo(next);
});
for (const box of all(".cell.doubted")) show(box, "doubted");
