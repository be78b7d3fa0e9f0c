"""Read a tokenizer.json, both for its library and for what that doesn't show."""

from typing import Any

import msgspec
from tokenizers import Tokenizer

from tokenprism.errors import library_errors
from tokenprism.formats.splitting import token_table

_CANT_LOAD = "This tokenizer.json can't be loaded"


class _Model(msgspec.Struct):
    vocab: dict[str, int] | list[tuple[str, float]]
    merges: msgspec.Raw = msgspec.Raw(b"[]")  # parsed only to explain
    unk_id: int | None = None
    unk_token: str | None = None


class _File(msgspec.Struct):
    model: _Model


class _Dropout(msgspec.Struct):
    dropout: Any = None


class _Saved(msgspec.Struct):
    model: _Dropout
    truncation: Any = None
    padding: Any = None


def read_model(data: bytes) -> _Model:
    with library_errors(_CANT_LOAD):
        return msgspec.json.decode(data, type=_File).model


def load_library(data: bytes, model: _Model) -> Tokenizer:
    with library_errors(_CANT_LOAD):
        token_table(model.vocab.values() if isinstance(model.vocab, dict) else ())  # the library hangs on a huge ID
        return _plain_settings(Tokenizer.from_buffer(data))


def ignored_settings(data: bytes) -> dict[str, Any]:
    """What `_plain_settings` turns off, as far as the file has it."""
    saved = msgspec.json.decode(data, type=_Saved)
    settings = {"truncation": saved.truncation, "padding": saved.padding, "dropout": saved.model.dropout}
    return {name: value for name, value in settings.items() if value}


def _plain_settings(library: Tokenizer) -> Tokenizer:
    """Turn off what a file may have saved that would silently change the answer."""
    library.no_truncation()
    library.no_padding()
    if getattr(library.model, "dropout", None):
        library.model.dropout = None
    if getattr(library.decoder, "cleanup", False):
        library.decoder.cleanup = False
    return library
