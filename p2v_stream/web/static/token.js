// The server's token. It is asked for when a request is refused, and kept for every tab.

import { el, failure, note } from "./dom.js";
import { stored } from "./storage.js";

export const token = stored("token", null);

let asking;

// Signing out loads every tab again, so that nothing stays which the token had opened.
export function offerSignOut() {
  const button = document.querySelector("#sign-out");
  button.hidden = !token.get();
  button.addEventListener("click", () => token.set(null));
  token.listen(() => (token.get() ? (button.hidden = false) : location.reload()));
}

// As `fetch`, but a refused request waits for another token and is then sent again.
export async function fetchWithToken(address, options) {
  for (;;) {
    const [sent, headers] = [token.get(), new Headers(options.headers)];
    if (sent) headers.set("Authorization", `Bearer ${sent}`);
    const response = await fetch(address, { ...options, headers });
    if (response.status !== 401) return response;
    if (token.get() === sent) await (asking ??= askForToken(sent));
  }
}

async function askForToken(refused) {
  const field = { type: "password", pattern: " *[!-~]+ *", required: "", "aria-label": "Token" };
  const input = el("input", { ...field, title: "Letters, digits and punctuation, with no spaces" });
  const onsubmit = (event) => {
    event.preventDefault();
    token.set(input.value.trim());
  };
  const dialog = el(
    "dialog",
    { class: "token", closedby: "none", onclose: () => dialog.showModal() },
    el("h2", {}, "This library needs a token"),
    refused && failure(new Error("That token is wrong, or the server has a new one.")),
    note("Ask whoever runs the server. This browser keeps it until you sign out."),
    el("form", { onsubmit }, input, el("button", {}, "Open")),
  );
  document.body.append(dialog);
  dialog.showModal();
  const answered = new AbortController();
  await new Promise((resolve) => token.listen(resolve, answered.signal));
  answered.abort();
  dialog.remove();
  asking = undefined;
}
