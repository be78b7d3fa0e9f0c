"""/report."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, File, Form, Request, UploadFile
from pydantic import BaseModel, Field

from tokenprism.analysis.report.figures import ReportFigures, Viewpoint
from tokenprism.analysis.report.running import Findings
from tokenprism.analysis.report.summary import Flag
from tokenprism.catalog.catalog import DEFAULTS
from tokenprism.errors import TokenprismError
from tokenprism.library.reports import Report, findings_of, priced
from tokenprism.limits import REPORT_BYTES, TOKENIZERS, check_size
from tokenprism.reading.datasets.dataset import Choices, Dataset
from tokenprism.reading.sources import Source, of_bytes
from tokenprism.reading.text_files import known_encoding
from tokenprism.steps import Step, Watcher
from tokenprism.web.api import schemas
from tokenprism.web.jobs import run_job
from tokenprism.web.requests import catalog_of, names_in
from tokenprism.web.routes import new_router, takes_files

router = new_router(tags=["files"], responses=schemas.ERRORS)


@dataclass
class ReportForm:
    request: Request
    file: Annotated[list[UploadFile] | None, File(description="Repeatable. Its extension tells its format.")] = None
    tokenizers: Annotated[list[str] | None, Form(description="Repeatable, or with commas between.")] = None
    limit: Annotated[int | None, Form(description="Of tokens in a row.")] = None
    field: Annotated[str, Form(description="What to count: a field, or two such as question+answer.")] = ""
    group_by: Annotated[str, Form(description="`file`, `folder`, or a field.")] = ""
    as_text: Annotated[bool, Form(description="Take each file as one text, even JSON and CSV.")] = False
    encoding: Annotated[str, Form(description="Of files that have no byte-order mark.")] = "utf-8"

    @property
    def names(self) -> list[str]:
        names = list(filter(None, names_in(self.tokenizers or DEFAULTS)))
        if not 0 < len(names) <= TOKENIZERS:
            raise TokenprismError(f"Give from 1 to {TOKENIZERS} tokenizers.")
        return names

    def sources(self) -> list[Source]:
        """A name with a slash is that of a file in a folder."""
        sources, seen = [], Counter[str]()
        for part in self.file or ():
            name, data = part.filename or "file", part.file.read()
            part.file.close()  # which frees its copy
            seen[name] += 1
            unique = name if seen[name] == 1 else f"({seen[name]}) {name}"
            sources.append(of_bytes(data, unique, known_encoding(self.encoding), is_from_folder="/" in name))
        check_size(sum(source.size for source in sources), REPORT_BYTES, "The upload")
        return sources

    def dataset(self, sources: list[Source]) -> Dataset:
        return Dataset(sources, Choices(self.field, self.group_by, self.as_text))

    def findings(self, dataset: Dataset, watcher: Watcher) -> Findings:
        catalog = catalog_of(self.request)
        watcher(Step("Loading the tokenizers"))
        return findings_of(catalog, dataset, list(map(catalog.load, self.names)), self.limit, watcher)


class Row(BaseModel):
    file: str
    line: int
    item: int = Field(0, description="In a JSON array, its number from 1.")
    reason: str = ""
    tokens: int = 0


class Rows(BaseModel):
    count: int
    rows: list[Row] = Field(description="The first hundred.")


class Group(BaseModel):
    name: str
    rows: int
    bytes: int
    tokens: int
    lost: int


class CommonToken(BaseModel):
    id: int
    text: str | None
    uses: int


class CostlyWord(BaseModel):
    word: str
    uses: int
    tokens: int


class ReportResult(BaseModel):
    tokenizer: str
    tokens: int
    bytes: int
    words: int
    lost: int
    trained: int | None = Field(description="Null unless some row tells which tokens are trained on.")
    cut: int = Field(description="The tokens past the limit.")
    cost: float | None
    estimate: bool
    notes: list[str]
    vocabulary_used: int
    max: int
    percentiles: dict[str, int]
    longest: list[Row]
    flags: dict[Flag, Rows]
    groups: list[Group]
    commonest: list[CommonToken]
    costly_words: list[CostlyWord]


class ReportAnswer(BaseModel):
    rows: int
    read_as: str
    limit: int | None
    skipped: Rows
    notes: list[str]
    results: list[ReportResult]


@router.post("/report", response_model=ReportAnswer, response_model_exclude_unset=True)
@takes_files
async def report(
    form: Annotated[ReportForm, Depends()],
    price: Annotated[list[float] | None, Form(description="Of a million tokens: one, or one for each.")] = None,
) -> dict[str, Any]:
    """Sum up a data set. Its text reaches no log and no file. Closing the connection cancels it."""

    def work(watcher: Watcher) -> dict[str, Any]:
        if not (sources := form.sources()):
            raise TokenprismError("Send a multipart form with at least one `file`.")
        prices = priced(list(map(catalog_of(form.request).load, form.names)), price or [])
        return Report(ReportFigures(form.findings(form.dataset(sources), watcher), Viewpoint(prices=prices))).to_dict()

    return await run_job(form.request, work)
