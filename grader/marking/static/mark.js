// The marking screen. The server draws it, and this sends each key and swaps in what changed.
import { insist, parse } from "./server.js";

const byId = (id) => document.getElementById(id);
const comment = byId("comment");
const drawn = new Map([...document.querySelectorAll("[data-region]")].map((part) => [part.id, part.outerHTML]));

// Keys wait their turn, so each acts on the screen that the one before it left.
let waiting = [];
let isWorking = false;
let isCutOff = false;

async function queue(step) {
  if (isCutOff) return; // it would act later, on a screen that nobody has seen
  waiting.push(step);
  if (isWorking) return;
  isWorking = true;
  try {
    while (waiting.length) await waiting.shift()();
  } finally {
    isWorking = false;
  }
}

function tell(state, text = byId("saving").dataset[state]) {
  Object.assign(byId("saving"), { className: state, textContent: text ?? "" });
}

async function request(address, fields) {
  const reply = await insist(address, fields, () => {
    [isCutOff, waiting] = [true, []];
    tell("failed");
    byId("offline").hidden = false;
  });
  isCutOff = false;
  byId("offline").hidden = true;
  const page = reply.type.includes("html") && parse(reply.text);
  if (!reply.ok) waiting = [];
  if (page && page.getElementById("mark")) {
    swapIn(page, reply.ok && reply.url);
  } else if (reply.ok) {
    [isCutOff, waiting] = [true, []];
    location.assign(reply.url);
  }
  return { ok: reply.ok, problem: page ? undefined : reply.text };
}

function swapIn(page, address) {
  const showing = () => `${byId("mark").elements.question.value} ${byId("answer").dataset.address}`;
  const before = showing();
  const focused = document.activeElement.matches(":focus-visible") && document.activeElement;
  for (const fresh of page.querySelectorAll("[data-region]")) {
    if (drawn.get(fresh.id) === fresh.outerHTML && fresh.id !== "adjust") continue;
    drawn.set(fresh.id, fresh.outerHTML);
    byId(fresh.id).replaceWith(fresh);
  }
  const hasMoved = showing() !== before;
  if (address) history[hasMoved ? "pushState" : "replaceState"](null, "", address);
  if (hasMoved) scrollTo(0, 0);
  else if (focused?.name === "do" && !focused.isConnected) buttonFor(focused.value)?.focus();
  showDialog();
}

function showDialog() {
  const dialog = byId("asking").querySelector("dialog");
  if (!dialog) return;
  dialog.close();
  dialog.showModal();
}

// While a dialog is open, only its own buttons act.
const scope = () => document.querySelector("dialog[open]") ?? document;
const buttonFor = (action) => [...scope().querySelectorAll("button[name=do]")].find((b) => b.value === action);
const withKey = (key) => [...scope().querySelectorAll("[data-keys]")].find((e) => e.dataset.keys.split(" ").includes(key));

// `typed` is what the comment box held when the key was pressed. What is typed later is for a later action.
async function press(button, typed) {
  const fields = new FormData(button.form, button);
  fields.set("comment", typed);
  const seen = fields.get("seen");
  tell("saving");
  const { ok, problem } = await request("mark", fields);
  if (!ok) tell("failed", problem);
  else if (byId("mark").elements.seen.value !== seen || byId("mark").elements.given.value) tell("saved");
  else tell("");
  if (problem !== undefined && typed) comment.value ||= typed;
}

function act(find) {
  const typed = comment.value;
  if (isCutOff) return;
  comment.value = "";
  queue(async () => {
    const target = find();
    if (target?.name === "do") return press(target, typed);
    comment.value ||= typed;
    if (target?.matches("[data-in-place]")) return request(target.href);
    target?.click();
  });
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || byId("help").open) return;
  if (target.matches("input")) {
    if (key === "Escape") target.blur();
    if (key !== "Enter") return;
    event.preventDefault();
    target.blur();
    return act(() => buttonFor("save"));
  }
  if (key === "Enter" && target.matches(":is(a, button, summary):focus-visible") && !target.matches(".toggle")) return;
  if (key === "c" && scope() === document) comment.focus();
  else if (key === "f") unfold();
  else if (key.length === 1 ? key === " " : !["Enter", "Escape", "ArrowLeft", "ArrowRight"].includes(key)) return;
  else if (!event.repeat) act(() => withKey(key.length === 1 ? key.toLowerCase() : key));
  event.preventDefault();
});

function unfold() {
  const folds = [...document.querySelectorAll("#answer details.folded")];
  const open = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = open;
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("button[name=do], [data-in-place], [data-opens]");
  if (!target) return;
  event.preventDefault();
  if (target.dataset.opens) byId(target.dataset.opens).showModal();
  else if (target.name === "do") act(() => buttonFor(target.value));
  else act(() => target);
});
// Leaving the adjustment for a button saves it along with that button's action.
document.addEventListener("focusout", ({ target, relatedTarget }) => {
  const isChanged = target.id === "adjustment" && target.value !== target.defaultValue;
  if (isChanged && relatedTarget?.name !== "do" && !isWorking) act(() => buttonFor("save"));
});
addEventListener("beforeunload", (event) => comment.value.trim() && event.preventDefault());
addEventListener("popstate", () => queue(() => request(location.href)));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
showDialog();
