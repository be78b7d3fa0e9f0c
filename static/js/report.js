// The Files page. The files stay here, and are sent again whenever they must be counted again.

import { Chips } from "./chips.js";
import { chosenFiles, droppedFiles, withoutIgnored } from "./folders.js";
import { Job } from "./job.js";
import { $, $$, address, counted, on, onPress, rememberAddress, request, save, showError, toast } from "./page.js";
import { fill, store, stored, valuesOf } from "./storage.js";

const RECOUNT_AFTER_MS = 600;

const [form, result] = [$("#view"), $("#result")];
const job = new Job($(".job"));
const chips = new Chips(count);
const viewpoint = new URLSearchParams([...new URLSearchParams(location.search)].filter(([name]) => /^(price:|baseline)/.test(name)));
let files = []; // none stands for the sample
let isOutdated = false; // whether a field has been typed in since the last count began
let recount;
rememberAddress();

// How to read the files is remembered by their name, since a reload makes the user choose them again.
const readingKey = () => `reading of ${$("#chosen b").textContent}`;
const readingFields = $$(".strip [name]:not([name=limit])", form);

function settings(sent = files) {
  const body = new FormData(form);
  body.delete("file");
  if (!chips.tokenizers.length) body.set("tokenizers", ",");
  for (const file of sent) body.append("file", file);
  return body;
}

function keepSettings() {
  store(readingKey(), valuesOf(readingFields));
  const prices = [...viewpoint].filter(([name, value]) => name !== "baseline" && value);
  const limit = form.elements.limit.value ? [["limit", form.elements.limit.value]] : [];
  history.replaceState(null, "", `?${new URLSearchParams([["tokenizers", chips.tokenizers], ...limit, ...prices])}`);
}

async function count() {
  clearTimeout(recount);
  isOutdated = false;
  keepSettings();
  result.ariaBusy = true;
  try {
    const html = await job.run(`live/report?${viewpoint}`, settings(), "Sending the files");
    if (html === null) return;
    result.innerHTML = html;
  } catch (error) {
    const isStale = files.length && !(await Promise.all(files.map((file) => file.slice(0, 1).arrayBuffer())).catch(() => null));
    const why = isStale ? "A file has changed or moved since it was chosen. Choose it again." : error.message;
    showError(result, error.name === "AbortError" ? "The count was cancelled." : why);
    result.firstChild.append(" ", Object.assign(document.createElement("button"), { textContent: "Count again", onclick: count }));
  }
  result.ariaBusy = isOutdated || null;
}

async function use(finding) {
  try {
    const found = await withoutIgnored(await finding);
    const [size, { bytes, files: most }] = [found.reduce((sum, file) => sum + file.size, 0), form.dataset];
    if (!found.length) throw new Error("There are no files there.");
    if (size > bytes || found.length > most) {
      throw new Error(`This page takes ${bytes / 1e6} MB in ${counted(Number(most), "file")}. The command tokenprism report takes any size.`);
    }
    // Fields that gave a report were meant for the last files. Those that gave none may have been typed for these.
    if ($("#report") && !job.isRunning) form.elements.field.value = form.elements.group_by.value = "";
    else store(readingKey(), null);
    files = found;
    const names = [...new Set(files.map(({ name }) => name.split("/")[0]))];
    const title = names.length > 3 ? counted(files.length, "file") : names.join(", ");
    $("#chosen").replaceChildren(Object.assign(document.createElement("b"), { textContent: title }));
    form.elements.group_by.placeholder = "file";
    fill(readingFields, stored(readingKey()));
    viewpoint.delete("baseline");
    count();
  } catch (error) {
    toast(error.message);
  }
}

// The server keeps what it found for a while. If it has forgotten, the files are counted again.
async function kept(to) {
  const ask = () => request(`live/report/${$("#report").dataset.key}?to=${to}&${viewpoint}`);
  if (job.isRunning || !$("#report")) throw new Error("There is no finished report yet.");
  return ask().catch((error) => (error.status === 410 ? count().then(ask) : Promise.reject(error)));
}

on("change", "#files, #folder", (input) => {
  if (input.files.length) use(chosenFiles(input));
  input.value = "";
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", type === "dragover");
    if (type === "drop") use(droppedFiles(event.dataTransfer));
  });
}
form.addEventListener("submit", (event) => event.preventDefault());
on("keydown", ".strip input", (input, event) => event.key === "Enter" && (event.preventDefault(), input.blur(), input.focus()));
on("input", ".strip [name]", (field) => {
  result.ariaBusy = isOutdated = true;
  keepSettings();
  clearTimeout(recount);
  if (field.name === "limit") recount = setTimeout(count, RECOUNT_AFTER_MS); // whereas half a field's name is an error
});
for (const type of ["change", "focusout"]) on(type, ".strip [name]", () => isOutdated && count());
onPress("[data-field]", ({ dataset }) => ((form.elements.field.value = dataset.field), count()));
onPress("[data-as-text]", () => ((form.elements.as_text.checked = true), count()));

let latestLook;
on("input", "#report [name]", async ({ name, value }) => {
  viewpoint.set(name, value);
  keepSettings();
  const own = (latestLook = {});
  try {
    const text = await (await kept("page")).text();
    if (own === latestLook) await htmx.swap({ text, target: $("#report"), sourceElement: form, swap: "innerMorph" });
  } catch (error) {
    toast(error.message);
  }
});

onPress("[data-download]", ({ dataset }) => {
  kept(dataset.download).then(async (response) => save(await response.blob(), `report.${dataset.download}`), (error) => toast(error.message));
});

// In a new tab, since this one holds the files. It is opened at once, or the browser would take it for a pop-up.
onPress("[data-file]", async ({ dataset }) => {
  const [tab, body] = [open(), settings(files.filter(({ name }) => name === dataset.file).slice(0, 1))];
  for (const name of ["line", "item"]) body.set(name, dataset[name]);
  body.set("as_text", "isText" in dataset);
  body.delete("group_by");
  try {
    (tab ?? window).location = address((await (await request("live/row", { method: "POST", body })).json()).link);
  } catch (error) {
    tab?.close();
    toast(error.message);
  }
});

const usual = String(valuesOf(readingFields));
fill(readingFields, stored(readingKey()));
if (String(valuesOf(readingFields)) !== usual) count();
