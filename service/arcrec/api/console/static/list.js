// The recommendations, what has been asked for, and the same request with curl.

import { post, send } from "./api.js";
import { curlBlock } from "./curl.js";
import { byId, data, element, fill, hint } from "./dom.js";
import { panel, problem } from "./panel.js";
import { nameOf, rows } from "./rows.js";
import { change, on, query, requestBody, toggleOpinion, toggleTag } from "./state.js";
import { showDegraded } from "./status.js";

let last = { userId: undefined, ids: [] };

const request = () => post("v1/recommendations", { ...requestBody(), details: true });

/** The answer, with the user's own items marked: any in the list are among their best `k`. */
async function load() {
  const mayHoldOwn = query.userId !== null && query.seen !== "exclude";
  const [answer, own] = await Promise.all([
    send(request()),
    mayHoldOwn ? send(post("v1/recommendations", { ...requestBody(), seen: "only" })) : null,
  ]);
  const seen = new Set(own?.items.map((item) => item.id));
  return { ...answer, items: answer.items.map((item) => ({ ...item, seen: seen.has(item.id) })) };
}

const refresh = panel(byId("list"), {
  load,
  show(answer) {
    const earlier = last.userId === query.userId ? last.ids : null;
    const badge = (item, position) => earlier && movement(earlier.indexOf(item.id), position);
    last = { userId: query.userId, ids: answer.items.map((item) => item.id) };
    fill(byId("list-source"), source(answer.source));
    showDegraded(answer.degraded);
    const ignored = answer.ignored_ids.join(", ");
    return [
      ignored ? hint("The model does not know these, and ignores them: ", data(ignored)) : null,
      answer.items.length
        ? rows(answer.items, { ranked: true, badge })
        : element("p.empty", {}, "No item passes these filters."),
    ];
  },
  refused(error) {
    fill(byId("list-source"));
    showDegraded(false);
    return problem(error);
  },
});

function source(name) {
  const stranger = query.userId === null ? "" : "The model does not know this user. ";
  const meaning = {
    model: "From what the model has learnt about this user.",
    context: "Moved by likes, dislikes or recent events.",
    popular: `${stranger}These are the most popular items.`,
  };
  return [element("span.tag.accent", { title: "source" }, name), " ", meaning[name]];
}

function movement(before, now) {
  if (before < 0) return element("span.move.new", { title: "It was not in the last list" }, "new");
  if (before === now) return null;
  const [direction, arrow] = before > now ? ["up", "↑"] : ["down", "↓"];
  const title = `It was number ${before + 1}`;
  return element(`span.move.${direction}`, { title }, `${arrow}${Math.abs(before - now)}`);
}

function showRequest() {
  const choices = [
    ...[...query.opinions.values()].map(({ item, opinion }) =>
      choice(opinion, nameOf(item), () => toggleOpinion(item, opinion)),
    ),
    ...[...query.tags].map((tag) => choice("tagged", tag, () => toggleTag(tag))),
  ];
  fill(
    byId("list-title"),
    "For ",
    query.userId === null ? "a visitor" : ["user ", data(query.userId)],
  );
  fill(
    byId("choices"),
    choices.length ? choices : hint("Like or dislike an item. Nothing is stored."),
  );
  fill(byId("request"), curlBlock(request()));
  byId("reset").hidden = choices.length === 0;
}

function choice(kind, name, onclick) {
  const ariaLabel = `Remove ${kind} ${name}`;
  return element(`button.chip.choice.${kind}`, { onclick, ariaLabel }, data(name));
}

byId("reset").onclick = () => {
  change({ opinions: new Map(), tags: new Set() });
  byId("list-title").focus();
};
on(["query", "server"], showRequest);
on(["query", "server"], refresh);
