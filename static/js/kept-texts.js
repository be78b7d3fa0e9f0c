// The boxes of a small form. They keep their real line ends, and what is typed in them outlives the page.

import { ExactText } from "./exact.js";
import { $$, changeAddress } from "./page.js";

const inAddress = (name) => new URLSearchParams(location.search).get(name);

// Gives a function that reads the texts.
export function keepTexts(form, page) {
  const names = $$("textarea", form).map(({ name }) => name);
  const isLink = () => names.some((name) => inAddress(name) !== null);
  const storageKey = () => `${page} ${inAddress("draft") ?? ""}`;
  let draft = {};
  try {
    if (!isLink()) draft = JSON.parse(sessionStorage.getItem(storageKey())) ?? {};
  } catch {
    // storage is turned off
  }
  const boxes = $$("textarea", form).map((area) => new ExactText(area, draft[area.name] ?? JSON.parse(area.dataset.exact)));
  const texts = () => Object.fromEntries(boxes.map((box) => [box.area.name, box.get()]));
  let isTyped = false;
  form.addEventListener("input", ({ target }) => {
    if (!target.matches("textarea")) return;
    isTyped = true;
    // An edited link becomes a draft of its own, so that neither the link nor an earlier draft is written over.
    if (isLink()) changeAddress({ ...Object.fromEntries(names.map((name) => [name, null])), draft: Date.now() });
  });
  for (const type of ["beforeunload", "pagehide"]) {
    addEventListener(type, (event) => {
      try {
        if (isTyped) sessionStorage.setItem(storageKey(), JSON.stringify(texts()));
      } catch {
        event.preventDefault(); // too long to keep, so the browser asks first
      }
    });
  }
  return texts;
}
