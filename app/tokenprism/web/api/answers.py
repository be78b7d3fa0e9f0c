"""From a request to /tokenize or /detokenize to its answer.

The work is done before any of the answer is written, so that an error never cuts a stream short.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from itertools import chain

from starlette.responses import Response, StreamingResponse

from tokenprism.catalog.catalog import Catalog
from tokenprism.catalog.loaded import Loaded
from tokenprism.core.vocabulary import Ints
from tokenprism.errors import TokenprismError, naming
from tokenprism.library.results import DecodedTokens
from tokenprism.library.tokenizer import Tokenizer
from tokenprism.limits import TEXT_BYTES, check_size, utf8
from tokenprism.reading.id_list import read_ids
from tokenprism.render.answers import column_json, encoded_json, tokenize_json
from tokenprism.sandbox import Runner
from tokenprism.web.api.schemas import DetokenizeRequest, TokenizeRequest

_ONLY_FOR_CHATS = ("tools", "chat_templates", "chat_template_kwargs", "continue_final_message")
_PARSED_HERE = 200_000  # characters
_STREAM_FROM = 500_000  # bytes of answer


def json_response(chunks: Iterable[bytes]) -> Response:
    first, rest, size = [], iter(chunks), 0
    for chunk in rest:
        first.append(chunk)
        if (size := size + len(chunk)) > _STREAM_FROM:
            return StreamingResponse(_paced(chain([b"".join(first)], rest)), media_type="application/json")
    return Response(b"".join(first), media_type="application/json")


def tokenize_answer(catalog: Catalog, asked: TokenizeRequest) -> Iterable[bytes]:
    if (asked.text is None) == (asked.messages is None):
        raise TokenprismError('Send either `text` or `messages`, as in {"text": "Hi"}.')
    if asked.text is not None and (misplaced := [name for name in _ONLY_FOR_CHATS if getattr(asked, name)]):
        raise TokenprismError(f"`{misplaced[0]}` goes with `messages`, not with `text`.")
    chat = asked.chat() if asked.text is None else None
    size = chat.text_size if chat else len(utf8(asked.text or ""))
    meanings = list(map(catalog.names.meaning, asked.tokenizers))
    templates = {catalog.resolve(name).name: template for name, template in asked.chat_templates.items()}
    results = []
    for meaning in meanings:
        with naming(name := meaning.manifest.name):
            loaded = catalog.load_manifest(meaning.manifest)
            tokenizer = Tokenizer(loaded, parse_special=asked.parse_special, caveat=meaning.caveat)
            if chat:
                column = tokenizer.chat(chat, template=templates.get(name)).column
                results.append(column_json(loaded.vocabulary, column, asked.detail))
            else:
                results.append(_text_result(tokenizer, asked.text or "", asked))
    return tokenize_json(size, results)


def _text_result(tokenizer: Tokenizer, text: str, asked: TokenizeRequest) -> Iterable[bytes]:
    if asked.detail == "tokens":
        return tokenizer.tokenize(text, bos=asked.bos, eos=asked.eos).json_chunks()
    ids, lost = tokenizer.encode_with_loss(text, bos=asked.bos, eos=asked.eos)
    return encoded_json(tokenizer.name, ids, lost, tokenizer.notes, asked.detail)


def detokenize_answer(catalog: Catalog, asked: DetokenizeRequest, ids: Ints | None = None) -> Iterable[bytes]:
    """`ids` takes the place of the request's own, if those were read apart."""
    loaded, skipped = catalog.load(asked.tokenizer), list[str]()
    if ids is None:
        ids, skipped = parser_of(catalog, len(asked.ids)).run(read_ids, asked.ids, loaded.vocabulary, asked.choice)
    return detokenized(loaded, ids, skipped).json_chunks()


def parser_of(catalog: Catalog, size: int) -> Runner:
    """Where to read something that was pasted. Python's regular expressions hold the GIL for all of a long text."""
    return catalog.runner if size > _PARSED_HERE else Runner()


def detokenized(tokenizer: Loaded, ids: Ints, skipped: Sequence[str] = ()) -> DecodedTokens:
    """Within the server's limit, which is on the text that the IDs make."""
    sizes = tokenizer.vocabulary.lengths.take(ids[ids >= 0], mode="clip")
    check_size(int(sizes.sum()), TEXT_BYTES, "The decoded text")
    return DecodedTokens(tokenizer, ids, skipped)


async def _paced(chunks: Iterable[bytes]) -> AsyncIterator[bytes]:
    """A chunk takes less time to make than to fetch from a thread, so it is made here, between other requests."""
    for chunk in chunks:
        yield chunk
        await asyncio.sleep(0)
