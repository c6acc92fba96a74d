// The keys of Settle, and what is typed beside a choice.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Typing is kept while the tab is open. So it outlasts another choice, and is there to edit after an undo.
for (const box of all("[data-draft] :is(textarea, input:not([type]))")) {
  const name = `${box.form.dataset.draft} ${box.name} ${box.defaultValue}`;
  box.defaultValue = sessionStorage.getItem(name) ?? box.defaultValue;
  box.addEventListener("input", () => {
    sessionStorage.setItem(name, box.value);
    box.defaultValue = box.value;
  });
}

function press(target) {
  const fold = target.closest("details:not([open])");
  const box = target.form?.querySelector("[required]");
  if (fold) fold.open = true; // a choice is seen before it is taken
  if (box) box.focus();
  else if (!fold) target.click();
}

function unfold() {
  const folds = all(".look-at details");
  const open = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = open;
}

// A key that comes while the next question is on its way, or a choice before it can have been read, was not meant for it.
const GLANCE = 400; // ms
const isLeaving = () => document.querySelector("button:disabled");
const isUnread = () => Date.now() - (sessionStorage.getItem("decided") ?? -GLANCE) < GLANCE;
addEventListener("pagehide", () => isLeaving() && sessionStorage.setItem("decided", Date.now()));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    if (key === "Escape") target.blur();
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) target.form?.querySelector("button").click();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || !document.querySelector(".settling")) return;
  if (isLeaving() || (isUnread() && /^\d$/.test(key))) return;
  if (key === "Enter" && target.matches("a, button, summary, input")) return;
  const bound = all("[data-keys]").find((each) => each.dataset.keys.split(" ").includes(key));
  if (bound) press(bound);
  else if (key === "c") document.querySelector(".ask-review")?.focus();
  else if (key === "a") document.querySelector(".cell")?.select();
  else if (key === "f") unfold();
  else return;
  event.preventDefault();
});

const place = document.querySelector(".roll [aria-current]");
if (place) place.parentNode.scrollTop = place.offsetTop - place.parentNode.clientHeight / 2;
