// The Vocabulary page: its search is kept in the address, and what it finds can be copied.

import { $, copy, counted, on, onPress, rememberAddress, request, showError, toast } from "./page.js";
import { keepValue } from "./storage.js";

rememberAddress();
const keepBias = () => $("#bias") && keepValue($("#bias"));
keepBias();
on("input", "#search", (form) => history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`));

function afterSearch() {
  keepBias();
  const link = $("#found [data-link]")?.dataset.link;
  if (link) history.replaceState(null, "", link);
  if ($("#found [data-pending]")) setTimeout(() => htmx.trigger("#search", "poll"), 300);
}
on("htmx:after:swap", "#search", afterSearch);
on("htmx:error", "#search", () => showError($("#found"), "The server can't be reached."));
if ($("#found [data-pending]")) afterSearch();

on("htmx:before:request", "#search", () => ($("#found").ariaBusy = true));
for (const type of ["htmx:after:swap", "htmx:error"]) on(type, "#search", () => ($("#found").ariaBusy = null));

onPress("#matches [data-copy]", async ({ dataset }) => {
  try {
    const ids = await (await request(`live/matches${$("#matches").dataset.query}`)).json();
    const value = dataset.copy === "list" ? ids : Object.fromEntries(ids.map((id) => [id, Number($("#bias").value)]));
    await copy(JSON.stringify(value), `Copied ${counted(ids.length, "ID")}.`);
  } catch (error) {
    toast(error.message);
  }
});
