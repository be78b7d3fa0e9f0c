// Links, copies, downloads and printing. A link holds everything, so the server stores nothing.

import { deflate, inflate } from "./packing.js";
import { $, copy, decode, onPress, request, save, toast } from "./page.js";

const LONGEST_QUERY = 4000; // proxies refuse addresses not much longer

export async function linkTo(view) {
  const [query, text] = [view.settings, view.source.get()];
  for (const [name, value] of [...query]) if (!value || ["form", "unit"].includes(name)) query.delete(name);
  if (!query.has("tokenizers")) query.set("tokenizers", "");
  const start = `${location.origin}${location.pathname}?${query}`;
  const short = text.length < LONGEST_QUERY && `${start}&${new URLSearchParams({ text })}`;
  // Chat and mail programs take a last full stop for the sentence's.
  if (short && short.length < LONGEST_QUERY) return short.replace(/[.*_+-]$/, (sign) => `%${(sign === "+" ? 32 : sign.charCodeAt(0)).toString(16).toUpperCase()}`);
  const packed = await deflate(text);
  if (packed.length > view.form.dataset.linkLimit) return null;
  const base64 = btoa(Array.from(packed, (byte) => String.fromCharCode(byte)).join(""));
  return `${start}#z=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

export const hasPackedText = () => location.hash.startsWith("#z=");

export async function packedText(limit) {
  const bytes = Uint8Array.from(atob(location.hash.slice(3).replaceAll("-", "+").replaceAll("_", "/")), (char) => char.charCodeAt(0));
  return inflate(bytes, limit);
}

// What an export leaves out.
const noteOf = (response) => decodeURIComponent(response.headers.get("Tokenprism-Note") ?? "");

export function attachSharing(view) {
  const exported = (to, column = 0) =>
    request(`live/${view.form.dataset.mode}/export?${view.settings}&to=${to}&column=${column}`, { method: "POST", body: view.source.get() });
  const onClick = (selector, act) => onPress(selector, (button) => act(button.dataset).catch((error) => toast(error.message)));

  onClick("#copy-link", async () => {
    const address = await linkTo(view);
    if (address) return copy(address, "Link copied. It holds the text, and nothing is stored on the server.");
    toast("This text is too long for a link, even compressed. Download it as one HTML file instead.");
    $("[data-download=html]").closest("details").open = true;
    $("[data-download=html]").focus();
  });
  onClick("[data-copy]", async ({ copy: to, column }) => {
    const response = await exported(to, column);
    const text = decode(await response.arrayBuffer());
    if (!text) return toast("There is nothing to copy.");
    await copy(text, `Copied. ${noteOf(response)}`.trim());
  });
  onClick("[data-download]", async ({ download: to, column }) => {
    const response = await exported(to, column);
    save(await response.blob(), `tokens.${to}`);
    if (noteOf(response)) toast(`Downloaded. ${noteOf(response)}`);
  });
  onClick("#print", async () => {
    await view.drawMost();
    print();
  });
}
