"""The API's answers, which are also the library's `to_dict()`. Each is JSON in chunks, so that it can be streamed."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

import msgspec
import numpy as np

from tokenprism.analysis.column import Column
from tokenprism.analysis.explanation import Node
from tokenprism.analysis.inspection import Inspection
from tokenprism.analysis.splitting import Part
from tokenprism.core.vocabulary import Ints, Kind, Vocabulary
from tokenprism.render.token_json import ids_json, result_json, token_fields, tokens_json

Detail = Literal["tokens", "ids", "count"]


def tokenize_json(text_size: int, results: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    yield b'{"bytes":%d,"results":[' % text_size
    for i, result in enumerate(results):
        if i:
            yield b","
        yield from result
    yield b"]}"


def column_json(vocabulary: Vocabulary, column: Column, detail: Detail = "tokens") -> Iterable[bytes]:
    """One result of /tokenize."""
    tokens = column.tokens
    head: dict[str, object] = {"tokenizer": column.name, "count": len(tokens), "lost": tokens.lost}
    if column.notes or column.prompt:
        head["notes"] = column.notes
    if prompt := column.prompt:
        head |= {"content": prompt.content_count, "overhead": prompt.overhead_count, "estimate": prompt.estimate}
        head |= {"text": prompt.source.decode()} | ({} if detail == "count" else {"replies": prompt.replies or []})
    if detail == "tokens":
        return result_json(head, vocabulary, tokens)
    if detail == "ids":
        head["ids"] = np.where(tokens.kinds == Kind.FRAMING, np.array(None), tokens.ids).tolist()
    return [msgspec.json.encode(head)]


def encoded_json(name: str, ids: Ints, lost: int, notes: list[str], detail: Detail) -> Iterable[bytes]:
    """One result of /tokenize, for a text whose spans weren't asked for."""
    head = {"tokenizer": name, "count": len(ids), "lost": lost} | ({"notes": notes} if notes else {})
    return ids_json(head, ids) if detail == "ids" else [msgspec.json.encode(head)]


def detokenize_json(vocabulary: Vocabulary, column: Column, text: str | None, skipped: list[str]) -> Iterator[bytes]:
    head = msgspec.json.encode({"text": text, "hex": column.source.hex()} | ({"skipped": skipped} if skipped else {}))
    return chain([head[:-1], b',"tokens":['], tokens_json(vocabulary, column.tokens), [b"]}"])


def parts_json(source: bytes, parts: Iterable[Part], **extra: str) -> Iterator[bytes]:
    """A text's parts, as JSON Lines."""
    for start, end, count in parts:
        fields = {"text": source[start:end].decode(), "start": start, "end": end, "count": count}
        yield msgspec.json.encode(fields | extra) + b"\n"


def listed_token(vocabulary: Vocabulary, token_id: int) -> dict[str, object]:
    return token_fields(vocabulary, token_id) | {"spelling": vocabulary.spelling(token_id)}


def inspected_token(token: Inspection) -> dict[str, object]:
    why = token.why
    return listed_token(token.tokenizer.vocabulary, token.id) | {
        "how": why and why.how,
        "merges": _tree(why.trees[0]) if why and why.trees else None,
        "score": why.scores[0] if why and why.scores else None,
        "examples": [{"text": text, "ids": ids} for text, ids in token.examples],
    }


def _tree(node: Node) -> dict[str, object]:
    merged = {"rank": node.rank, "step": node.step, "parts": list(map(_tree, node.parts))} if node.parts else {}
    return {"id": node.id, "hex": node.data.hex(), **merged}
