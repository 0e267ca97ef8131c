// Items as rows, each with a way to open, like and dislike it.

import { data, element } from "./dom.js";
import { on, opinionOf, toggleOpinion } from "./state.js";

const VERBS = { liked: "Like", disliked: "Dislike" };

export const nameOf = (item) => item.title || item.id;

export const formatScore = (score) => score.toFixed(3);

/** `badge(item, position)` may give an element to show after a row's title. */
export function rows(items, { ranked = false, badge = () => null } = {}) {
  const made = items.map((item, position) => row(item, ranked, badge(item, position)));
  return element(ranked ? "ol.rows" : "ul.rows", {}, made);
}

export function facts(item) {
  return [
    item.title ? element("code", {}, data(item.id)) : null,
    ...(item.tags ?? []).map((tag) => element("span.tag", {}, data(tag))),
    item.seen && element("span.tag.accent", { title: "One of their own items" }, "seen"),
    item.hidden && element("span.tag.warning", {}, "hidden"),
    item.recommendable === false && element("span.tag.warning", {}, "not in the model"),
  ];
}

export function opener(selector, item, label) {
  const open = () => dispatchEvent(new CustomEvent("open-item", { detail: item }));
  return element(selector, { onclick: open, ariaHasPopup: "dialog" }, label);
}

function row(item, ranked, badge) {
  const title = opener("button.title", item, data(nameOf(item)));
  title.title = "Similar items, and why it is or is not listed";
  const score = ranked && element("span.score", { title: "Score" }, formatScore(item.score));
  const line = element("div.line", {}, title, badge);
  const buttons = Object.keys(VERBS).map((opinion) => opinionButton(item, opinion));
  return element(
    "li",
    {},
    element("div.what", {}, line, element("p.facts", {}, facts(item))),
    element("div.aside", {}, score, buttons),
  );
}

function opinionButton(item, opinion) {
  const button = element(`button.opinion.${opinion}`, {
    title: VERBS[opinion],
    ariaLabel: `${VERBS[opinion]} ${nameOf(item)}`,
    onclick: () => toggleOpinion(item, opinion),
    update: () => (button.ariaPressed = String(opinionOf(item) === opinion)),
  });
  button.update();
  return button;
}

on(["query"], () => document.querySelectorAll(".opinion").forEach((button) => button.update()));
