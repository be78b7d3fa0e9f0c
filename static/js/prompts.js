// Two prompts, compared as they are typed. One request is in flight at a time.

import { Chips } from "./chips.js";
import { keepTexts } from "./kept-texts.js";
import { $, changeAddress, copy, onPress, rememberAddress, request, showError, toast } from "./page.js";

const LONGEST_LINK = 4000;
const [form, result] = [$("#view"), $("#result")];
const kind = form.elements.kind.value;
const texts = keepTexts(form, `prompts ${kind}`);
const chips = new Chips(() => (changeAddress(settings()), refresh()));
const settings = () => ({ kind, tokenizers: chips.tokenizers });
rememberAddress(kind === "chat" ? "?kind=chat" : "");

let isOutdated = false;
async function refresh() {
  isOutdated = true;
  if (result.ariaBusy) return;
  result.ariaBusy = true;
  while (isOutdated) {
    isOutdated = false;
    const body = new URLSearchParams({ ...settings(), ...texts(), form: 1, exact: 1 });
    await request("prompts", { method: "POST", body })
      .then(async (response) => (result.innerHTML = await response.text()))
      .catch((error) => showError(result, error.message));
  }
  result.ariaBusy = null;
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => target.matches("textarea") && refresh());
onPress("#copy-link", () => {
  const link = `${location.origin}${location.pathname}?${new URLSearchParams({ ...texts(), ...settings() })}`;
  if (link.length > LONGEST_LINK) return toast("These prompts are too long for a link.");
  copy(link, "Link copied. It holds both prompts, and nothing is stored on the server.").catch((error) => toast(error.message));
});
if (Object.entries(texts()).some(([name, text]) => text !== JSON.parse(form.elements[name].dataset.exact))) refresh();
