// What every page needs: its helpers, and menus that close.

import { store, stored } from "./storage.js";

export const $ = (selector, parent = document) => parent.querySelector(selector);
export const $$ = (selector, parent = document) => [...parent.querySelectorAll(selector)];
export const address = (path) => new URL(`../../${path}`, import.meta.url).href; // right under any path prefix
export const numbers = (text) => text.split(" ").map(Number);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const encode = (text) => new TextEncoder().encode(text);
export const decode = (bytes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);

// Listens on the document, so that it holds for whatever htmx swaps in.
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

// For a button that must not act twice on a double click, whose second click may land on what took its place.
export const onPress = (selector, handle) => on("click", selector, (element, event) => event.detail < 2 && handle(element, event));

// Rejects with the server's own words.
export async function request(path, options) {
  const response = await fetch(address(path), options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server can't be reached.");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ detail: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(answer.detail), { status: response.status });
}

export function showError(parent, message) {
  parent.replaceChildren(Object.assign(document.createElement("p"), { className: "notice error", textContent: message }));
}

let toastTimer;
export function toast(message) {
  $("#toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").textContent = ""), 1500 + 50 * message.length);
}

export async function copy(text, message) {
  if (navigator.clipboard) await navigator.clipboard.writeText(text);
  else {
    // The clipboard API exists only on https and localhost.
    const fill = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault(), event.stopPropagation());
    addEventListener("copy", fill, { once: true, capture: true });
    if (!document.execCommand("copy")) throw new Error("The browser doesn't allow copying here.");
  }
  toast(message);
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Sets these fields in the address, and takes out those that are null.
export function changeAddress(fields) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(fields)) value === null ? query.delete(name) : query.set(name, value);
  history.replaceState(null, "", `?${query}`);
}

// For a page whose settings are in its address. Its link in the header or the tabs then leads back to them.
let ownLink;
export function rememberAddress(linksQuery = "") {
  ownLink = location.pathname + linksQuery;
  addEventListener("pagehide", () => store(`address ${ownLink}`, location.search));
}
on("click", "nav a", (link) => {
  link.dataset.plain ??= link.pathname + link.search;
  const kept = link.dataset.plain !== ownLink && stored(`address ${link.dataset.plain}`);
  if (kept) link.search = kept;
});

document.documentElement.classList.add("live");
htmx.process(document.body); // left alone, it starts on a timer, and misses whatever we ask of it before that

document.addEventListener("click", ({ target }) => {
  const chosen = target.closest(".menu:not(.picker) li");
  for (const menu of $$(".menu[open]")) if (chosen || !menu.contains(target)) menu.open = false;
});
on("keydown", ".menu[open]", (menu, { key }) => {
  if (key !== "Escape") return;
  menu.open = false;
  $("summary", menu).focus();
});
