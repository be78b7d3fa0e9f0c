"""The workshop's API."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

import msgspec
from anyio import to_thread
from fastapi import Depends, File, Form, Request, Response, UploadFile

from tokenprism.catalog.address import hub_address
from tokenprism.catalog.catalog import Entry
from tokenprism.catalog.store import MANIFEST
from tokenprism.errors import TokenprismError
from tokenprism.formats.format import NewToken
from tokenprism.formats.problems import Problem
from tokenprism.reading.folder import COMPANION_NAMES
from tokenprism.reading.tokenizer_files import Companion
from tokenprism.web.api import schemas
from tokenprism.web.api.schemas import ExtendRequest, TrainRequest, json_body
from tokenprism.web.bodies import read_body
from tokenprism.web.jobs import run_job
from tokenprism.web.requests import catalog_of
from tokenprism.web.routes import CORPUS_BODY, new_router, writes
from tokenprism.workshop.fetching import from_hub
from tokenprism.workshop.upload import Upload
from tokenprism.workshop.workshop import Stored, Workshop

router = new_router(prefix="/tokenizers", tags=["workshop"], responses=schemas.ERRORS)

Reading = Literal["own", "transformers"]


@dataclass
class UploadForm:
    """The multipart form that brings a tokenizer."""

    request: Request
    file: Annotated[list[UploadFile] | None, File(description="Repeatable: a vocabulary and its configs.")] = None
    hub: Annotated[str, Form(description="In place of a file: a Hugging Face id or address.")] = ""
    vocabulary: Annotated[str, Form(description='In place of a file: typed tokens, such as {"a": 0}.')] = ""
    config: Annotated[UploadFile | None, File(description="A tokenizer_config.json, in place of the Hub's.")] = None
    template: Annotated[UploadFile | None, File(description="A chat_template.jinja, in place of the Hub's.")] = None
    pattern: Annotated[str, Form(description="For ranks: a known pattern's name, or a regular expression.")] = ""
    special: Annotated[str, Form(description="For ranks: special tokens, one a line, each with or without an ID.")] = ""

    def check(self) -> list[Problem]:
        return workshop_of(self.request).check(self._upload())

    def add(self, name: str, repair: bool = False, reading: Reading = "own") -> Stored:
        workshop = workshop_of(self.request)
        if name:
            workshop.catalog.check_free(name)  # before any download
        if reading == "transformers":
            return workshop.add_as_transformers(self._upload(), name)
        is_plain = self.hub.strip() and not (name or repair or self.special or self.config or self.template)
        if is_plain and (found := workshop.find(hub_address(self.hub))):
            return found
        return workshop.add(self._upload(), name, repaired=repair)

    def _upload(self) -> Upload:
        files = [(part.filename, part.file.read()) for part in self.file or () if part.filename]
        beside = {Companion.SETTINGS.value: self.config, Companion.TEMPLATE.value: self.template}
        extras = [(name, part.file.read()) for name, part in beside.items() if part and part.filename]
        if [bool(files), bool(self.hub.strip()), bool(self.vocabulary.strip())].count(True) != 1:
            raise TokenprismError(
                "Send a multipart form with exactly one of these: a `file`, a `hub` id, or a typed `vocabulary`."
            )
        if files:
            upload = Upload(files, label=_label([name for name, _ in files]))
        elif self.vocabulary.strip():
            upload = Upload(typed=self.vocabulary, label="typed")
        else:
            upload = from_hub(hub_address(self.hub), catalog_of(self.request).files.timeout)
        kept = [(name, data) for name, data in upload.files if not (upload.hub and name in dict(extras))]
        return replace(upload, files=kept + extras, is_amended=bool(extras), pattern=self.pattern, special=self.special)


def _label(names: list[str]) -> str:
    """A folder's name, or else that of the file that is most likely the vocabulary."""
    path = PurePosixPath(min(names, key=lambda name: PurePosixPath(name).name in COMPANION_NAMES))
    return path.parts[0] if len(path.parts) > 1 else path.stem


def workshop_of(request: Request) -> Workshop:
    return Workshop(catalog_of(request))


def _answer(stored: Stored) -> dict[str, Any]:
    added = [
        {"id": added.id, "hex": added.data.hex(), "parts": added.parts and [part.hex() for part in added.parts]}
        for added in stored.additions
    ]
    return asdict(stored.entry) | {"problems": stored.problems, "added": added}


@router.post("/check")
@writes()
def check(form: Annotated[UploadForm, Depends()]) -> schemas.Report:
    """Say what will go wrong with a tokenizer. Nothing is stored."""
    return schemas.Report(problems=form.check())


@router.post("", status_code=201)
@writes()
def add(
    form: Annotated[UploadForm, Depends()],
    response: Response,
    name: Annotated[str, Form()] = "",
    repair: Annotated[bool, Form()] = False,
    reading: Annotated[Reading, Form(description="`transformers` stores what AutoTokenizer makes of it.")] = "own",
) -> dict[str, Any]:
    """Store a tokenizer. The answer is its entry, its `problems`, and what a repair `added`.

    A Hub id that was added before is found, with the status 200, unless a `name` or another option is given.
    """
    stored = form.add(name, repair, reading)
    response.status_code = 201 if stored.is_new else 200
    return _answer(stored)


_TRAIN_EXAMPLE = {
    "name": "digits-apart",
    "text": "In 1895 and in 1896",
    "vocab_size": 270,
    "protected": list("0123456789"),
}


@router.post("/train", status_code=201, openapi_extra=json_body(TrainRequest, digits=_TRAIN_EXAMPLE))
@writes(CORPUS_BODY)
async def train(request: Request) -> dict[str, Any]:
    """Train a byte-level BPE. Closing the connection cancels it. The text is not kept."""
    asked, _ = await read_body(request, TrainRequest)
    arguments = asked.name, asked.text, asked.vocab_size, asked.pattern, asked.protected
    return _answer(await run_job(request, partial(workshop_of(request).train, *arguments)))


_EXTEND_EXAMPLE = {"name": "llama3-tools", "tokens": [{"content": "<tool>", "special": True}]}


@router.post("/{name:path}/extend", status_code=201, openapi_extra=json_body(ExtendRequest, special=_EXTEND_EXAMPLE))
@writes()
async def extend(request: Request, name: str) -> dict[str, Any]:
    """Store a copy of a tokenizer, with more tokens, under a new name."""
    asked, _ = await read_body(request, ExtendRequest)
    tokens = [NewToken(**token.model_dump()) for token in asked.tokens]
    return _answer(await to_thread.run_sync(workshop_of(request).extend, name, asked.name, tokens))


@router.post("/{name:path}/transformers")
@writes()
def second_reading(request: Request, name: str) -> Entry:
    """Store what transformers' AutoTokenizer makes of a tokenizer's files, unless that is already stored."""
    return workshop_of(request).second_reading(name)


@router.get("/{name:path}/file", response_class=Response)
def download(request: Request, name: str, part: Literal["vocabulary", "manifest", "all"] = "vocabulary") -> Response:
    """One of your own tokenizers. Only `all`, a zip, has its pattern, added tokens and chat template too."""
    catalog = catalog_of(request)
    manifest = catalog.resolve(catalog.own_name(name, "is published by its maker"))
    match part:
        case "vocabulary":
            file, data = manifest.source.file, catalog.files_of(manifest).read(manifest.source)
        case "manifest":
            file, data = MANIFEST, msgspec.toml.encode(manifest)
        case "all":
            file, data = "zip", workshop_of(request).bundle(manifest.name)
    headers = {"Content-Disposition": f'attachment; filename="{manifest.name}.{file}"'}
    return Response(data, headers=headers, media_type="application/octet-stream")


@router.delete("/{name:path}", status_code=204)
@writes()
def delete(request: Request, name: str) -> None:
    """Delete one of your own tokenizers."""
    catalog = catalog_of(request)
    catalog.store.delete(catalog.own_name(name, "can't be deleted"))
