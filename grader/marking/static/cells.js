// Saves each box for days late, an adjustment, an exam or a comment as it is left.
import { showProblem } from "./forms.js";
import { insist } from "./server.js";

const saves = new WeakMap(); // a box's saves go one after the other

function show(box, state, message = "") {
  box.classList.remove("saving", "saved", "failed", "doubted");
  box.classList.add(state);
  box.ariaInvalid = String(state === "failed");
  showProblem(box, message);
}

async function send(box) {
  const { value } = box;
  show(box, "saving");
  const offline = document.getElementById("offline").textContent;
  const reply = await insist("cell", { ...box.dataset, value }, () => show(box, "failed", offline));
  const { seen, error } = reply.type.includes("json") ? JSON.parse(reply.text) : { error: reply.text };
  if (seen) box.dataset.seen = seen;
  if (!reply.ok) return show(box, "failed", error);
  box.defaultValue = value;
  if (box.value === value) show(box, "saved");
  dispatchEvent(new CustomEvent("saved", { detail: box.dataset.owner }));
}

const save = (box) => saves.set(box, (saves.get(box) ?? Promise.resolve()).then(() => send(box)));

document.addEventListener("input", ({ target }) => target.classList.remove("saved", "failed", "doubted"));
document.addEventListener("change", ({ target }) => target.matches(".cell") && save(target));
document.addEventListener("keydown", (event) => {
  const box = event.target;
  if (event.key !== "Enter" || event.shiftKey || !box.matches("input.cell, textarea.cell")) return;
  event.preventDefault();
  // Leaving a box saves what was typed. A value in doubt is confirmed as it stands.
  if (box.matches(".failed, .doubted")) save(box);
  const column = [...document.querySelectorAll(`table .cell[data-name="${box.dataset.name}"]`)];
  box.blur();
  column[column.indexOf(box) + 1]?.select();
});
