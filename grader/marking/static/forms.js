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
  const staysHere = form.closest("[data-reloads]"); // a reload keeps the place on the page
  button.disabled = true;
  try {
    const reply = await fetch(button.getAttribute("formaction") ?? form.action, {
      method: "POST",
      body,
      headers: { "X-Requested-With": "fetch" },
      redirect: staysHere ? "manual" : "follow",
    });
    if (reply.status >= 400) return showProblem(button, await reply.text());
    for (const box of form.querySelectorAll("input, textarea")) box.defaultValue = box.value;
    showProblem(button, "");
    document.getElementById("busy")?.removeAttribute("hidden"); // the next page waits for the totals
    if (staysHere) location.reload();
    else location.assign(reply.url);
  } catch {
    showProblem(button, document.getElementById("status").dataset.noReply);
  } finally {
    button.disabled = false;
  }
});
