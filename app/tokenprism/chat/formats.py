"""Pick a tokenizer's chat format, and render with it."""

from dataclasses import replace

from tokenprism.catalog.loaded import Loaded
from tokenprism.chat.makers import harmony, hosted, llama, mistral
from tokenprism.chat.markers import doubled_bos_notes, typed_marker_notes
from tokenprism.chat.prompt import Prompt
from tokenprism.chat.templated import render as templated
from tokenprism.chat.templated.config import chat_config
from tokenprism.chat.templated.passing import ChatTemplate
from tokenprism.chat.training import with_training_notes
from tokenprism.errors import TokenprismError
from tokenprism.phrases import clip
from tokenprism.reading.conversation import Conversation
from tokenprism.sandbox import Runner
from tokenprism.steps import ignore

_SECONDS_TO_START_A_FORMATTER = 10  # in a sandbox process that hasn't imported the maker's library yet
_MANY_MESSAGES, _LONG_CHAT_BYTES = 200, 100_000


def render_chat(
    tokenizer: Loaded, chat: Conversation, *, parse_special: bool = True, template: str | None = None
) -> Prompt:
    """`template` takes the place of the tokenizer's own format."""
    if template is None and tokenizer.manifest.chat_format not in (None, "template"):
        prompt = _by_maker(tokenizer, chat)
    else:
        config = chat_config(tokenizer)
        template = config.template(tools=bool(chat.tools)) if template is None else template
        if template is None:
            raise TokenprismError(
                f"{tokenizer.title} has no chat format. Tokenize plain text with it, or give it a template."
            )
        prompt = templated.render(tokenizer, ChatTemplate(template, config.tokens), chat, parse_special)
    notes = tokenizer.run(typed_marker_notes, chat, template or "", parse_special and template is not None)
    notes += doubled_bos_notes(prompt, tokenizer.vocabulary)
    return with_training_notes(replace(prompt, notes=notes + prompt.notes), chat, tokenizer.vocabulary)


def _by_maker(tokenizer: Loaded, chat: Conversation) -> Prompt:
    manifest, is_extended = tokenizer.manifest, bool(tokenizer.manifest.added)
    patient = tokenizer.with_more_time(_SECONDS_TO_START_A_FORMATTER)
    unread = list(chat.variables)
    match manifest.chat_format:
        case "mistral":
            prompt = patient.run(mistral.render, tokenizer.files.path(manifest.source), is_extended, chat)
        case "harmony":
            # Its library holds the GIL, so a long chat goes to another process, where there is one.
            is_long = len(chat.messages) > _MANY_MESSAGES or chat.text_size > _LONG_CHAT_BYTES
            path, runner = tokenizer.files.path(manifest.source), tokenizer.runner if is_long else Runner()
            ids = runner.watch(ignore, _SECONDS_TO_START_A_FORMATTER, harmony.encode, path, chat)
            prompt = harmony.prompt_of(ids, tokenizer.vocabulary, chat)
            unread = [name for name in unread if name not in harmony.VARIABLES]
        case "openai":
            prompt = tokenizer.run(hosted.render, manifest.name, chat)
        case family:
            prompt = patient.run(llama.render, str(family), is_extended, chat)
    if not unread:
        return prompt
    names = " or ".join(f"`{clip(name)}`" for name in unread[:10])
    return replace(prompt, notes=[*prompt.notes, f"This format is not a template, and doesn't read {names}."])
