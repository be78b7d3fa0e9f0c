// The workshop's fields: what is typed outlives the page, and a list of tokens shows how it is read.

import { $, $$, on, request } from "./page.js";
import { store, stored } from "./storage.js";

const KEY = "workshop fields";
const typedFields = () => $$(".workshop :is(textarea, select, input:not([type=file]))");
const valueName = (field) => (field.type === "checkbox" ? "checked" : "value");

// `addRow` makes room for one more token to add.
export function keepFields(addRow) {
  const { rows = 0, values = [] } = stored(KEY) ?? {};
  while ($("#new-tokens").children.length < rows) addRow();
  typedFields().forEach((field, i) => (field[valueName(field)] = values[i] ?? field[valueName(field)]));
  for (const select of $$(".workshop select")) if (select.selectedIndex < 0) select.selectedIndex = 0;
  addEventListener("beforeunload", (event) => {
    const values = typedFields().map((field) => field[valueName(field)]);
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
