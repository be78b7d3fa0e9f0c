// The chat editor as a source. Its text is the chat as JSON, so links, drafts and exports work as for any text.

import { asTyped, isObject, parse, parsedOrText, stringify } from "./exact-json.js";
import { messageRow } from "./message-row.js";
import { $, $$, counted, onPress, request } from "./page.js";
import { keepValue } from "./storage.js";
import { TemplatePanel } from "./template.js";

const TOOL = {
  type: "function",
  function: {
    name: "get_weather",
    description: "Get the weather in a city.",
    parameters: { type: "object", properties: { city: { type: "string", description: "Its name" } }, required: ["city"] },
  },
};
const CALL = { type: "function", function: { name: "get_weather", arguments: '{"city": "Oslo"}' } };

export class Chat {
  #pasting;

  constructor(form, text, { changed, remember }) {
    Object.assign(this, { changed, remember });
    this.templates = new TemplatePanel(changed, remember);
    this.set(text);
    if ("foreign" in form.dataset) this.templates.hold();

    const bind = (selector, store) => $(selector).addEventListener("input", ({ target }) => this.#edit(() => store(target)));
    const json = ({ value }) => (value.trim() ? parsedOrText(value) : undefined);
    bind("#tools", (area) => (this.chat.tools = json(area)));
    bind("#variables", (area) => (this.chat.chat_template_kwargs = json(area)));
    bind("#generation", ({ checked }) => this.#end(checked, false));
    bind("#continue", ({ checked }) => this.#end(!checked, checked));
    bind("#thinking", ({ checked }) => this.#think(checked));
    keepValue($("#paste"));
    $("#paste").addEventListener("input", ({ target }) => target.value.trim() && this.#pasteInPanel(target));
    onPress("#add-tool", () => this.#addTool());
    onPress("[data-add]", ({ dataset }) => this.#add(dataset.add));
    onPress("#messages [data-move]", (button) => this.#move(button));
    onPress("#messages [data-remove]", (button) => this.#remove(button));
    new MutationObserver(() => this.#showThinking()).observe($("#heads"), { childList: true });
    new MutationObserver(() => this.#showToolsError()).observe($("#alert"), { childList: true });
  }

  get() {
    return stringify({ ...this.chat, ...this.templates.fields });
  }

  set(text) {
    const value = parsedOrText(text);
    const { chat_templates: running, waiting_templates: waiting, ...chat } = isObject(value) ? value : { messages: value };
    const usable = Array.isArray(chat.messages) && chat.messages.every(isObject);
    this.chat = usable ? chat : { messages: [{ role: "user", content: text }] };
    this.templates.set(running, waiting);
    this.#draw();
  }

  // Takes a request in any shape that the server reads. Resolves to what was read, unless a later one overtook it.
  async paste(text) {
    const turn = (this.#pasting = Symbol());
    const { chat, notes } = parse(await (await request("live/messages", { method: "POST", body: text })).text());
    if (turn !== this.#pasting) return null;
    this.remember("The messages were replaced.");
    // A chat that says nothing of how it ends keeps the page's choice.
    const ending = chat.continue_final_message || chat.messages.at(-1).prefix ? {} : { add_generation_prompt: this.chat.add_generation_prompt };
    this.#rebuild(() => (this.chat = { ...ending, ...chat }));
    return [`Read ${counted(chat.messages.length, "message")} and ${counted(chat.tools.length, "tool")}.`, ...notes].join(" ");
  }

  async #pasteInPanel(area) {
    const text = area.value;
    const show = (textContent, className) => area.value === text && Object.assign($("#paste-note"), { textContent, className });
    const read = await this.paste(text).catch((error) => void show(error.message, "warn"));
    if (!read || !show(read, "good")) return;
    area.value = ""; // or a later key in it would replace the edits made since
    area.dispatchEvent(new Event("input"));
  }

  #edit(change) {
    change();
    this.changed();
  }

  #rebuild(change) {
    this.#edit(change);
    this.#draw();
  }

  #end(opensReply, continues) {
    Object.assign(this.chat, { add_generation_prompt: opensReply, continue_final_message: continues || undefined });
    if (!this.chat.messages.at(-1)?.prefix) return this.#showEnding();
    delete this.chat.messages.at(-1).prefix; // Mistral's way to say the same
    this.#draw();
  }

  #think(enabled) {
    const variables = this.chat.chat_template_kwargs ?? {};
    if (isObject(variables)) this.chat.chat_template_kwargs = { ...variables, enable_thinking: enabled };
    $("#variables").value = asTyped(this.chat.chat_template_kwargs);
  }

  #addTool() {
    if (typeof this.chat.tools !== "string") this.#rebuild(() => (this.chat.tools = [this.chat.tools ?? [], TOOL].flat()));
  }

  #add(kind) {
    const { messages } = this.chat;
    const calls = messages.flatMap((message) => (Array.isArray(message.tool_calls) ? message.tool_calls : []));
    const call = { ...structuredClone(CALL), id: `call${String(calls.length + 1).padStart(5, "0")}` };
    const open = calls.find(({ id }) => !messages.some((message) => message.tool_call_id === id)) ?? call;
    const message = {
      message: { role: ["user", "tool"].includes(messages.at(-1)?.role) ? "assistant" : "user", content: "" },
      call: { role: "assistant", content: null, tool_calls: [call] },
      result: { role: "tool", content: "12 °C", tool_call_id: open.id },
    }[kind];
    this.#rebuild(() => messages.push(message));
    $("#messages li:last-child textarea").focus();
  }

  #move(button) {
    const { messages } = this.chat;
    const from = $$("#messages li").indexOf(button.closest("li"));
    const to = Math.min(Math.max(from + Number(button.dataset.move), 0), messages.length - 1);
    this.#rebuild(() => messages.splice(to, 0, ...messages.splice(from, 1)));
    $$(`#messages [data-move="${button.dataset.move}"]`)[to].focus();
  }

  #remove(button) {
    const index = $$("#messages li").indexOf(button.closest("li"));
    this.remember(`Message ${index + 1} was removed.`);
    this.#rebuild(() => this.chat.messages.splice(index, 1));
    const buttons = $$("#messages [data-remove]");
    (buttons[index] ?? buttons.at(-1) ?? $("[data-add]")).focus();
  }

  #draw() {
    const { messages, tools, chat_template_kwargs: variables } = this.chat;
    $("#messages").replaceChildren(...messages.map((message, i) => messageRow(message, i + 1, (change) => this.#edit(change))));
    $("#tools").value = tools?.length ? asTyped(tools, 1) : "";
    $("#variables").value = variables ? asTyped(variables) : "";
    this.#showEnding();
    this.#showThinking();
  }

  #showEnding() {
    $("#continue").checked = Boolean(this.chat.continue_final_message || this.chat.messages.at(-1)?.prefix);
    $("#generation").checked = !$("#continue").checked && this.chat.add_generation_prompt !== false;
  }

  // The switch is there only while a column's template reads it, and starts as that template does.
  #showThinking() {
    const head = $("#heads [data-thinks]");
    $("#thinking").parentElement.hidden = !head;
    $("#thinking").checked = this.chat.chat_template_kwargs?.enable_thinking ?? head?.dataset.thinks === "true";
  }

  #showToolsError() {
    $("#tools-error").textContent = typeof this.chat.tools === "string" ? $("#alert").textContent.trim() : "";
  }
}
