// The versions in the registry, and the two actions that change which one is served.

import { get, post, put, send } from "./api.js";
import { byId, counted, element, fill, hint } from "./dom.js";
import { ADMIN_KEY, keyButton } from "./keys.js";
import { panel, problem } from "./panel.js";
import { figures } from "./quality.js";
import { announce, on } from "./state.js";

const container = byId("versions");
const outcome = element("div", { role: "status" });
let switching = false;

export const refreshVersions = panel(container, {
  load: () => send(get("admin/models")),
  show: (registry) => [heading(registry), outcome, ...registry.models.map(card)],
  refused(error) {
    if (error.status !== 401) return problem(error);
    return element(
      "div.card.locked",
      {},
      element("h2", {}, "Versions need the admin key"),
      hint("With it you can compare their quality, activate one and roll back."),
      keyButton(ADMIN_KEY),
    );
  },
});

function heading({ models, previous }) {
  const title = element("h2", {}, counted(models.length, "version"));
  const note = models.length ? "Every worker follows the active one." : "arcrec train makes one.";
  const onclick = () => switchTo(previous, post("admin/models/rollback"));
  const rollBack = previous && element("button", { onclick }, `Roll back to ${previous}`);
  return element("header", {}, element("div", {}, title, hint(note)), rollBack);
}

function card(model) {
  const { version, active } = model;
  const onclick = () => switchTo(version, put("admin/models/active", { version }));
  const action = active
    ? element("span.tag.accent", {}, "active")
    : !model.problem &&
      element("button", { onclick, ariaLabel: `Activate ${version}` }, "Activate");
  const title = element("div", {}, element("h3", {}, version), !model.problem && summary(model));
  const content = model.problem ? element("p.problem", {}, model.problem) : quality(model);
  const header = element("header", {}, title, action);
  return element(active ? "article.card.active" : "article.card", {}, header, content);
}

function summary({ created, algorithm, metric, dim, users, items, index }) {
  const when = new Date(created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const sizes = [counted(dim, "dimension"), counted(users, "user"), counted(items, "item")];
  return hint([when, algorithm, metric, ...sizes, `${index} index`].join(" · "));
}

function quality(model) {
  const measured = Object.keys(model.quality).length > 0;
  if (!measured) return hint("Its quality was not measured.");
  const { first_time: firstTime, ...overall } = model.quality;
  if (!firstTime) return section("Quality on held-out events: higher scores are better", overall);
  return [
    section("Quality on items that are new to their user: higher scores are better", firstTime),
    section("On all items: repeats count, and only the model has a bonus for them", overall),
  ];
}

function section(title, fields) {
  return element("section.nested", {}, element("h4", {}, title), figures(fields));
}

async function switchTo(version, request) {
  if (switching || !confirm(`Serve ${version} to all users from now on?`)) return;
  switching = true;
  fill(outcome, element("p.notice.good", {}, `Checking and loading ${version}…`));
  try {
    const answer = await send(request);
    fill(outcome, element("p.notice.good", {}, `${answer.version} is now active.`));
  } catch (error) {
    fill(outcome, element("p.notice", {}, error.message));
  }
  switching = false;
  outcome.scrollIntoView({ block: "nearest" });
  announce("server");
}

on(["server"], () => container.hidden || refreshVersions());
