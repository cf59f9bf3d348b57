// The reader's own collection or, where the address holds ids, one that somebody shared.

import { ask } from "../api.js";
import {
  collect,
  collected,
  discard,
  dismiss,
  dismissed,
  onCollectionChange,
  onDismissal,
  otherCollections,
  rename,
  undismiss,
} from "../collection.js";
import { action, count, el, empty, fill, link, note, popover, queryText } from "../dom.js";
import { downloadButtons } from "../listing/downloads.js";
import { CLOSEST, LACKING, PAPERS } from "../listing/kinds.js";
import { listing } from "../listing/listing.js";
import { paperList, reasons } from "../lists.js";
import { notify } from "../notices.js";
import { token } from "../token.js";

const MOST_IN_A_FEED = 100;
const GONE_NAMED = 5;

export function collection(_, context) {
  const shared = [...new Set(context.params.getAll("id").filter(Boolean))];
  return el("div", { class: "narrow" }, shared.length ? theirs(shared, context) : own(context));
}

function own(context) {
  const [tools, lists] = [el("div"), el("div")];
  const remove = (ids, unlike = []) => {
    discard(ids);
    undismiss(unlike);
    notify(`Removed ${count(ids.length, "paper")}.`, () => (dismiss(unlike), collect(ids)));
  };
  const tidy = ({ gone, renamed }) => {
    rename(renamed);
    const onclick = () => (remove(gone), draw({ elsewhere: true }));
    return goneNote(gone, el("button", { class: "plain", onclick }, "Remove"));
  };
  // A paper that is unticked here stays in the list, so that it can be ticked again.
  function draw({ elsewhere }) {
    const ids = collected();
    const onclick = () => remove(ids, dismissed());
    const button = el("button", { class: "plain", onclick }, "Remove all");
    fill(tools, ids.length ? toolbox(ids, dismissed(), { collection: "" }, button) : howToStart());
    if (!ids.length) fill(lists);
    else if (elsewhere || !lists.firstChild) fill(lists, listsOf(collected, context, tidy, true));
  }
  onCollectionChange(draw, context.signal);
  onDismissal(draw, context.signal);
  draw({});
  return [el("h1", {}, "Your collection"), tools, lists];
}

function theirs(ids, context) {
  let present = ids; // as the library calls them now
  const lacking = () => present.filter((id) => !collected().includes(id));
  const onclick = () => {
    const added = lacking();
    if (!collect(added)) return;
    notify(`Added ${count(added.length, "paper")} to your collection.`, () => discard(added));
  };
  const [button, state] = [el("button", { onclick }, "Add all to my collection"), note()];
  const update = () => {
    button.disabled = !lacking().length;
    fill(state, button.disabled ? "All are in yours." : "Opening this has not changed your own.");
  };
  const tidy = ({ gone, renamed }) => {
    const now = new Map(Object.entries(renamed));
    present = [...new Set(ids.map((id) => now.get(id) ?? id))];
    rename(renamed);
    update();
    return goneNote(gone);
  };
  onCollectionChange(update, context.signal);
  update();
  return [
    el("h1", {}, "A shared collection"),
    el("div", { class: "row" }, button, state),
    toolbox(ids, [], { collection: "", id: ids }),
    listsOf(() => ids, context, tidy),
  ];
}

const howToStart = () => [
  empty([
    "Nothing is here yet. Tick the box beside any paper: in a search, on the map, or among ",
    action("#/papers", "all papers"),
    ". You can then see what is related to them, and download them for a reference manager.",
  ]),
  otherCollections().map((ids) =>
    note(
      "In another library at this address you collected ",
      action(link("collection", { id: ids }), count(ids.length, "paper")),
      ".",
    ),
  ),
];

function goneNote(gone, remedy) {
  const named = gone.slice(0, GONE_NAMED).join(", ") + (gone.length > GONE_NAMED ? ", …" : "");
  return gone.length > 0 && note(`This library does not know ${named}. `, remedy);
}

function toolbox(ids, unlike, onTheMap, ...more) {
  const latest = { id: ids.slice(-MOST_IN_A_FEED), unlike: unlike.slice(-MOST_IN_A_FEED) };
  const feed = `feeds/similar?${queryText(latest)}`;
  const label = `Download the collection (${count(ids.length, "paper")})`;
  const addresses = [
    address(
      "Share",
      link("collection", { id: ids }),
      "The address holds the papers as they are now. Keep it as a bookmark to save the collection.",
    ),
    address(
      "Follow new papers like these",
      feed,
      "Give this Atom feed to a feed reader.",
      ids.length > MOST_IN_A_FEED && ` It follows the last ${MOST_IN_A_FEED} that were ticked.`,
      token.get() && " The password is the token, with any user name.",
    ),
  ];
  const map = action(link("", onTheMap), "Show on the map");
  return [
    downloadButtons(label, () => ids),
    el("div", { class: "row actions" }, map, addresses, more),
  ];
}

function address(title, target, ...help) {
  const { href } = new URL(target, location);
  const input = el("input", { value: href, readonly: "", "aria-label": `${title}: the address` });
  const onclick = () => {
    input.select();
    // navigator.clipboard exists only under HTTPS and on localhost.
    if (document.execCommand("copy")) notify("The address is copied.");
  };
  const copy = el("button", { class: "quiet", onclick }, "Copy");
  const open = el("a", { href, target: "_blank" }, "Open");
  return popover(title, el("div", { class: "row address" }, input, copy, open), note(help));
}

// The suggestions for one's own collection, each of which can be dismissed.
function dismissible(forgetAsked) {
  let refresh;
  const change = (how, ids) => (how(ids), forgetAsked(), refresh());
  const control = ({ id, title }) => {
    const onclick = ({ target, detail }) => {
      if (detail > 1) return; // the second click of two is on the paper that has moved up
      target.closest("li").remove();
      change(dismiss, [id]);
      notify("Dismissed. The list has learnt from it.", () => change(undismiss, [id]));
    };
    const label = `Dismiss ${title || id}`;
    return el("p", {}, el("button", { class: "plain", "aria-label": label, onclick }, "Dismiss"));
  };
  const restore = () => {
    const ids = dismissed();
    change(undismiss, ids);
    notify(`Restored ${count(ids.length, "paper")}.`, () => change(dismiss, ids));
  };
  return {
    draw: (papers) => paperList(papers, (paper) => [reasons(paper), control(paper)]),
    above(_answer, _address, again) {
      const button = el("button", { class: "plain", onclick: restore }, "Restore all");
      const size = dismissed().length;
      refresh = again;
      return size > 0 && note(`Learnt from ${count(size, "dismissed paper")}. `, button);
    },
  };
}

function listsOf(ids, context, above, isOwn = false) {
  // Ticking a result must not change its list, or a further page and a download would skip papers.
  let asked = {};
  const asking = (route) => (query) => {
    if (route === "papers" || route !== asked.route) asked = { route, ids: ids() };
    const unlike = isOwn && route === "similar" ? dismissed() : undefined;
    return ask(`collection/${route}`, query, { ids: asked.ids, unlike });
  };
  const citers = ({ score }) => note(`Cited by ${count(score, "paper")} of the collection`);
  return listing(
    context,
    {
      ...PAPERS,
      name: "papers",
      label: "Papers",
      ask: asking("papers"),
      sorts: { ...PAPERS.sorts, relevance: "As collected" },
      ifNone: "None of the collection is in this library.",
      above,
    },
    {
      ...CLOSEST,
      ...(isOwn && dismissible(() => (asked = {}))),
      name: "related",
      label: "Related to all",
      ask: asking("similar"),
      ifNone: "The library has no other paper to relate them to.",
    },
    {
      ...LACKING,
      name: "missing",
      label: "Missing works",
      ask: asking("missing"),
      above: () => note("The works that these papers cite most and the library lacks."),
      draw: (works) => paperList(works, citers),
      ifNone: "The library holds every work that they are known to cite.",
    },
  );
}
