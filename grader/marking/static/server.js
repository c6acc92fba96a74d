// Talking to the server.
const root = document.getElementById("status").dataset.root;
const PATIENCE = 10_000; // ms
const RETRY = 1000;

export const parse = (html) => new DOMParser().parseFromString(html, "text/html");

// Sends `fields` if there are any. Throws if no reply comes, or if the token is from an earlier start.
export async function ask(address, fields) {
  const response = await fetch(new URL(address, `${location.origin}${root}/`), {
    method: fields ? "POST" : "GET",
    body: fields && new URLSearchParams(fields),
    headers: { "X-Requested-With": "fetch" },
    signal: AbortSignal.timeout(PATIENCE),
  });
  if (response.status === 403) throw new Error("refused");
  const type = response.headers.get("Content-Type") ?? "";
  return { ok: response.ok, url: response.url, type, text: await response.text() };
}

export const isTypedIn = (box) => box.value !== box.defaultValue;
export const hasTyping = () => [...document.querySelectorAll("input, textarea")].some(isTypedIn);

let unsaved = 0;
addEventListener("beforeunload", (event) => (unsaved || hasTyping()) && event.preventDefault());

// The same until a reply comes. The server takes a repeated save as one.
export async function insist(address, fields, onFailure) {
  unsaved += 1;
  try {
    for (;;) {
      try {
        return await ask(address, fields);
      } catch {
        onFailure();
        await new Promise((resolve) => setTimeout(resolve, RETRY));
      }
    }
  } finally {
    unsaved -= 1;
  }
}
