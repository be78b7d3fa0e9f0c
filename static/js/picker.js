// The tokenizer picker. The server says what a name means, so Enter never picks one that only looks like it.

import { $, $$, on, onPress, request, toast } from "./page.js";

export function attachPicker(view) {
  let names = null; // chosen, but not yet drawn
  let refocus = false;
  let search = Promise.resolve(); // the latest one
  const current = () => names ?? view.tokenizers;
  const choose = (chosen) => {
    refocus = true;
    view.compare((names = chosen));
  };
  view.addEventListener("drawn", ({ detail }) => {
    if (!detail.tokenizers || detail.tokenizers !== names) return;
    names = null;
    if (refocus && document.activeElement === document.body) $(".picker summary").focus({ preventScroll: true });
    refocus = false;
  });

  onPress("#chips [name=add]", (button) => choose([...current(), button.value]));
  onPress("#chips [name=remove]", (button) => choose(current().filter((name) => name !== button.value)));
  on("click", ".picker:not([open]) > summary", ({ parentElement: picker }, event) => {
    event.preventDefault(); // opened here, so that the search field has the very next key
    picker.open = true;
    $("input", picker).focus();
  });

  async function showOffers(field) {
    const [typed, shown] = [field.value, $$("#chips [data-name]").map(({ dataset }) => dataset.name)];
    const html = await (await request(`live/offers?${new URLSearchParams({ typed, shown })}`)).text();
    if (field.value === typed) field.nextElementSibling.innerHTML = html;
  }
  on("input", ".picker input", (field) => (search = showOffers(field).catch((error) => showFailure(field, error))));
  const showFailure = (field, error) => field.nextElementSibling.replaceChildren(error.message);

  on("keydown", ".picker[open]", async (picker, event) => {
    const stops = () => $$("input, button:enabled", picker);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && !(event.key === "Enter" && event.target.matches("input"))) return;
    event.preventDefault();
    await search;
    if (step) stops()[stops().indexOf(event.target) + step]?.focus();
    else $(".exact button", picker)?.click();
  });

  on("click", ".picker [data-hub]", async (button) => {
    const body = new FormData();
    body.set("hub", button.dataset.hub);
    button.disabled = true;
    $("em", button).textContent = "downloading…";
    try {
      const { name, problems } = await (await request("tokenizers", { method: "POST", body })).json();
      choose([...current(), name]);
      view.dispatchEvent(new Event("stored"));
      const grave = problems.find(({ severity }) => severity === "error");
      if (grave) toast(`Added ${name}, but its check found a problem. ${grave.message}`);
    } catch (error) {
      $("small", button).replaceWith(Object.assign(document.createElement("small"), { textContent: error.message, className: "warn", role: "alert" }));
      $("em", button).textContent = "failed";
      button.disabled = false;
    }
  });
}
