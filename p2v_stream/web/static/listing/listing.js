// A view's lists, as tabs. The tab, its filters, its order and its page are in the address.
//
// A list is a kind from kinds.js, with:
//   ask(query)  gives {results, total} for the filters, `sort`, `k` and `offset`
//   ifNone      what to say when it is empty
//   name, label for its tab, where there are several
//   above       optional: what to show over an answer. It also gets a function that gives the
//               present address with some changes, and one that asks again
//   waiting     optional: what to say while it loads

import { tickBoxFor } from "../collection.js";
import { busy, el, empty, failure, fill, link, note, number } from "../dom.js";
import { advance } from "../history.js";
import { downloadMenu } from "./downloads.js";
import { filterChips, filterForm, whyFilteredOut } from "./filters.js";
import { pager } from "./pager.js";

const PAGE_SIZE = 20;
const CHOICES = ["list", "sort", "since", "until", "where", "page"];

class Listing {
  #context;
  #lists;
  #choices;
  #orders = new Map(); // that the lists were last shown in

  element = el("div", { class: "listing", tabindex: -1 });

  constructor(context, ...lists) {
    [this.#context, this.#lists] = [context, lists];
    const { params } = context;
    this.#choices = Object.fromEntries(CHOICES.map((name) => [name, params.get(name) || null]));
    this.#choices.where = params.getAll("where");
    this.#draw();
  }

  // Asks again, and keeps the list on show meanwhile.
  #refresh = () => this.#draw([...this.element.lastChild.childNodes]);

  async #draw(meanwhile) {
    const list = this.#lists.find(({ name }) => name === this.#choices.list) ?? this.#lists[0];
    const focused = this.element.contains(document.activeElement) && document.activeElement;
    const refocus = () =>
      focused &&
      (document.getElementById(focused.id) ?? this.element).focus({ preventScroll: true });
    // Only this is replaced by the answer, so that a click on a tab meanwhile is not lost.
    // The menu of orders stays while it has the focus, so that no key is lost either.
    const toolbar = focused.id === "sort" && focused.parentNode;
    const waiting = el("div", {}, meanwhile ?? [toolbar, busy(list.waiting ?? "Loading…")]);
    this.#orders.set(list, this.#choices.sort);
    fill(this.element, this.#tabs(list), waiting);
    refocus();

    const { since, until, where } = this.#choices;
    const sort = list.sorts?.[this.#choices.sort] && this.#choices.sort; // or another list's
    const ask = (range) => list.ask({ sort, since, until, where, ...range });
    const page = Math.max(1, parseInt(this.#choices.page) || 1);
    const content = await ask({ k: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE }).then(
      (answer) => this.#answered(list, answer, page, ask),
      (error) => this.#failed(error),
    );
    if (!waiting.parentNode) return; // a later choice has replaced it
    const active = document.activeElement;
    waiting.replaceWith(el("div", {}, content));
    if (active === this.element || !active.isConnected) refocus();
  }

  async #answered(list, answer, page, ask) {
    const { results, total } = answer;
    const { since, until, where } = this.#choices;
    const asked = { corrected: answer.corrected, filters: { since, until, where } };
    const chips = filterChips(this.#choices, this.#choose);
    if (answer.nothing_close) return [chips, empty("Nothing in the library is close to this.")];
    const above = list.above?.(answer, (changes) => this.#address(changes), this.#refresh);
    const blame = !total && (await whyFilteredOut(this.#choices, ask));
    if (!total && !blame) return [above, chips, empty(list.ifNone)];

    const first = (page - 1) * PAGE_SIZE + 1;
    const range = `${number(first)}–${number(first + results.length - 1)} of `;
    const isPart = results.length > 0 && results.length < total;
    const ids = list.holdsPapers && results.length > 0 && results.map(({ id }) => id);
    const { stats } = this.#context;
    const filters = list.hasFilters && filterForm(this.#choices, this.#choose, stats, results);
    const toolbar = el(
      "div",
      { class: "toolbar" },
      ids && tickBoxFor(ids, "Collect all on this page"),
      el("p", { role: "status" }, total > 0 && [isPart && range, list.counted(total)]),
      filters?.button,
      list.sorts && this.#sorter(list.sorts),
      ids && downloadMenu(ids, total, ask),
    );
    const nothing = blame || "The list has fewer pages than that.";
    return [
      above,
      toolbar,
      filters?.form,
      chips,
      chips && list.filterNote && note(list.filterNote),
      results.length ? await list.draw(results, asked) : empty(nothing),
      pager(page, Math.ceil(total / PAGE_SIZE), (to, ...rest) => this.#link({ page: to }, ...rest)),
    ];
  }

  #failed(error) {
    const again = el("button", { class: "plain", onclick: () => this.#draw() }, "Try again");
    const mayPass = ["unreachable", "not_ready", "failed"].includes(error.code);
    return [filterChips(this.#choices, this.#choose), failure(error), mayPass && again];
  }

  #tabs(shown) {
    const tab = (list, at) =>
      this.#link(
        { list: at ? list.name : null, sort: this.#orders.get(list) ?? this.#choices.sort },
        { id: `list-${list.name}`, "aria-current": list === shown && "true" },
        list.label,
      );
    const tabs = { class: "tabs", "aria-label": "Lists" };
    return this.#lists.length > 1 && el("nav", tabs, this.#lists.map(tab));
  }

  #sorter(sorts) {
    const option = ([value, text]) =>
      el("option", { value, selected: value === this.#choices.sort }, text);
    const onchange = ({ target }) => this.#choose({ sort: target.value });
    const options = Object.entries(sorts).map(option);
    return el("select", { id: "sort", "aria-label": "Sort by", onchange }, options);
  }

  // A real link, so that it also opens in a new tab.
  #link(changes, attributes, text) {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.#choose(changes);
    };
    return el("a", { href: this.#address(changes), onclick, ...attributes }, text);
  }

  #address(changes) {
    const { view, params } = this.#context;
    const query = Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)]));
    return link(view, { ...query, ...this.#choices, page: null, ...changes });
  }

  #choose = (changes) => {
    const address = this.#address(changes);
    if (address !== location.hash) advance(address);
    Object.assign(this.#choices, { page: null }, changes);
    this.element.classList.add("tall"); // or the window would jump while the list is empty
    if (this.element.getBoundingClientRect().top < 0) this.element.scrollIntoView();
    this.#draw();
  };
}

export const listing = (context, ...lists) => new Listing(context, ...lists).element;
