"""A model's files, sorted into its vocabulary, its config and its chat templates."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from tokenprism.errors import TokenprismError
from tokenprism.formats.config import Config
from tokenprism.formats.format import File, Readable
from tokenprism.formats.table import READABLE
from tokenprism.phrases import clip
from tokenprism.reading.tokenizer_files import Companion, Role, identify, wrong_file

MORE_TEMPLATES = "additional_chat_templates"  # a folder, with a template for each use
VOCABULARY_NAMES = [name for each in READABLE for name in each.file_names]
COMPANION_NAMES = [companion.value for companion in Companion]
_WITHOUT_VOCABULARY = {
    Companion.SETTINGS: "a tokenizer_config.json, which goes beside a tokenizer file and has no vocabulary",
    Companion.MODEL: "a model's config.json, which describes the network and has no vocabulary",
    Companion.MERGES: "a merges.txt, which is half of a tokenizer",
    Companion.ADDED: "a vocab.json with no ID 0 or an added_tokens.json, which goes beside a tokenizer file",
    Companion.SPECIAL_MAP: "a special_tokens_map.json or a config, which has no vocabulary",
}


@dataclass(frozen=True)
class Folder:
    vocabularies: list[tuple[Readable, File]]  # the one that counts comes first
    merges: File | None
    config: Config
    ignored: list[str]  # the names of the files that are no part of a tokenizer

    def vocabulary(self) -> tuple[Readable, File]:
        return self.vocabularies[0]


def sort_files(files: Iterable[tuple[str, bytes]], *, needs_vocabulary: bool = True) -> Folder:
    found, unusable = defaultdict[Role, list[File]](list), {}
    files = list(files)
    for name, data in files:
        try:
            role, file = identify(name, data)
            found[role].append(file)
        except TokenprismError as error:
            unusable[name] = error if len(files) == 1 else type(error)(f"{clip(name, 80)}: {error}")
    vocabularies = [(each, _the_one(found[each], each.file_names)) for each in READABLE if found[each]]
    for name, problem in unusable.items():
        if _would_count(name, vocabularies) or (needs_vocabulary and not vocabularies):
            raise problem
    if needs_vocabulary and not vocabularies:
        raise wrong_file(next((what for role, what in _WITHOUT_VOCABULARY.items() if found[role]), "a chat template"))

    def content(role: Companion) -> Any:
        return _the_one(found[role], [role.value]).json if found[role] else {}

    config = Config(*map(content, (Companion.SETTINGS, Companion.SPECIAL_MAP, Companion.ADDED, Companion.MODEL)))
    config = _with_templates(config, content(Companion.TEMPLATE_JSON), found[Companion.TEMPLATE])
    merges = _the_one(found[Companion.MERGES], [Companion.MERGES.value]) if found[Companion.MERGES] else None
    return Folder(vocabularies, merges, config, list(unusable))


def _would_count(name: str, vocabularies: list[tuple[Readable, File]]) -> bool:
    """Whether a file of this name can't be passed over: a damaged tokenizer.json must not make way for a vocab.txt."""
    best = READABLE.index(vocabularies[0][0]) if vocabularies else len(READABLE)
    names = [*COMPANION_NAMES, *(own for each in READABLE[: best + 1] for own in each.file_names)]
    return PurePosixPath(name).name in names


def _the_one(files: list[File], usual_names: Iterable[str]) -> File:
    usual = [file for file in files if PurePosixPath(file.name).name in usual_names]
    first, *others = usual or files
    if other := next((file for file in others if file.data != first.data), None):
        raise TokenprismError(
            f"{clip(first.name, 80)} and {clip(other.name, 80)} are the same kind of file, and differ. Bring just one."
        )
    return first


def _with_templates(config: Config, in_json: Mapping[str, Any], files: list[File]) -> Config:
    """As in transformers, a template in a file of its own overrules the config's."""
    more = [
        file
        for file in files
        if PurePosixPath(file.name).parent.name == MORE_TEMPLATES or file.name == "tool_use.jinja"
    ]
    named = {PurePosixPath(file.name).stem: file.text for file in more}
    template = in_json.get("chat_template", config.settings.get("chat_template"))
    if main := [file for file in files if file not in more]:
        template = _the_one(main, [Companion.TEMPLATE.value]).text
    if named:
        named = {"default": template, **named} if isinstance(template, str) else named
        template = [{"name": name, "template": text} for name, text in named.items()]
    return replace(config, settings=config.settings | {"chat_template": template}) if template else config
