// The text and settings outlive a reload, an error page, Back and a visit to another page. They stay in this tab.
// Each history entry holds its own draft, and session storage holds each page's latest.

import { deflate, inflate } from "./packing.js";
import { $ } from "./page.js";
import { store, stored } from "./storage.js";

const SAVE_AFTER_MS = 800;
const PACK_FROM = 1_000_000; // characters. Session storage holds five million, for all pages together.
const entry = history.state?.entry ?? Math.random();
history.replaceState({ ...history.state, entry }, "");

async function read(key) {
  const draft = stored(key);
  return draft?.packed ? { ...draft, text: await inflate(bytesOf(draft.packed)) } : draft;
}

// Fifteen bits to a character, which JSON and storage both take as they are.
function textOf(bytes) {
  const units = [];
  let [bits, count] = [0, 0];
  for (const byte of bytes) {
    [bits, count] = [((bits << 8) | byte) & 0x7fffff, count + 8];
    if (count >= 15) units.push(((bits >> (count -= 15)) & 0x7fff) + 0x100);
  }
  units.push(((bits << (15 - count)) & 0x7fff) + 0x100);
  return { size: bytes.length, units: new TextDecoder("utf-16").decode(Uint16Array.from(units)) };
}

function bytesOf({ size, units }) {
  const bytes = new Uint8Array(size);
  for (let i = 0, at = 0, bits = 0, count = 0; i < units.length; i++) {
    bits = ((bits << 15) | (units.charCodeAt(i) - 0x100)) & 0x3fffff;
    for (count += 15; count >= 8; ) bytes[at++] = bits >> (count -= 8);
  }
  return bytes;
}

export const latestDraft = (path = location.pathname) => read(`draft ${path}`);

export async function draftToRestore(isLink) {
  const latest = await latestDraft();
  const draft = latest?.entry === entry ? latest : (history.state.draft ?? (isLink ? null : latest));
  return draft && { ...draft, isThisEntrys: draft.entry === entry };
}

// What the user had typed before a link took its place. It is kept until the next link replaces other typed text.
export async function replacedDraft() {
  const [latest, key] = [await latestDraft(), `replaced ${location.pathname}`];
  if (!latest?.isTyped || latest.entry === entry) return read(key);
  store(key, { ...latest, text: latest.packed ? undefined : latest.text });
  return latest;
}

// `given` is the text that the page opened with, unless the user had typed that.
export function keepDrafts(view, given) {
  let timer;
  let version = 0;
  let savedVersion = 0;

  function save(isLeaving = false) {
    clearTimeout(timer);
    if (savedVersion === version) return;
    const [text, saving, key] = [view.source.get(), version, `draft ${location.pathname}`];
    const draft = { entry, text, settings: String(view.settings), isTyped: text !== given && text !== "" };
    history.replaceState({ entry, draft }, "");
    if ((text.length < PACK_FROM || isLeaving) && store(key, draft)) return (savedVersion = saving);
    deflate(text).then((bytes) => saving === version && store(key, { ...draft, text: undefined, packed: textOf(bytes) }) && (savedVersion = saving));
  }

  function changed() {
    version++;
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_AFTER_MS);
  }

  // Once the text is edited, the address and the example's words no longer describe it.
  function leaveTheLink() {
    if (!(location.search || location.hash) || view.source.get() === given) return;
    history.replaceState(history.state, "", location.pathname);
    $(".notice.example")?.remove();
  }

  view.addEventListener("change", () => (leaveTheLink(), changed()));
  view.addEventListener("drawn", ({ detail }) => detail.tokenizers && changed());
  addEventListener("pagehide", () => save(true));
  addEventListener("beforeunload", (event) => {
    save(true);
    if (savedVersion !== version && view.source.get() !== given) event.preventDefault(); // the browser asks first
  });
  return changed;
}
