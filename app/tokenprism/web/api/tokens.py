"""/tokenize and /detokenize."""

from fastapi import Request, Response
from pydantic import ValidationError

from tokenprism.catalog.catalog import DEFAULTS
from tokenprism.errors import TokenprismError
from tokenprism.web.api import schemas
from tokenprism.web.api.answers import detokenize_answer, json_response, tokenize_answer
from tokenprism.web.api.schemas import DetokenizeRequest, TokenizeRequest, json_body
from tokenprism.web.bodies import ids_apart, parse_body, read_body
from tokenprism.web.errors import invalid
from tokenprism.web.guards import check_may_write
from tokenprism.web.requests import catalog_of, names_in, query_of, run
from tokenprism.web.routes import new_router, parses_for_itself

router = new_router(responses=schemas.ERRORS)

_TOKENIZE_BODY = json_body(
    TokenizeRequest,
    text={"text": " 馬關", "tokenizers": ["cl100k_base"]},
    ids={"text": "What is this?", "tokenizers": ["llama3", "mistral-v1"], "bos": True, "detail": "ids"},
    chat={"messages": [{"role": "user", "content": "Hi"}], "tokenizers": ["llama3"]},
)
_PROPERTIES = _TOKENIZE_BODY["requestBody"]["content"]["application/json"]["schema"]["properties"]
_TOKENIZE_QUERY = [
    {"name": "text", "in": "query", "required": True, "schema": {"type": "string"}, "example": "What is this?"},
    *(
        {"name": name, "in": "query", "schema": _PROPERTIES[name]}
        for name in ("tokenizers", "bos", "eos", "parse_special", "detail")
    ),
]


@router.post("/tokenize", tags=["tokens"], response_model=schemas.TokenizeAnswer, openapi_extra=_TOKENIZE_BODY)
@parses_for_itself
async def tokenize(request: Request) -> Response:
    """Cut a text or a chat into tokens. Spans count the UTF-8 bytes of the text as it was sent."""
    return await _tokenize(request, *await read_body(request, TokenizeRequest))


@router.get(
    "/tokenize", tags=["tokens"], response_model=schemas.TokenizeAnswer, openapi_extra={"parameters": _TOKENIZE_QUERY}
)
@parses_for_itself
async def tokenize_query(request: Request) -> Response:
    """The same for a short text, with the fields as query parameters."""
    fields = query_of(request)
    names = names_in(fields.getlist("tokenizers"))
    if len(fields.getlist("text")) > 1:
        raise TokenprismError("`text` is given more than once. Send one text in each request.")
    try:
        asked = TokenizeRequest.model_validate({**fields, "tokenizers": names or list(DEFAULTS)})
    except ValidationError as error:
        raise invalid(error.errors(include_input=False)) from None
    if isinstance(asked.messages, str) or isinstance(asked.tools, str):
        as_json = f'{{"messages": {asked.messages or "null"}, "tools": {asked.tools or "null"}}}'
        chat = parse_body(as_json.encode(), schemas.ChatRequest)
        asked = asked.model_copy(update={"messages": chat.messages, "tools": chat.tools})
    return await _tokenize(request, asked, len(request.scope["query_string"]))


async def _tokenize(request: Request, asked: TokenizeRequest, size: int) -> Response:
    if asked.chat_templates:
        check_may_write(request.scope)
    uses = asked.tokenizers if asked.messages is None else None
    return await run(request, lambda: json_response(tokenize_answer(catalog_of(request), asked)), size, uses)


@router.post(
    "/detokenize",
    tags=["tokens"],
    response_model=schemas.DetokenizeAnswer,
    openapi_extra=json_body(DetokenizeRequest, ids={"tokenizer": "cl100k_base", "ids": [18630, 57923, 13357, 250]}),
)
@parses_for_itself
async def detokenize(request: Request) -> Response:
    """Turn IDs back into text, with special tokens kept and no clean-up. `text` is null if the bytes aren't UTF-8."""
    body = await request.body()

    def work() -> Response:
        rest, ids = ids_apart(body)
        return json_response(detokenize_answer(catalog_of(request), parse_body(rest, DetokenizeRequest), ids))

    return await run(request, work, len(body))
