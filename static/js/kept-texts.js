// The boxes of a small form. They keep their real line ends, and what is typed in them outlives the page.

import { ExactText } from "./exact.js";
import { $, $$, changeAddress } from "./page.js";
import { store, stored } from "./storage.js";

const inAddress = (name) => new URLSearchParams(location.search).get(name);

// Gives a function that reads the texts.
export function keepTexts(form, page) {
  const areas = $$("textarea", form);
  const isLink = () => areas.some(({ name }) => inAddress(name) !== null);
  const key = () => `${page} ${inAddress("draft") ?? ""}`;
  const draft = (!isLink() && stored(key())) || {};
  const boxes = areas.map((area) => new ExactText(area, draft[area.name] ?? JSON.parse(area.dataset.exact)));
  const texts = () => Object.fromEntries(boxes.map((box) => [box.area.name, box.get()]));

  const lastTypedAt = stored(`${page} address`);
  if (isLink() && lastTypedAt) [$("#replaced a").href, $("#replaced").hidden] = [lastTypedAt, false];

  let isTyped = false;
  form.addEventListener("input", ({ target }) => {
    if (!target.matches("textarea")) return;
    isTyped = true;
    // An edited link becomes a draft of its own, so that neither the link nor an earlier draft is written over.
    if (isLink()) changeAddress({ ...Object.fromEntries(areas.map(({ name }) => [name, null])), draft: Date.now() });
  });
  for (const type of ["beforeunload", "pagehide"]) {
    addEventListener(type, (event) => {
      if (isTyped && !(store(key(), texts()) && store(`${page} address`, location.href))) event.preventDefault(); // the browser asks first
    });
  }
  return texts;
}
