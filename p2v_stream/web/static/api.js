// Calls to the server. A failure is an Error with the server's `code` and sentence.

import { queryText } from "./dom.js";
import { fetchWithToken } from "./token.js";

export async function ask(route, query, body) {
  return (await send(`api/v1/${route}`, query, body)).json();
}

export async function send(path, query, body) {
  const response = await fetchWithToken(`${path}?${queryText(query)}`, {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers: body ? { "Content-Type": "application/json" } : {},
  }).catch(() => {
    throw problem({ code: "unreachable", detail: "The server does not answer. Is it running?" });
  });
  if (response.ok) return response;
  const bare = { code: "failed", detail: `The server refused: ${response.statusText}.` };
  throw problem(await response.json().catch(() => bare));
}

const problem = ({ code, detail }) => Object.assign(new Error(detail), { code });
