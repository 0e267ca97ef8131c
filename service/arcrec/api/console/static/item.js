// One item: why it is or is not in the list, and the items most like it.

import { get, post, send } from "./api.js";
import { curlBlock } from "./curl.js";
import { byId, element, fill, hint } from "./dom.js";
import { panel, problem } from "./panel.js";
import { facts, formatScore, nameOf, rows } from "./rows.js";
import { on, query, requestBody } from "./state.js";

const SIMILAR_ITEMS = 5;

const dialog = byId("item");
let item;

const whyRequest = () => post("v1/explanations", { ...requestBody(), item_id: item.id });
const similarRequest = () =>
  get("v1/similar", { item_id: item.id, k: SIMILAR_ITEMS, tag: [...query.tags], details: true });

const refreshWhy = panel(byId("why"), {
  load: () => send(whyRequest()),
  show({ reason, message, score }) {
    const listed = reason === "listed";
    const verdict = element(listed ? "span.tag.accent" : "span.tag.warning", {}, reason);
    const scored = score !== null && ` Its score is ${formatScore(score)}.`;
    return [
      element("h3", {}, listed ? "Why this item?" : "Why not this item?"),
      element("p.verdict", {}, verdict, " ", withCode(message), scored),
      folded(whyRequest()),
    ];
  },
});

const refreshSimilar = panel(byId("similar"), {
  load: () => send(similarRequest()),
  show: ({ items }) => [
    query.tags.size > 0 && hint("Among the items with the chosen tags."),
    rows(items, { ranked: true }),
    folded(similarRequest()),
  ],
  refused: (error) =>
    error.status === 404 ? hint("None: the model does not know this item.") : problem(error),
});

/** The server's messages put the names of fields in backticks. */
function withCode(message) {
  return message.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));
}

function folded(request) {
  return element("details", {}, element("summary", {}, "Request"), curlBlock(request));
}

addEventListener("open-item", ({ detail }) => {
  item = detail;
  fill(byId("item-title"), nameOf(item));
  fill(byId("item-facts"), facts(item));
  if (!dialog.open) dialog.showModal();
  byId("item-title").focus();
  for (const id of ["why", "similar"]) fill(byId(id));
  refreshWhy();
  refreshSimilar();
});
dialog.onclick = ({ target }) => {
  if (target === dialog) dialog.close(); // The card fills the dialog, so this was the backdrop.
};
on(["query", "server"], () => dialog.open && refreshWhy());
on(["server"], () => dialog.open && refreshSimilar());
