// Sends each form without leaving the page, so that one that is refused keeps what was typed.
export function showProblem(beside, message) {
  beside.parentNode.querySelector(":scope > .problem")?.remove();
  if (!message) return;
  const problem = Object.assign(document.createElement("small"), { className: "problem", textContent: message });
  problem.role = "alert";
  beside.after(problem);
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter: button } = event;
  if (form.method !== "post") return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, button));
  button.disabled = true;
  let isDone = false;
  try {
    // A box that was just left is part of the decision.
    while (document.querySelector(".cell.saving")) await new Promise((resolve) => setTimeout(resolve, 20));
    if (document.querySelector(".cell.failed")) return document.querySelector(".cell.failed").focus();
    const reply = await fetch(button.getAttribute("formaction") ?? form.action, {
      method: "POST",
      body,
      headers: { "X-Requested-With": "fetch" },
    });
    if (reply.status >= 400) return showProblem(button, await reply.text());
    for (const box of form.querySelectorAll("input, textarea")) box.defaultValue = box.value;
    showProblem(button, "");
    document.getElementById("busy")?.removeAttribute("hidden"); // the next page waits for the totals
    isDone = true;
    if (reply.url === location.href) location.reload(); // which keeps the place on the page
    else location.assign(reply.url);
  } catch {
    showProblem(button, document.getElementById("status").dataset.noReply);
  } finally {
    button.disabled = isDone; // until the next page is there
  }
});
