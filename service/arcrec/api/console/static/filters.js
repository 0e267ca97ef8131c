// Seen items, the length of the list, and tags.

import { get, send } from "./api.js";
import { byId, counted, data, element, hint } from "./dom.js";
import { onTyping, panel } from "./panel.js";
import { change, on, query, toggleTag } from "./state.js";

const TAGS_SHOWN = 16;
const NO_TAGS = "No item has tags. Give training an item file that has them.";

const search = byId("tag-search");

const refresh = panel(byId("tags"), {
  load: () => send(get("v1/tags", { q: search.value, k: TAGS_SHOWN })),
  show: ({ tags, total }) => [
    ...tags.map(tagChip),
    total > tags.length && hint(`Type to find ${counted(total - tags.length, "more tag")}.`),
    !total && hint(search.value ? "No tag matches." : NO_TAGS),
  ],
});

function tagChip({ tag, items }) {
  const properties = {
    value: tag,
    ariaPressed: String(query.tags.has(tag)),
    title: counted(items, "item"),
    onclick: () => toggleTag(tag),
  };
  const count = element("small", { ariaHidden: "true" }, items.toLocaleString("en"));
  return element("button.chip", properties, data(tag), count);
}

byId("seen").onchange = ({ target }) => change({ seen: target.value });
byId("k").onchange = ({ target }) => change({ k: Number(target.value) });
onTyping(search, refresh);
on(["server"], refresh);
on(["query"], () => {
  for (const chip of byId("tags").querySelectorAll(".chip")) {
    chip.ariaPressed = String(query.tags.has(chip.value));
  }
});
