"""Tell each of a tokenizer's files by its content, and say what a wrong one is."""

import json
import re
from enum import Enum
from pathlib import PurePath
from typing import Any

from tokenprism.errors import TokenprismError
from tokenprism.formats.bare_vocabularies import MERGES_FILE, is_merges, is_token_table
from tokenprism.formats.format import WANTED, File, Readable
from tokenprism.formats.table import READABLE
from tokenprism.reading.text_files import read_text, without_half_pairs


class Companion(Enum):
    """A file that goes beside a vocabulary, by its usual name."""

    SETTINGS = "tokenizer_config.json"
    SPECIAL_MAP = "special_tokens_map.json"
    ADDED = "added_tokens.json"
    MODEL = "config.json"
    TEMPLATE = "chat_template.jinja"
    TEMPLATE_JSON = "chat_template.json"
    MERGES = MERGES_FILE


Role = Readable | Companion

_OPEN_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+')
_JSON_START = re.compile(r"""\{\s*(?:["}]|\Z)|\[\s*(?:["\[\]{\d]|\Z)""")
_JINJA = re.compile(r"\{[%{]")
_SETTINGS = {
    "tokenizer_class",
    "model_max_length",
    "do_lower_case",
    "added_tokens_decoder",
    "add_prefix_space",
    "legacy",
}
_BINARY = {
    b"PK\x03\x04": "a zip archive or a PyTorch checkpoint",
    b"\x1f\x8b": "a gzip archive; unpack it first",
    b"lmgg": "a GGML model from before GGUF",
    b"tjgg": "a GGML model from before GGUF",
    b"\x89PNG": "a picture",
    b"%PDF": "a PDF",
}
_TEXT = {
    r"version https://git-lfs": "a Git LFS pointer, not the file that it points to. Run `git lfs pull`",
    r"(?i)<(!doctype|html|head|body|\?xml|h1)": "an HTML or XML page, perhaps an error page. Download the raw file",
    r"(Entry|Repository) not found|Access to model|Invalid username|40[134]\b": "a server's error message",
}


def identify(name: str, data: bytes) -> tuple[Role, File]:
    """The name counts only where two kinds of file can have the very same content."""
    file = File(name, data)
    if found := _vocabulary(file):
        return found, file
    for magic, what in _BINARY.items():
        if data.startswith(magic):
            raise wrong_file(what)
    text = read_text(data)
    if not text.strip():
        raise TokenprismError(f"The file is empty. {WANTED}")
    start = text[:2000].lstrip()
    for pattern, what in _TEXT.items():
        if re.match(pattern, start):
            raise wrong_file(what)
    file = File(name, text.encode(), text, parse_json(text, "The file") if _JSON_START.match(start) else None)
    return (_of_text(file) if file.json is None else _of_json(file)), file


def wrong_file(what: str) -> TokenprismError:
    return TokenprismError(f"This is {what}. {WANTED}")


def _vocabulary(file: File) -> Readable | None:
    return next((each for each in READABLE if each.recognizes(file)), None)


def _of_text(file: File) -> Role:
    text, name = file.text or "", PurePath(file.name).name
    if text.startswith("#version") or (name == MERGES_FILE and is_merges(file)):
        return Companion.MERGES
    if found := _vocabulary(file):
        return found
    if name.endswith(".jinja") or (_JINJA.search(text) and "messages" in text and not name.endswith((".md", ".py"))):
        return Companion.TEMPLATE
    if is_merges(file) and len(text.splitlines()) > 10:
        return Companion.MERGES
    raise wrong_file("text, but not a rank file, whose lines are like `SGk= 7`: base64 and a rank")


def _of_json(file: File) -> Role:
    name = PurePath(file.name).name
    keys = file.json.keys() if isinstance(file.json, dict) else set()
    if name == Companion.ADDED.value and is_token_table(file):
        return Companion.ADDED
    if found := _vocabulary(file):
        return found
    if keys & {"architectures", "model_type", "hidden_size"}:
        return Companion.MODEL
    if keys == {"chat_template"} and name != Companion.SETTINGS.value:
        return Companion.TEMPLATE_JSON
    only_tokens = all(key.endswith(("_token", "_tokens")) and not key.startswith("add_") for key in keys)
    if keys and only_tokens and not is_token_table(file):
        return Companion.SETTINGS if name == Companion.SETTINGS.value else Companion.SPECIAL_MAP
    if keys & {*_SETTINGS, "chat_template"}:
        return Companion.SETTINGS
    configs = Companion.SETTINGS, Companion.SPECIAL_MAP, Companion.MODEL
    if isinstance(file.json, dict) and name in (config.value for config in configs):
        return Companion(name)
    if keys and is_token_table(file):
        return Companion.ADDED
    raise wrong_file("a server's error message" if "error" in keys else "JSON, but not a tokenizer")


def parse_json(text: str, what: str) -> Any:
    try:
        return without_half_pairs(text, json.loads(text), what)
    except json.JSONDecodeError as error:
        if not text.strip():
            raise TokenprismError(f"{what} is empty.") from None
        rest = text[error.pos :].rstrip()
        if not rest.endswith(("}", "]")) or _OPEN_STRING.fullmatch(rest):
            raise TokenprismError(
                f"{what} is JSON that stops half way: a truncated download. Download it again."
            ) from None
        raise TokenprismError(
            f"{what} is not valid JSON: {error.msg}, at line {error.lineno}, column {error.colno}."
        ) from None
