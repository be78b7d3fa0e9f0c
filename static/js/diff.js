// Two tokenizers. The address names them, and each change compares them again.

import { withoutWeights } from "./gguf.js";
import { Job } from "./job.js";
import { keepTexts } from "./kept-texts.js";
import { $, changeAddress, on, onPress, rememberAddress, request, showError } from "./page.js";

const [form, result, secondReading] = [$("#pair"), $("#result"), $("#second-reading")];
const { a, b } = form.elements;
const texts = keepTexts(form, "diff");
const job = new Job($(".job"));
const withSecondReading = new Set(secondReading?.dataset.for.split(" "));

async function compare() {
  const pair = { a: a.value, b: b.value };
  changeAddress(pair);
  if (secondReading) secondReading.hidden = !withSecondReading.has(a.value);
  result.ariaBusy = true;
  try {
    const html = await job.run("live/diff", new URLSearchParams({ ...pair, ...texts(), exact: 1 }), "Starting");
    if (html === null) return;
    result.innerHTML = html;
  } catch (error) {
    showError(result, error.name === "AbortError" ? "The comparison was cancelled." : error.message);
  }
  result.ariaBusy = null;
}

// `add` asks the server to store a tokenizer, which then takes one side.
async function store(side, doing, add) {
  job.cancel();
  await new Promise(setTimeout); // until a cancelled comparison has said so
  result.replaceChildren(Object.assign(document.createElement("p"), { className: "notice", textContent: doing }));
  try {
    const { name, has_second_reading } = await (await add()).json();
    for (const select of [a, b]) if (![...select.options].some(({ value }) => value === name)) select.add(new Option(name));
    if (has_second_reading) withSecondReading.add(name);
    side.value = name;
    compare();
  } catch (error) {
    showError(result, error.message);
  }
}

form.addEventListener("submit", (event) => (event.preventDefault(), compare()));
on("change", "#pair select", compare);
on("input", "#pair textarea", () => $("#on-own-text")?.remove()); // it was said of another text
onPress("#swap", () => (([a.value, b.value] = [b.value, a.value]), compare()));
onPress("#second-reading", () => store(b, "transformers is reading the files…", () => request(`tokenizers/${a.value}/transformers`, { method: "POST" })));
on("change", "[data-side]", (input) => {
  const files = [...input.files];
  input.value = "";
  store(form.elements[input.dataset.side], "Reading the files…", async () => {
    const body = new FormData();
    for (const file of files) body.append("file", await withoutWeights(file));
    return request("tokenizers", { method: "POST", body });
  });
});
rememberAddress();
compare();
