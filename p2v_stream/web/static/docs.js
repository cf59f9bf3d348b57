// The API page, which shares the token with the rest of the page.

import { ask } from "./api.js";
import { fetchWithToken, offerSignOut, token } from "./token.js";

function requestInterceptor(request) {
  if (token.get()) request.headers.Authorization = `Bearer ${token.get()}`; // for the curl command
  return Object.assign(request, { userFetch: fetchWithToken });
}

const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.onchange();
offerSignOut();

await ask("stats").catch(() => {}); // asks for the token; the routes are shown with no library too
SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "main",
  validatorUrl: null,
  tryItOutEnabled: true,
  defaultModelsExpandDepth: 0,
  requestInterceptor,
  plugins: [
    () => ({ components: { authorizeBtn: () => null, authorizeOperationBtn: () => null } }),
  ],
});
