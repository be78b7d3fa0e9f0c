"""Put a page's text, chat or IDs to each of its tokenizers. One that fails says why in its own column."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from fastapi import Request
from pydantic import Field

from tokenprism.analysis.column import Column
from tokenprism.analysis.comparison import Comparison, compare_chats, compare_texts
from tokenprism.analysis.decoding import compare_batch, compare_decoded, with_labels
from tokenprism.catalog.catalog import Catalog
from tokenprism.catalog.files import Patience
from tokenprism.catalog.names import Meaning
from tokenprism.catalog.published import StillDownloadingError
from tokenprism.core.vocabulary import Ints
from tokenprism.errors import DownloadError, TokenprismError
from tokenprism.library.results import Tokens
from tokenprism.library.tokenizer import Tokenizer
from tokenprism.limits import utf8
from tokenprism.phrases import clip
from tokenprism.reading.id_list import ids_of_each, read_paste
from tokenprism.render.view import ComparisonView
from tokenprism.web.api.answers import detokenized, parser_of
from tokenprism.web.api.schemas import ChatRequest
from tokenprism.web.bodies import parse_body
from tokenprism.web.guards import check_may_write
from tokenprism.web.pages.form import Form
from tokenprism.web.requests import catalog_of


class _PagesChat(ChatRequest):
    waiting_templates: dict[str, str] = Field({})  # from another site's link. They are kept, and not run.


def ask(request: Request, form: Form, document: str, wait: float) -> ComparisonView:
    """`wait` is the seconds that a download gets before its column shows its progress instead."""
    asking = _Asking(catalog_of(request), form, Patience(wait, form.retry))
    match form.mode:
        case "text":
            comparison = asking.text(document)
        case "chat":
            comparison = asking.chat(chat_request(request, document))
        case "decode":
            comparison = asking.ids(document)
    return ComparisonView(comparison, form.look, form.budget, form.place)


def chat_request(request: Request, document: str) -> ChatRequest:
    asked = parse_body(document.encode(), _PagesChat)
    if asked.chat_templates:
        check_may_write(request.scope)
    return asked


class _Asking:
    def __init__(self, catalog: Catalog, form: Form, patience: Patience) -> None:
        self.catalog, self.form, self.patience = catalog, form, patience

    def text(self, text: str) -> Comparison:
        source, ends = utf8(text), self.form.bos_eos
        return compare_texts(self._columns(lambda each: each.tokenize(text, bos=ends, eos=ends)), source, text)

    def chat(self, asked: ChatRequest) -> Comparison:
        chat = asked.chat()

        def question(tokenizer: Tokenizer) -> Tokens:
            tokenizer.loaded.config(self.patience)  # which may have to be downloaded too
            return tokenizer.chat(chat, template=asked.chat_templates.get(tokenizer.name))

        columns = self._columns(question)
        for column in columns:
            if column.tokenizer and column.name in asked.chat_templates:
                column.notes.insert(0, "Rendered with your edited template.")
        return compare_chats(columns, chat)

    def ids(self, text: str) -> Comparison:
        utf8(text, what="The list")
        parser = parser_of(self.catalog, len(text))
        pasted, rows = parser.run(read_paste, text, self.form.choice), list[Ints]()

        def question(tokenizer: Tokenizer) -> Tokens:
            pasted.check_choice(None, "Choose one above.")
            rows.extend(parser.run(ids_of_each, pasted.rows, tokenizer.loaded.vocabulary))
            return detokenized(tokenizer.loaded, np.concatenate([np.zeros(0, np.int64), *rows]))

        if not (columns := self._columns(question)):
            return compare_texts([], b"", mode="decode")
        column = columns[0]
        if column.tokenizer and pasted.labels:
            column = with_labels(
                column, np.concatenate(parser.run(ids_of_each, pasted.labels, column.tokenizer.vocabulary))
            )
        if column.tokenizer and len(rows) > 1:
            return replace(compare_batch(column, column.tokenizer, rows), pasted=pasted)
        return replace(compare_decoded(column, self.form.parse_special), pasted=pasted)

    def _columns(self, question: Callable[[Tokenizer], Tokens]) -> list[Column]:
        """One for each tokenizer, even if it is asked for by several names."""
        columns: dict[str, Column] = {}
        for name in self.form.tokenizers:
            try:
                meaning = self.catalog.names.meaning(name)
            except TokenprismError as error:
                columns[name] = Column(name, clip(name), error=str(error))
                continue
            if meaning.manifest.name not in columns:
                columns[meaning.manifest.name] = replace(self._column(meaning, question), model=meaning.model)
        return list(columns.values())

    def _column(self, meaning: Meaning, question: Callable[[Tokenizer], Tokens]) -> Column:
        name, title = meaning.manifest.name, meaning.manifest.title
        try:
            loaded = self.catalog.load_manifest(meaning.manifest, self.patience)
            return question(Tokenizer(loaded, parse_special=self.form.parse_special, caveat=meaning.caveat)).column
        except StillDownloadingError as error:
            return Column(name, title, progress=error.progress)
        except TokenprismError as error:
            return Column(name, title, error=str(error), can_retry=isinstance(error, DownloadError))
