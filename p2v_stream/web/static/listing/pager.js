// Links to a list's other pages.

import { el, number } from "../dom.js";

// `linkTo` takes a page, a link's attributes and its text.
export function pager(page, pages, linkTo) {
  if (page === 1 && pages <= 1) return null;
  const near = [...new Set([1, page - 1, page, page + 1, pages])];
  const shown = near.filter((one) => one >= 1 && one <= pages).sort((a, b) => a - b);
  const numbered = (one, at) => [
    one > shown[at - 1] + 1 && el("span", {}, "…"),
    linkTo(one, { "aria-current": one === page && "page" }, number(one)),
  ];
  return el(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    page > 1 && page <= pages && linkTo(page - 1, { rel: "prev" }, "Previous"),
    shown.map(numbered),
    page < pages && linkTo(page + 1, { rel: "next" }, "Next"),
  );
}
