// Shows whether the server is there and the results are up to date, and brings in new totals.
import { ask, hasTyping, parse } from "./server.js";

const status = document.getElementById("status");
const { screen } = status.dataset;
const EVERY = screen === "mark" ? 15_000 : 1500; // ms
let { published } = status.dataset;
// A page of looks is drawn again only for its own changes, or it would move while it is being read.
let isBehind = "busy" in status.dataset;
addEventListener("saved", ({ detail }) => {
  isBehind = true;
  bringInTotals(detail).catch(() => {}); // the next poll says if the server is gone
});

const isTyping = () =>
  document.activeElement.matches("input, textarea, select") || document.querySelector(".cell:is(.saving, .failed)") || hasTyping();

// With an owner, only that row is asked for, which is quicker.
async function bringInTotals(owner) {
  const parts = document.querySelectorAll("[data-live]");
  if (!parts.length) return;
  const fresh = parse((await ask(owner ? `grades?only=${owner}` : location.href)).text);
  for (const part of parts) {
    const replacement = fresh.getElementById(part.id);
    if (replacement && replacement.innerHTML !== part.innerHTML) part.replaceChildren(...replacement.childNodes);
  }
}

async function poll() {
  try {
    const open = document.getElementById("mark")?.elements; // an answer, which stays this marker's
    const now = JSON.parse((await ask("status", open ? { question: open.question.value, student: open.student.value } : {})).text);
    const failure = document.getElementById("failure");
    failure.hidden = !now.failure;
    failure.lastElementChild.textContent = now.failure;
    document.getElementById("busy")?.toggleAttribute("hidden", !now.busy);
    document.getElementById("offline").hidden = true;
    if (isBehind && !now.busy && document.querySelector("[data-reloads]") && !isTyping()) return location.reload();
    if (now.published !== published) await bringInTotals();
    published = now.published;
  } catch {
    document.getElementById("offline").hidden = false;
  }
  setTimeout(poll, EVERY);
}

setTimeout(poll, EVERY);
document.getElementById("go-back")?.addEventListener("click", () => history.back());
