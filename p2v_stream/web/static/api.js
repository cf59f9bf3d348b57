// Calls to the API. The token lasts as long as the tab.

import { queryText } from "./dom.js";

export const keepToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => sessionStorage.getItem("token") !== null;

export async function ask(route, query = {}, body = undefined) {
  const headers = new Headers(body ? { "Content-Type": "application/json" } : {});
  if (hasToken()) headers.set("Authorization", `Bearer ${sessionStorage.getItem("token")}`);
  const response = await fetch(`api/v1/${route}?${queryText(query)}`, {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers,
  }).catch(() => {
    throw problem({ code: "unreachable", detail: "The server does not answer. Is it running?" });
  });
  if (response.ok) return response.json();
  const bare = { code: "failed", detail: `The server refused: ${response.statusText}.` };
  throw problem(await response.json().catch(() => bare));
}

const problem = ({ code, detail }) => Object.assign(new Error(detail), { code });
