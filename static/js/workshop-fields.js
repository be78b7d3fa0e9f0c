// The workshop's fields: what is typed outlives the page, and a list of tokens shows how it is read.

import { $, $$, on, request } from "./page.js";
import { fill, store, stored, valuesOf } from "./storage.js";

const KEY = "workshop fields";
const typedFields = () => $$(".workshop :is(textarea, select, input:not([type=file]))");

// `addRow` makes room for one more token to add.
export function keepFields(addRow) {
  const { rows = 0, values } = stored(KEY) ?? {};
  while ($("#new-tokens").children.length < rows) addRow();
  fill(typedFields(), values);
  for (const select of $$(".workshop select")) if (select.selectedIndex < 0) select.selectedIndex = 0;
  addEventListener("beforeunload", (event) => {
    const values = valuesOf(typedFields());
    if (!store(KEY, { rows: $("#new-tokens").children.length, values })) event.preventDefault(); // the browser asks first
  });
  $$(".workshop textarea").forEach(preview);
}

async function preview(field) {
  const [place, text] = [$(`[data-preview="${field.name}"]`, field.form), field.value];
  if (!place || !text) return place?.replaceChildren();
  const response = await request(`workshop/preview?field=${field.name}`, { method: "POST", body: new URLSearchParams({ text }) }).catch(() => null);
  const html = (await response?.text()) ?? "";
  if (field.value === text) place.innerHTML = html;
}
on("input", ".workshop textarea", preview);

// A browser refuses to send a file that has changed since it was chosen, and doesn't say why.
export async function whyUnreadable(form) {
  for (const file of $$("[type=file]", form).flatMap((input) => [...input.files])) {
    const isReadable = await file.slice(0, 1).arrayBuffer().catch(() => null);
    if (!isReadable) return `${file.name} has changed or moved since it was chosen. Choose it again.`;
  }
  return null;
}
