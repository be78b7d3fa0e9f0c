// Keeps the columns in step with their source. One request is in flight at a time, and the next one
// reads the source as it is by then, so no keystroke is lost and no stale work queues up.

import { $, $$, numbers, showError } from "./page.js";
import { keepInView, light, spanOf, tokenAt, tokenNear } from "./tokens.js";
import { posting } from "./text-sync.js";
import { Viewport } from "./viewport.js";

const NOT_SETTINGS = ["text", "original", "line_ends", "goto"];
const RETRY_MS = 1500;
const POLL_MS = 300;
const LAG_MS = 400; // a timer, since a delayed CSS transition would have the columns painted anew at each keystroke

export class ComparisonView extends EventTarget {
  viewport = new Viewport();
  #wanted = {}; // what the next request is for
  #asked = null; // what the one in flight is for
  #timer;
  #lagTimer;

  constructor(form, source) {
    super();
    Object.assign(this, { form, source, alert: $("#alert"), element: $("#comparison") });
    this.alert.addEventListener("htmx:before:request", ({ detail }) => this.#prepare(detail.ctx));
    this.alert.addEventListener("htmx:before:swap", ({ detail }) => {
      this.#asked.anchor = this.viewport.anchor;
      // Most of what is drawn outlives a keystroke, and what stays in the page needn't be laid out or painted again.
      if (this.#asked.caret) for (const task of detail.tasks) if (task.type === "partial") task.swapSpec.style = "innerMorph";
    });
    this.alert.addEventListener("htmx:after:swap", ({ detail }) => this.#answered(detail.ctx.response.status));
    this.alert.addEventListener("htmx:error", () => this.#offline());
    for (const [target, type] of [[this.viewport.scroller, "scroll"], [window, "resize"]]) {
      target.addEventListener(type, () => this.#fill(), { passive: true });
    }
    this.#poll();
  }

  get settings() {
    const fields = [...this.form.elements].filter((field) => field.name && field.type !== "submit" && !NOT_SETTINGS.includes(field.name));
    return new URLSearchParams(fields.map((field) => [field.name, field.type === "checkbox" ? (field.checked ? "on" : "off") : field.value]));
  }

  // All but the tokenizers, whose chips the server draws.
  set settings(settings) {
    for (const field of this.form.elements) {
      if (field.type === "hidden" || !settings.has(field.name)) continue;
      field[field.type === "checkbox" ? "checked" : "value"] = field.type === "checkbox" ? settings.get(field.name) === "on" : settings.get(field.name);
    }
    // Decode's choice of a list has no field until the paste has been read.
    if (settings.get("choice")) $("#reading").replaceChildren(Object.assign(document.createElement("input"), { type: "hidden", name: "choice", value: settings.get("choice") }));
  }

  get tokenizers() {
    return $$("[name=tokenizers]", this.form).map((field) => field.value);
  }

  compare(tokenizers) {
    this.refresh({ tokenizers });
  }

  // After the source or a setting has changed.
  refresh(wish = {}) {
    this.dispatchEvent(new CustomEvent("change", { detail: wish }));
    this.#lagTimer ??= setTimeout(() => (this.element.ariaBusy = true), LAG_MS);
    this.#ask({ ...wish, changed: true });
  }

  // Brings a span, a token or a place that the server works out into view.
  show(wish) {
    const token = wish.token && tokenAt(...wish.token);
    if (!this.#asked && (token || (wish.span && this.viewport.holds(wish.span[0])))) this.#arrive(wish);
    else this.#ask({ jump: wish });
  }

  // Goes so many differences on, or back. Presses add up while a request is in flight.
  step(count) {
    this.#ask({ jump: { steps: (this.#wanted.jump?.steps ?? 0) + count } });
  }

  // Draws as much as a page may hold, as for printing.
  drawMost() {
    return new Promise((resolve) => this.#ask({ most: resolve }));
  }

  #ask(wish) {
    Object.assign(this.#wanted, wish);
    htmx.trigger(this.alert, "refresh");
  }

  #fill() {
    if (!this.#asked && !this.element.classList.contains("stale") && this.viewport.isShort) this.#ask({ scroll: true });
  }

  #prepare(context) {
    const wish = (this.#asked = this.#wanted);
    this.#wanted = {};
    clearTimeout(this.#timer);
    const query = this.settings;
    if (wish.tokenizers) {
      query.delete("tokenizers");
      for (const name of wish.tokenizers) query.append("tokenizers", name);
    }
    const flags = { chips: wish.tokenizers, retry: wish.retry, rows: !wish.changed };
    for (const name in flags) if (flags[name]) query.set(name, 1);
    for (const [name, value] of Object.entries(this.#where(wish))) query.set(name, value);
    context.request.action += `?${query}`;
    const text = this.source.get();
    context.fetch = posting(text);
    wish.broken = !text.isWellFormed();
  }

  // Few rows while typing, where each costs time. More while scrolling on from those drawn.
  #where(wish) {
    const { lines, width } = this.viewport.room;
    if (wish.caret && this.form.dataset.mode === "text") wish.position = this.source.byteAt(this.source.caret);
    const around = { above: Math.ceil(lines / 2) + 1, below: Math.ceil(lines / 2) + 1, width };
    const { span, token, query, steps } = wish.jump ?? {};
    if (steps !== undefined) {
      // From the last place shown, or if that has been scrolled away, from the top of the view.
      return { ...around, steps, at: this.viewport.shows(this.place) ? this.place + (steps > 0) : this.viewport.anchor.position };
    }
    if (wish.jump) return { ...around, ...(span ? { at: span[0] } : token ? { unit: token[0], goto: token[1] + 1 } : query) };
    const nearby = Math.min(wish.position, this.viewport.size);
    const jumped = wish.position - nearby > 200 || !this.viewport.shows(nearby);
    if (wish.position !== undefined && jumped) return { ...around, at: wish.position };
    const at = this.viewport.anchor.position;
    if (wish.most) return { at, width };
    return wish.scroll && this.viewport.holds(at) ? { at, width, above: lines * 2, below: lines * 3 } : { at, width, above: 1, below: lines + 1 };
  }

  #answered(status) {
    const wish = this.#asked;
    this.#asked = null;
    if (status > 500) return this.#offline(wish);
    if (!this.#wanted.changed) {
      clearTimeout(this.#lagTimer);
      this.#lagTimer = this.element.ariaBusy = null;
    }
    if (wish.broken) showError(this.alert, "The text has a lone surrogate, half of a UTF-16 pair, which has no UTF-8 bytes.");
    else if (status === 200) this.alert.replaceChildren();
    this.element.classList.toggle("stale", status !== 200 || wish.broken);
    if (status !== 200) return (this.#wanted = { tokenizers: wish.tokenizers, changed: true, ...this.#wanted });
    this.viewport.read();
    if (!this.viewport.isWhole || wish.anchor.position) this.viewport.anchor = wish.anchor;
    this.dispatchEvent(new CustomEvent("drawn", { detail: wish }));
    const landed = this.viewport.rows.dataset.token; // the nearest token that there is
    if (wish.jump) this.#arrive({ ...wish.jump, token: landed && numbers(landed) });
    else if (wish.position !== undefined) this.#reveal(wish.position);
    wish.most?.();
    this.#poll();
    requestAnimationFrame(() => this.#fill());
  }

  #reveal(position, centre = !this.viewport.shows(position)) {
    if (!this.viewport.holds(position)) return;
    const token = this.form.dataset.mode === "text" && tokenNear(position);
    this.viewport.reveal(token || this.viewport.rowAt(position), centre);
  }

  #arrive(jump) {
    const token = jump.token && tokenAt(...jump.token);
    const position = jump.span?.[0] ?? Number(this.viewport.rows.dataset.target);
    if (token) {
      this.viewport.reveal(token, !jump.focus);
      light(...spanOf(token));
      if (jump.focus) (token.focus({ preventScroll: true }), keepInView(token));
    } else if (position >= 0) {
      this.#reveal(position, true);
      light(position, Math.max(jump.span?.[1] ?? 0, position + 1));
    }
    this.place = token ? spanOf(token)[0] : position;
    jump.done?.(token);
  }

  #poll() {
    if ($("#heads [data-pending]")) this.#timer = setTimeout(() => this.#ask({ changed: true }), POLL_MS);
  }

  #offline(wish = this.#asked) {
    this.#asked = null;
    this.#wanted = { ...wish, ...this.#wanted, changed: true };
    this.element.classList.add("stale");
    showError(this.alert, "The server isn't answering, so these counts are stale. Your text is safe here. Trying again…");
    this.#timer = setTimeout(() => this.#ask({}), RETRY_MS);
  }
}
