// Training, with its progress and a way to cancel it.

import { Job } from "./job.js";
import { $, on, showError } from "./page.js";
import { whyUnreadable } from "./workshop-fields.js";

const form = $("#train form");
const job = new Job($(".job", form));
let lastTraining; // the server keeps no corpus, so its unprotected twin is trained from this

async function train(body) {
  if (job.isRunning) return;
  $("#start").disabled = true;
  try {
    const text = await job.run("workshop/train", body, "Sending the text");
    await htmx.swap({ text, target: $("#report"), sourceElement: form, swap: "innerHTML" });
  } catch (error) {
    const cancelled = error.name === "AbortError" && "Training was cancelled. Nothing was stored.";
    showError($("#report"), cancelled || ((await whyUnreadable(form)) ?? error.message));
  }
  $("#start").disabled = false;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  train((lastTraining = new FormData(form)));
});
$("#digits").addEventListener("click", () => {
  const field = form.elements.protected;
  const lines = field.value.split("\n");
  const missing = [..."0123456789"].filter((digit) => !lines.includes(digit));
  field.focus();
  field.setSelectionRange(field.value.length, field.value.length);
  // As if typed, so that the browser can undo it.
  if (missing.length) document.execCommand("insertText", false, `${lines.at(-1) ? "\n" : ""}${missing.join("\n")}\n`);
});
addEventListener("beforeunload", (event) => job.isRunning && event.preventDefault()); // leaving cancels it
on("click", "[data-unprotected]", ({ dataset }) => {
  lastTraining.set("beside", dataset.unprotected);
  train(lastTraining);
});
