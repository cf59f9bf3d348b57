// What a list holds decides how it is drawn, counted and sorted.

import { count, number } from "../dom.js";
import { authorList, paperList, reasons } from "../lists.js";

const BY_DATE = { newest: "Newest", oldest: "Oldest" };

export const PAPERS = {
  draw: (papers) => paperList(papers),
  counted: (total) => count(total, "paper"),
  sorts: { relevance: "Best match", ...BY_DATE, citations: "Most cited" },
  holdsPapers: true,
  hasFilters: true,
};

export const MOST_CITED = { ...PAPERS, sorts: { relevance: "Most cited", ...BY_DATE } };

// These have no natural end, so the server ranks only the closest.
export const CLOSEST = {
  ...PAPERS,
  draw: (papers) => paperList(papers, reasons),
  counted: (total) => `the ${number(total)} closest`,
  sorts: { ...PAPERS.sorts, relevance: "Closest" },
};

// These have no dates to sort by.
export const LACKING = {
  counted: (total) => count(total, "work"),
  holdsPapers: true,
  hasFilters: true,
  filterNote: "Only citations from the papers that pass are counted.",
};

export const AUTHORS = {
  draw: (authors) => authorList(authors),
  counted: (total) => count(total, "author"),
  sorts: { relevance: "Best match", papers: "Most papers", citations: "Most cited", name: "Name" },
  hasFilters: true,
  filterNote: "Only the papers that pass are counted.",
};
