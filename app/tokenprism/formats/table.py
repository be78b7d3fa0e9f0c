"""The table of formats. No other module asks which format a tokenizer has."""

from typing import Any

from tokenprism.core.engine import Engine
from tokenprism.errors import TokenprismError
from tokenprism.formats.bare_vocabularies import VocabJson, VocabTxt
from tokenprism.formats.format import Format, Readable
from tokenprism.formats.gguf.format import Gguf
from tokenprism.formats.options import End, FormatName, Options
from tokenprism.formats.ranks.format import Ranks
from tokenprism.formats.sentencepiece.format import SentencePiece
from tokenprism.formats.tekken import Tekken
from tokenprism.formats.tokenizer_json.format import TokenizerJson
from tokenprism.phrases import clip

# If a folder has several, the earlier counts. Some of Mistral's tokenizer.json files have a wrong pattern.
READABLE: list[Readable] = [Tekken(), TokenizerJson(), SentencePiece(), Ranks(), VocabJson(), VocabTxt(), Gguf()]
FORMATS: dict[FormatName, Format[Any]] = {each.name: each for each in READABLE if isinstance(each, Format)}


def load_engine(data: bytes, options: Options) -> Engine:
    if "" in options.special or "" in options.added:
        raise TokenprismError(
            "A special or added token is empty, and would be found everywhere without end. Remove it."
        )
    engine: Engine = FORMATS[options.format].load(data, options)
    engine.vocabulary.bos, engine.vocabulary.eos = _ids_of(engine, options.bos), _ids_of(engine, options.eos)
    return engine


def _ids_of(engine: Engine, end: End) -> list[int]:
    return [_id_of(engine, token) for token in ([end] if isinstance(end, str) else end or [])]


def _id_of(engine: Engine, token: str | int) -> int:
    if isinstance(token, int):
        ids = [token] if token in engine.vocabulary else []
    elif token in (literals := {**engine.literals(parse_special=True).ids, **engine.special}):
        ids = [literals[token]]
    else:
        ids = engine.vocabulary.ids_of(token.encode())
    if not ids:
        raise TokenprismError(f"{clip(str(token))} is named as BOS or EOS, but the vocabulary has no such token.")
    return ids[0]
