// Puts a comparison page together.

import { ComparisonView } from "./comparison-view.js";
import { Box } from "./box.js";
import { Chat } from "./chat.js";
import { draftToRestore, keepDrafts, replacedDraft } from "./drafts.js";
import { acceptFiles } from "./files.js";
import { attachInspector } from "./inspector.js";
import { $, numbers, on, toast } from "./page.js";
import { attachPicker } from "./picker.js";
import { attachSharing, hasPackedText, linkTo, packedText } from "./sharing.js";
import { watchTokens } from "./tokens.js";
import { Undo } from "./undo.js";

const LOOKS = ["whitespace", "ids", "differences", "trained", "limit", "cuts", "price"]; // these change no token

const form = $("#view");
const { mode, textLimit } = form.dataset;
form.autocomplete = "off"; // the browser would restore the box without its line ends
const given = form.elements.original ? JSON.parse(form.elements.original.value) : form.elements.text.defaultValue;
const Source = mode === "chat" ? Chat : Box;
const undo = new Undo(() => source.get(), setText);
const source = new Source(form, given, { changed: (wish) => view.refresh(wish), remember: (...what) => undo.remember(...what), undo: () => undo.back() });
export const view = new ComparisonView(form, source);

export function setText(text, wish) {
  source.set(text);
  view.viewport.scroller.scrollTop = 0;
  view.refresh(wish);
}

export function replaceText(text) {
  if (source.get()) undo.remember("");
  setText(text);
}

let caret = 0;
function select(start, end) {
  source.select(start, end);
  caret = source.caret;
}

if (mode === "text") {
  // Opening a file moves the caret with no event, so it is also read whenever the box gets the focus.
  for (const type of ["input", "focus"]) source.area.addEventListener(type, () => (caret = source.caret));
  document.addEventListener("selectionchange", () => {
    if (document.activeElement !== source.area || source.caret === caret) return;
    const position = source.byteAt((caret = source.caret));
    view.show({ span: [position, position] });
  });
}

watchTokens(mode === "text" ? () => source.get() : null);
attachInspector(view, mode === "text" ? select : null);
attachPicker(view);
attachSharing(view);
acceptFiles(view, mode === "chat" ? (text) => source.paste(text) : replaceText);

form.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("input", ({ target }) => {
  if (target.form !== form || !view.settings.has(target.name) || target.name === "unit") return;
  view.refresh(target.name === "tokenizers" ? { tokenizers: [target.value] } : { look: LOOKS.includes(target.name) });
});

const go = () => $("#goto").value && view.show({ query: { unit: $("#unit").value, goto: $("#goto").value } });
on("click", "#go", go);
on("keydown", "#goto", (_, { key }) => key === "Enter" && go());
on("click", "[name=retry]", () => view.refresh({ retry: true }));
on("click", "button[data-token]", ({ dataset }) => view.show({ token: numbers(dataset.token) }));
on("click", "[data-place]", ({ dataset }) => {
  select(...numbers(dataset.place));
  view.show({ span: numbers(dataset.place) });
});
on("click", "[data-steps]", ({ dataset }) => view.step(Number(dataset.steps)));

const isLink = "given" in form.dataset || hasPackedText();
const draft = await draftToRestore(isLink);
export const isUntouched = !draft && !isLink;
if (draft) {
  // An address with settings but no text keeps its settings.
  const settings = (!location.search || draft.isThisEntrys) && new URLSearchParams(draft.settings);
  if (settings) view.settings = settings;
  setText(draft.text, settings ? { tokenizers: settings.getAll("tokenizers") } : {});
} else if (hasPackedText()) {
  const unpacked = packedText(mode === "chat" ? 2 * textLimit : textLimit);
  await unpacked.then(setText, () => (setText(""), toast("This link is damaged or cut short, so its text can't be read.")));
  if ("foreign" in form.dataset) source.templates?.hold();
} else if (source.get() !== given && mode === "chat") view.refresh();

// A reload counts as this site's own request, so the address must say that its templates are waiting.
if (isLink && source.templates?.isHeld) history.replaceState(history.state, "", (await linkTo(view)) ?? location.pathname);
const replaced = !isUntouched && !draft?.isTyped && (await replacedDraft());
if (replaced && replaced.text !== source.get()) undo.remember("A link took the place of what you had typed.", replaced.text);
const saveDraft = keepDrafts(view, draft?.isTyped ? null : source.get());
if (isLink) saveDraft();
addEventListener("hashchange", () => hasPackedText() && location.reload());
