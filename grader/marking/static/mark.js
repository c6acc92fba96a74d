// The marking screen. The server draws it, and this sends each key and swaps in what changed.
import { insist, isTypedIn, parse } from "./server.js";

const SMALLEST = 11; // px, of a formula
const byId = (id) => document.getElementById(id);
const [comment, adjustment] = [byId("comment"), byId("adjustment")];
const drawn = new Map([...document.querySelectorAll("[data-region]")].map((part) => [part.id, part.outerHTML]));

// Keys wait their turn, so each acts on the screen that the one before it left.
let waiting = [];
let isWorking = false;
let isCutOff = false;

// Suggested ticks are confirmed only by a key that is pressed once they have been on the screen this long.
const GLANCE = 700; // ms
let suggestedAt = 0;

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
  const sent = adjustment.value;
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
    swapIn(page, reply.ok && reply.url, sent);
  } else if (reply.ok) {
    adjustment.defaultValue = sent;
    [isCutOff, waiting] = [true, []];
    location.assign(reply.url);
  }
  return { ok: reply.ok, problem: page ? undefined : reply.text };
}

// `sent` is what the adjustment's box held when the page was asked for.
function swapIn(page, address, sent) {
  const showing = () => `${byId("mark").elements.question.value} ${byId("answer").dataset.address}`;
  const before = showing();
  const wasSuggested = document.querySelector(".offered");
  const { question, rubric } = byId("mark").elements;
  const focused = document.querySelector(":focus-visible, #answer:focus");
  for (const fresh of page.querySelectorAll("[data-region]")) {
    if (drawn.get(fresh.id) === fresh.outerHTML) continue;
    drawn.set(fresh.id, fresh.outerHTML);
    byId(fresh.id).replaceWith(fresh);
  }
  const hasMoved = showing() !== before;
  const [saved, typed] = [page.getElementById("adjustment").value, adjustment.value];
  adjustment.defaultValue = saved;
  adjustment.value = hasMoved || typed === sent ? saved : typed;
  if (address && address !== location.href) history[hasMoved ? "pushState" : "replaceState"](null, "", address);
  if (hasMoved) scrollTo(0, 0);
  if (hasMoved || !wasSuggested) showSuggested();
  if (!focused?.isConnected) {
    const same = focused?.name === "do" && buttonFor(focused.value);
    if (same) same.focus({ preventScroll: hasMoved });
    else if (focused || hasMoved) byId("answer").focus({ preventScroll: true });
  }
  fitFormulas();
  showDialog();
  const now = byId("mark").elements;
  if (now.question.value === question.value && now.rubric.value !== rubric.value) {
    waiting = []; // those keys were for other items
    byId("other-rubric").showModal();
  }
}

// A wide formula is drawn smaller, as long as it can be read. Beyond that it scrolls.
function fitFormulas() {
  for (const formula of document.querySelectorAll('.answer math[display="block"]')) {
    formula.style.fontSize = "";
    let size = parseFloat(getComputedStyle(formula).fontSize);
    while (formula.scrollWidth > formula.clientWidth && size > SMALLEST) formula.style.fontSize = `${(size -= 0.5)}px`;
  }
}

function showSuggested() {
  suggestedAt = performance.now();
  if (!document.querySelector(".offered")) return;
  // As many quotations as fit come into view, from the first.
  for (const quoted of [...document.querySelectorAll("mark.quoted")].reverse()) quoted.scrollIntoView({ block: "nearest" });
}

function showDialog() {
  const dialog = byId("asking").querySelector("dialog");
  if (!dialog) return;
  waiting = []; // those keys were no answer to it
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
  if (!ok && !byId("asking").querySelector("dialog")) comment.value ||= typed; // a clash's dialog holds it
}

function act(find) {
  if (isCutOff) return;
  let typed = "";
  if (scope() === document) [typed, comment.value] = [comment.value, ""];
  const pressedAt = performance.now();
  queue(async () => {
    let target = find();
    if (target?.value === "confirm" && pressedAt < suggestedAt + GLANCE) target = null;
    if (target?.value === "undo" && typed) return; // the typing is the last change
    if (target?.name === "do") return press(target, typed);
    comment.value ||= typed;
    if (target?.matches("[data-in-place]")) return request(target.href);
    target?.click();
  });
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key; // whatever Caps Lock says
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
  else if (!event.repeat) act(() => withKey(key));
  event.preventDefault();
});

function unfold() {
  const folds = [...document.querySelectorAll("#answer details.folded")];
  const open = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = open;
}

document.addEventListener("click", (event) => {
  if (event.detail) event.target.closest("a, button, summary")?.blur(); // or Enter would press it again
  const target = event.target.closest("button[name=do], [data-in-place], [data-opens]");
  if (!target) return;
  event.preventDefault();
  if (target.dataset.opens) byId(target.dataset.opens).showModal();
  else if (target.name === "do") act(() => buttonFor(target.value));
  else act(() => target);
});
// A click on a button saves the adjustment along with that button's action.
adjustment.addEventListener("blur", ({ relatedTarget }) => {
  if (isTypedIn(adjustment) && !relatedTarget?.matches("[name=do]:hover")) act(() => buttonFor("save"));
});
addEventListener("popstate", () => {
  const address = location.href;
  if (isTypedIn(comment) || isTypedIn(adjustment)) act(() => buttonFor("save")); // for the answer that is left
  queue(() => {
    history.replaceState(null, "", address);
    return request(address);
  });
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
addEventListener("resize", fitFormulas);
document.addEventListener("toggle", fitFormulas, true);
byId("answer").focus({ preventScroll: true });
fitFormulas();
showDialog();
showSuggested();
