"""What a model's config files declare: tokens, settings and chat templates."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from tokenprism.errors import library_errors
from tokenprism.formats.options import Options
from tokenprism.lazy import cached_property

Json = dict[str, Any]

USUAL_BOS = re.compile(r"<\|(begin_?of_?text|start_?of_?text|bos)\|>|<s>|<bos>")
USUAL_EOS = re.compile(r"<\|(end_?of_?text|eos)\|>|</s>|<eos>")
_LISTS_OF_SPECIAL = ("additional_special_tokens", "extra_special_tokens")


@dataclass(frozen=True)
class Declared:
    """A special or added token that a config lists."""

    content: str
    id: int | None  # None for the ID that it has in the vocabulary, or else the next free one
    special: bool
    normalized: bool
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False
    overrules_file: bool = False  # its flags count even if a tokenizer.json has the token with others

    def flags(self) -> dict[str, bool]:
        return {name: getattr(self, name) for name in ("single_word", "lstrip", "rstrip", "normalized", "special")}


@dataclass(frozen=True)
class Config:
    settings: Json = field(default_factory=dict)  # tokenizer_config.json
    special_map: Json = field(default_factory=dict)  # special_tokens_map.json
    added: dict[str, int] = field(default_factory=dict)  # added_tokens.json
    model: Json = field(default_factory=dict)  # the network's config.json, which may name the tokenizer's class

    @property
    def kind(self) -> str:
        """What tells transformers which class to use, such as 'BertTokenizer' or 'bert'. Empty if nothing does."""
        names = (self.settings.get("tokenizer_class"), self.model.get("tokenizer_class"), self.model.get("model_type"))
        return next((name for name in names if name and isinstance(name, str)), "")

    def switch(self, name: str) -> bool | None:
        """None if the config doesn't say."""
        return value if isinstance(value := self.settings.get(name), bool) else None

    @cached_property
    def _named(self) -> Json:
        # As in transformers, special_tokens_map.json has the last word unless the config is of the newer kind.
        is_newer = "added_tokens_decoder" in self.settings
        return self.special_map | self.settings if is_newer else self.settings | self.special_map

    def named_tokens(self) -> dict[str, str]:
        """{'bos_token': '<s>', …}"""
        extra = self._named.get("extra_special_tokens")
        named = self._named | extra if isinstance(extra, dict) else self._named
        return {name: text for name, value in named.items() if name.endswith("_token") and (text := token_text(value))}

    @cached_property
    def tokens(self) -> list[Declared]:
        """Those with an ID in the order of their IDs, and then the others."""
        special: Json = {}
        for value in self._special_values():
            special.setdefault(token_text(value) or "", value)
        numbered = {text: Declared(text, i, text in special, text not in special) for text, i in self.added.items()}
        named = set(self.named_tokens().values())
        with library_errors("`added_tokens_decoder` in tokenizer_config.json can't be read"):
            for token_id, value in (self.settings.get("added_tokens_decoder") or {}).items():
                token = _declared(value, int(token_id), bool(value.get("special")) or value["content"] in named)
                numbered[token.content] = replace(token, overrules_file=True)
            in_order = sorted(numbered.values(), key=lambda token: token.id or 0)
            if in_order and (in_order[0].id or 0) < 0:
                raise ValueError("an ID is negative")
        others = [_declared(value, None, special=True) for text, value in special.items() if text not in numbered]
        return [token for token in in_order + others if token.content]

    def _special_values(self) -> Iterator[Any]:
        """In the order in which transformers numbers those that are new."""
        usual = [f"{name}_token" for name in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]
        for config in (self._named, self.settings, self.special_map):
            yield from (config.get(name) for name in (*usual, *config) if name.endswith("_token"))
            for listed in filter(None, map(config.get, _LISTS_OF_SPECIAL)):
                if isinstance(listed, dict | list):
                    yield from listed.values() if isinstance(listed, dict) else listed


def _declared(value: Any, token_id: int | None, special: bool) -> Declared:
    flags = value if isinstance(value, dict) else {}
    return Declared(
        token_text(value) or "",
        token_id,
        special,
        normalized=bool(flags.get("normalized", not special)),
        lstrip=bool(flags.get("lstrip")),
        rstrip=bool(flags.get("rstrip")),
        single_word=bool(flags.get("single_word")),
    )


def token_text(value: Any) -> str | None:
    """A config gives a token as a string, or as an object with `content`."""
    text = value.get("content") if isinstance(value, dict) else value
    return text if isinstance(text, str) else None


def usual(names: re.Pattern[str], special: Iterable[str]) -> str | None:
    """The special token that is most likely BOS or EOS, where nothing says which is."""
    return next(filter(names.fullmatch, special), None)


def with_declared(options: Options, config: Config, known_ids: dict[str, int], size: int) -> Options:
    """For a file that has no place for added tokens. `known_ids` are those of the declared tokens that it has."""
    special, added = dict(options.special), dict(options.added)
    next_id = max([size, *(i + 1 for i in (*special.values(), *added.values()))])
    for token in config.tokens:
        if (token_id := token.id) is None:
            token_id = special.get(token.content, known_ids.get(token.content, next_id))
        next_id = max(next_id, token_id + 1)
        special.pop(token.content, None)
        (special if token.special else added)[token.content] = token_id
    named = config.named_tokens()
    return replace(
        options,
        special=special,
        added=added,
        bos=named.get("bos_token", options.bos),
        eos=named.get("eos_token", options.eos),
        lstrip=[token.content for token in config.tokens if token.lstrip],
        rstrip=[token.content for token in config.tokens if token.rstrip],
        single_word=[token.content for token in config.tokens if token.single_word],
    )
