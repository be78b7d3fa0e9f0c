"""From an upload to a tokenizer: by its own files, and as transformers reads them."""

from dataclasses import replace
from hashlib import sha256

from tokenprism.chat.templated.config import ChatConfig
from tokenprism.chat.templated.jinja import compile_template
from tokenprism.core.awkward import awkward_texts
from tokenprism.core.engine import Engine
from tokenprism.errors import TokenprismError, library_errors
from tokenprism.formats.auto_tokenizer import auto_tokenizer
from tokenprism.formats.bare_vocabularies import MERGES_FILE
from tokenprism.formats.config import Config
from tokenprism.formats.format import Hints, Unsaved
from tokenprism.formats.options import Options
from tokenprism.formats.problems import Problem
from tokenprism.formats.ranks.format import from_ranks
from tokenprism.formats.table import load_engine
from tokenprism.formats.tokenizer_json.format import TokenizerJson
from tokenprism.phrases import clip
from tokenprism.reading.folder import Folder, sort_files
from tokenprism.reading.typed import read_special_tokens, read_typed_vocabulary
from tokenprism.workshop.upload import Upload, zipped

TRANSFORMERS_DIFFERS = "transformers_differs"  # a kind of problem

Known = dict[str, Options]  # the options of the catalogue's files, by their SHA-256


def read_upload(upload: Upload, known: Known | None = None) -> Unsaved:
    """The model's own vocabulary file, with every token and setting that its configs declare."""
    folder = sort_files(upload.files, needs_vocabulary=not upload.typed)
    special = read_special_tokens(upload.special) if upload.special.strip() else []
    hints = Hints(folder.config, folder.merges, upload.pattern, special)
    if upload.typed:
        unsaved = from_ranks(read_typed_vocabulary(upload.typed), hints)
    else:
        readable, file = folder.vocabulary()
        if special and not readable.takes_special_tokens:
            raise TokenprismError(
                f"{readable.title} has its own special tokens. To add more, store it and then extend it."
            )
        unsaved = readable.read(file, replace(hints, known=(known or {}).get(sha256(file.data).hexdigest())))
    problems = [*upload.problems, *unsaved.problems]
    if folder.ignored:
        names = ", ".join(clip(name) for name in folder.ignored[:8])
        problems.append(
            Problem("ignored_files", "remark", f"These are no part of a tokenizer, and are left out: {names}.")
        )
    return with_chat(replace(unsaved, problems=problems), folder.config)


def with_chat(unsaved: Unsaved, config: Config) -> Unsaved:
    """With the chat templates of the config, or else of the file itself, and the tokens that those refer to."""
    declared = {"chat_template": config.settings.get("chat_template"), **config.named_tokens()}
    needed = {name: value for source in (unsaved.config, declared) for name, value in source.items() if value}
    with library_errors("The chat template in tokenizer_config.json can't be read"):
        templates = ChatConfig.read(needed).templates
    problems = list(unsaved.problems)
    for template in templates.values():
        try:
            compile_template(template)
        except TokenprismError as error:
            problems.append(Problem("chat_template", "error", str(error)))
    return replace(unsaved, config=needed, problems=problems) if templates else replace(unsaved, config={})


def read_as_transformers(upload: Upload) -> Unsaved:
    """The second reading. transformers rebuilds a pipeline from its class's name, and trainers and servers use that."""
    folder = sort_files(upload.files)
    if not folder.config.kind:
        raise TokenprismError("No config here names the tokenizer's class, so transformers has no reading of its own.")
    theirs = auto_tokenizer(_by_usual_names(folder), folder.config)
    named_only = Config(dict(folder.config.named_tokens()))
    return with_chat(replace(TokenizerJson().read(theirs, Hints(named_only)), problems=[]), folder.config)


def _by_usual_names(folder: Folder) -> dict[str, bytes]:
    files = {name: file.data for readable, file in reversed(folder.vocabularies) for name in readable.file_names}
    return files | {MERGES_FILE: folder.merges.data} if folder.merges else files


def beside_transformers(upload: Upload, ours: Unsaved) -> Unsaved:
    """With a problem and a note, if transformers gives other IDs for one of the awkward texts."""
    if upload.typed or not sort_files(upload.files).config.kind:
        return ours
    ours = replace(ours, originals=zipped(upload.files))
    try:
        theirs = read_as_transformers(upload)
    except TokenprismError as error:
        return replace(ours, problems=[*ours.problems, Problem("no_second_reading", "remark", str(error))])
    engines = load_engine(ours.data, ours.options), load_engine(theirs.data, theirs.options)
    literals = [literal for engine in engines for literal in engine.literals(parse_special=True).ids]
    answers = {text: [_ids(engine, text) for engine in engines] for text in awkward_texts(dict.fromkeys(literals))}
    differing = [(text, own, their) for text, (own, their) in answers.items() if own != their]
    if not differing:
        return ours
    text, own, their = differing[0]
    note = f"transformers' AutoTokenizer reads this model otherwise: it cuts `{clip(text)}` as {their}."
    message = (
        f"{note} The model's own files give {own}, and that is used here. The two differ on {len(differing)} of "
        f"{len(answers)} awkward texts. Trainers and servers mostly use transformers' reading."
    )
    problem = Problem(TRANSFORMERS_DIFFERS, "warning", message, text)
    return replace(ours, problems=[*ours.problems, problem], notes=[*ours.notes, note])


def _ids(engine: Engine, text: str) -> list[int] | None:
    try:
        return [int(token_id) for token_id in engine.encode(text, parse_special=True)]
    except TokenprismError:
        return None
