"""/diff/tokenizers and /diff/prompts."""

from typing import Any

from fastapi import Request
from pydantic import BaseModel, Field

from tokenprism.analysis.diff.findings import Example, ScriptOverlap, Topic, Verdict
from tokenprism.catalog.catalog import DEFAULTS
from tokenprism.errors import TokenprismError, naming
from tokenprism.library.diffs import Diff, Prompt, PromptDiff, diff_of, parting_of
from tokenprism.library.tokenizer import Tokenizer
from tokenprism.limits import TOKENIZERS, utf8
from tokenprism.steps import Step, Watcher
from tokenprism.web.api import schemas
from tokenprism.web.api.schemas import Chat, Strict, json_body
from tokenprism.web.bodies import parse_body
from tokenprism.web.jobs import run_job
from tokenprism.web.requests import catalog_of, run
from tokenprism.web.routes import new_router

router = new_router(prefix="/diff", tags=["diff"], responses=schemas.ERRORS)


class TokenizersRequest(Strict):
    a: str
    b: str
    text: str = Field("", description="A text of yours to try as well.")


class Side(Chat):
    text: str | None = None

    def prompt(self, name: str) -> Prompt:
        if (self.text is None) == (self.messages is None):
            raise TokenprismError(f'`{name}` needs either `text` or `messages`, as in {{"text": "Hi"}}.')
        with naming(f"`{name}`"):
            if self.text is None:
                return self.chat()
            utf8(self.text)
            return self.text


class PromptsRequest(Strict):
    a: Side
    b: Side
    tokenizers: list[str] = Field(list(DEFAULTS), min_length=1, max_length=TOKENIZERS)


class Finding(BaseModel):
    kind: Topic
    message: str
    example: Example | None = Field(description="Null where no plain text shows it.")
    more_examples: list[Example]


class Compared(BaseModel):
    what: str
    same: bool | None
    message: str


class TokenizersAnswer(BaseModel):
    a: str
    b: str
    same: bool = Field(description="Whether there are no findings.")
    verdict: Verdict
    message: str
    texts_tried: int
    findings: list[Finding]
    compared: list[Compared]
    overlap: list[ScriptOverlap] = Field(description="For two unrelated tokenizers.")


class Parting(BaseModel):
    tokenizer: str
    shared: int = Field(description="How many leading tokens are the same.")
    a_count: int
    b_count: int
    added: int
    removed: int
    notes: list[str]


class PromptsAnswer(BaseModel):
    results: list[Parting]


def diff_named(request: Request, asked: TokenizersRequest, watcher: Watcher) -> Diff:
    utf8(asked.text)
    watcher(Step("Loading the tokenizers", 0.05))
    catalog = catalog_of(request)
    a, b = (Tokenizer(catalog.load(name)) for name in (asked.a, asked.b))
    return diff_of(a, b, asked.text, catalog.jobs, watcher)


_TOKENIZERS_BODY = json_body(TokenizersRequest, legacy={"a": "mistral-v1", "b": "mistral-v1-legacy"})
_PROMPTS_BODY = json_body(PromptsRequest, space={"a": {"text": "The answer is "}, "b": {"text": "The answer is yes"}})


@router.post("/tokenizers", response_model=TokenizersAnswer, openapi_extra=_TOKENIZERS_BODY)
async def tokenizers(request: Request) -> dict[str, Any]:
    """Whether two tokenizers agree, and the shortest texts on which they don't."""
    body = await request.body()
    return await run_job(
        request, lambda watch: diff_named(request, parse_body(body, TokenizersRequest), watch).to_dict()
    )


@router.post("/prompts", response_model=PromptsAnswer, openapi_extra=_PROMPTS_BODY)
async def prompts(request: Request) -> dict[str, Any]:
    """How many leading tokens two prompts share, which is what a prompt cache can reuse."""
    body = await request.body()

    def work() -> dict[str, Any]:
        asked = parse_body(body, PromptsRequest)
        a, b, load = asked.a.prompt("a"), asked.b.prompt("b"), catalog_of(request).load
        return PromptDiff([parting_of(Tokenizer(load(name)), a, b) for name in asked.tokenizers]).to_dict()

    return await run(request, work, len(body))
