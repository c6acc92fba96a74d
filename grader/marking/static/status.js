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
  bringIn(detail);
});

const isTyping = () =>
  document.activeElement.matches("input, textarea, select") || document.querySelector(".cell:is(.saving, .failed)") || hasTyping();

// Gives whether it did. With an owner, only that row is asked for, which is quicker.
export async function bringIn(owner) {
  if (!document.querySelector("[data-live], [data-rest]")) return true;
  const address = location.href;
  const reply = await ask(owner ? `grades?only=${owner}` : address).catch(() => null);
  if (!reply?.ok) published = ""; // so the next poll tries again, or says that the server is gone
  if (!reply?.ok || (!owner && address !== location.href)) return false;
  const page = parse(reply.text);
  for (const part of document.querySelectorAll("[data-live]")) {
    const replacement = page.getElementById(part.id);
    if (replacement && replacement.innerHTML !== part.innerHTML) part.replaceChildren(...replacement.cloneNode(true).childNodes);
  }
  dispatchEvent(new CustomEvent("fresh", { detail: { page, isWhole: !owner } }));
  return true;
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
    if (now.published !== published && (await bringIn())) published = now.published;
  } catch {
    document.getElementById("offline").hidden = false;
  }
  setTimeout(poll, EVERY);
}

setTimeout(poll, EVERY);
document.getElementById("go-back")?.addEventListener("click", () => history.back());
