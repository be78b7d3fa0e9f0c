"""Write the tokens that a config declares into a tokenizer.json, each with its ID and its flags."""

from tokenprism.formats.config import Config, Json
from tokenprism.formats.problems import Problem
from tokenprism.formats.splitting import token_table
from tokenprism.phrases import clip

_LEAST_SCORE = -1e9


def declare_tokens(file: Json, config: Config) -> list[Problem]:
    """Changes `file` in place. It must be as the library writes it, with nothing left to defaults."""
    vocab = file["model"]["vocab"]
    in_model = dict(vocab) if isinstance(vocab, dict) else {text: i for i, (text, _) in enumerate(vocab)}
    added = {token["id"]: token for token in file["added_tokens"]}
    ids = in_model | {token["content"]: i for i, token in added.items()}
    next_id, problems, renamed = max(ids.values(), default=-1) + 1, [], {}
    for token in config.tokens:
        token_id = ids.get(token.content, next_id if token.id is None else token.id)
        if token.id not in (None, token_id):
            message = (
                f"The config gives `{clip(token.content)}` the ID {token.id}, but the file has it as {token_id}, "
                "which is used. The two may come from different models."
            )
            problems.append(Problem("config_conflict", "warning", message, token.content))
        if token.content not in ids and token_id < next_id:
            renamed[token_id] = token.content
        if token.overrules_file or token.content not in ids or token_id not in added:
            added[token_id] = {"id": token_id, "content": token.content, **token.flags()}
        next_id = max(next_id, token_id + 1)
    token_table([next_id - 1])  # refuses a huge ID
    file["added_tokens"] = [added[i] for i in sorted(added)]

    # The library ignores the IDs that added tokens state: it takes the model's, or else counts on from its end.
    beyond = [i for i in sorted(added) if i >= len(vocab) and added[i]["content"] not in in_model]
    if beyond != list(range(len(vocab), len(vocab) + len(beyond))):
        _name_in_model(file, {i: token["content"] for i, token in added.items()})
    elif renamed := {i: text for i, text in renamed.items() if i not in beyond}:
        _name_in_model(file, renamed)
    return problems


def _name_in_model(file: Json, names: dict[int, str]) -> None:
    model = file["model"]
    if isinstance(vocab := model["vocab"], list):
        vocab += ([f"<unassigned {i}>", _LEAST_SCORE] for i in range(len(vocab), max(names) + 1))
        for i, text in names.items():
            vocab[i][0] = text
        return
    model["vocab"] = {text: i for text, i in vocab.items() if i not in names} | {text: i for i, text in names.items()}
    if gone := vocab.keys() - model["vocab"].keys():
        model["merges"] = [pair for pair in model.get("merges", ()) if gone.isdisjoint([*pair, "".join(pair)])]
