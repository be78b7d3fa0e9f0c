"""The API's requests and answers, as /docs shows them. Answers are written faster than these models could."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tokenprism.catalog.catalog import DEFAULTS, Entry
from tokenprism.formats.problems import Problem
from tokenprism.limits import TOKENIZERS
from tokenprism.reading.conversation import Conversation, conversation
from tokenprism.render.answers import Detail


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Chat(Strict):
    messages: Any = Field(None, description="In place of `text`: a chat, as a list of OpenAI-style messages.")
    tools: Any = Field(None, description="With `messages`: a list of OpenAI-style tools.")
    add_generation_prompt: bool | None = Field(None, description="On, unless the last message is continued.")
    continue_final_message: bool = Field(False, description="Leave the last message open, as a prefill.")
    chat_template_kwargs: Any = Field(None, description='Variables for a template, such as {"enable_thinking": false}.')

    def chat(self) -> Conversation:
        options = self.add_generation_prompt, self.continue_final_message, self.chat_template_kwargs
        return conversation(self.messages, self.tools, *options)


class ChatRequest(Chat):
    chat_templates: dict[str, str] = Field({}, description="A Jinja template to use, by tokenizer. Needs write access.")


class TokenizeRequest(ChatRequest):
    text: str | None = None
    tokenizers: list[str] = Field(list(DEFAULTS), min_length=1, max_length=TOKENIZERS)
    bos: bool = False
    eos: bool = False
    parse_special: bool = Field(True, description="Whether a typed `<|endoftext|>` is that special token, or text.")
    detail: Detail = "tokens"


class DetokenizeRequest(Strict):
    tokenizer: str
    ids: list[Annotated[int, Field(gt=-(10**18), lt=10**18)]] | str = Field(
        description="A list, or a string such as a printed tensor.", union_mode="left_to_right"
    )
    choice: str | None = Field(None, description="Which list, if the string has several. The error names them.")


class TrainRequest(Strict):
    name: str
    text: str
    vocab_size: int
    protected: list[str] = []
    pattern: str = "llama3"


class TokenToAdd(Strict):
    content: str
    special: bool = False
    normalized: bool | None = Field(None, description="For a tokenizer.json. The default is true unless it is special.")


class ExtendRequest(Strict):
    name: str
    tokens: list[TokenToAdd]


class Token(BaseModel):
    id: int | None
    start: int
    end: int
    hex: str
    text: str | None
    kind: Literal["text", "bytes", "special", "bos", "eos", "unknown", "framing"]
    continues: bool = False


class Change(BaseModel):
    kind: Literal["inserted", "dropped", "replaced", "unknown"]
    start: int
    end: int
    hex: str
    cause: str
    undone: bool


class Result(BaseModel):
    tokenizer: str
    count: int
    lost: int = Field(description="Bytes of the text that became unknown, or were dropped for want of a token.")
    tokens: list[Token] = []
    changes: list[Change] = []
    ids: list[int | None] = []
    text: str = Field("", description="With `messages`: the prompt, to which the spans refer.")
    content: int = 0
    overhead: int = 0
    replies: list[tuple[int, int]] = Field([], description="Half-open ranges of the tokens that the model produces.")
    estimate: bool = False
    notes: list[str] = []


class TokenizeAnswer(BaseModel):
    bytes: int
    results: list[Result]


class DetokenizeAnswer(BaseModel):
    text: str | None
    hex: str
    tokens: list[Token]
    skipped: list[str] = Field([], description="The first few things in a string of `ids` that were not read.")


class Entries(BaseModel):
    tokenizers: list[Entry]


class Report(BaseModel):
    problems: list[Problem]


class Error(BaseModel):
    detail: str


ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Error, "description": "The cause and the way out."},
    502: {"model": Error, "description": "A download failed."},
    503: {"model": Error, "description": "The server is busy, or its folder can't be written."},
}


def json_body(model: type[BaseModel], **examples: dict[str, Any]) -> dict[str, Any]:
    """The OpenAPI description of a body that the route parses itself."""
    schema = model.model_json_schema()
    for name, definition in schema.pop("$defs", {}).items():
        for field in schema["properties"].values():
            for place in (field, field.get("items", {})):
                if place.get("$ref") == f"#/$defs/{name}":
                    del place["$ref"]
                    place |= definition
    content = {"schema": schema, "examples": {name: {"value": value} for name, value in examples.items()}}
    return {"requestBody": {"required": True, "content": {"application/json": content}}}
