"""Write the settings that a config declares into a tokenizer.json, leaving the rest of its pipeline as it is."""

from collections.abc import Iterator

from tokenprism.formats.config import Config, Json
from tokenprism.formats.problems import Problem
from tokenprism.formats.tokenizer_json.pipeline import MARK_SPACES

_LISTS = {"normalizer": "normalizers", "pre_tokenizer": "pretokenizers", "decoder": "decoders"}


def declare_settings(file: Json, config: Config) -> list[Problem]:
    """Changes `file` in place. It must be as the library writes it, with nothing left to defaults."""
    _declare_case(file, config)
    _declare_legacy(file, config.switch("legacy"))
    return list(_declare_prefix_space(file, config.switch("add_prefix_space"), config.switch("legacy")))


def _stages(file: Json, component: str) -> list[Json]:
    """The component's stages, in a flat list."""

    def flat(stage: Json | None) -> list[Json]:
        if stage and stage["type"] == "Sequence":
            return [inner for each in stage[_LISTS[component]] for inner in flat(each)]
        return [stage] if stage else []

    return flat(file[component])


def _set_stages(file: Json, component: str, stages: list[Json]) -> None:
    file[component] = {"type": "Sequence", _LISTS[component]: stages} if len(stages) > 1 else next(iter(stages), None)


def _declare_case(file: Json, config: Config) -> None:
    lowers, stages = config.switch("do_lower_case"), _stages(file, "normalizer")
    if bert := next((stage for stage in stages if stage["type"] == "BertNormalizer"), None):
        settings = {
            "lowercase": "do_lower_case",
            "strip_accents": "strip_accents",
            "handle_chinese_chars": "tokenize_chinese_chars",
        }
        bert |= {own: value for own, name in settings.items() if (value := config.switch(name)) is not None}
    elif lowers is not None and lowers != ({"type": "Lowercase"} in stages):
        others = [stage for stage in stages if stage["type"] != "Lowercase"]
        _set_stages(file, "normalizer", [{"type": "Lowercase"}, *others] if lowers else others)


def _declare_legacy(file: Json, legacy: bool | None) -> None:
    """Legacy puts the leading space after each special token too. Llama's older files do so with a Prepend."""
    normalizers, first = _stages(file, "normalizer"), _first_pre_tokenizer(file)
    if legacy is False and _prepends(normalizers) and not first:
        _set_stages(file, "normalizer", [s for s in normalizers if s["type"] != "Prepend" and s != MARK_SPACES])
        file["pre_tokenizer"] = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
    elif legacy is not None and first.get("prepend_scheme") in ("first", "always"):
        first["prepend_scheme"] = "always" if legacy else "first"


def _declare_prefix_space(file: Json, wanted: bool | None, legacy: bool | None) -> Iterator[Problem]:
    if wanted is None:
        return
    stages = _stages(file, "pre_tokenizer")
    for stage in stages:
        if stage["type"] == "Metaspace" and wanted != (stage["prepend_scheme"] != "never"):
            where = "always" if legacy or stage is not stages[0] else "first"
            stage["prepend_scheme"] = where if wanted else "never"
            _declare_decoding(file, wanted)
        elif stage["type"] == "ByteLevel" and wanted != stage["add_prefix_space"]:
            if wanted and stage is not stages[0]:
                message = (
                    "The config has `add_prefix_space`, but this file splits the text first, so a space would go "
                    "before every piece of it. The setting is left off."
                )
                yield Problem("config_conflict", "warning", message)
            else:
                stage["add_prefix_space"] = wanted
    if not wanted and _prepends(normalizers := _stages(file, "normalizer")):
        _set_stages(file, "normalizer", [stage for stage in normalizers if stage["type"] != "Prepend"])
        _declare_decoding(file, wanted)


def _declare_decoding(file: Json, strips_space: bool) -> None:
    """The decoder takes off a leading space only if one is put on."""
    decoders = [stage for stage in _stages(file, "decoder") if stage["type"] != "Strip"]
    for stage in decoders:
        if stage["type"] == "Metaspace":
            stage["prepend_scheme"] = "always" if strips_space else "never"
    if strips_space and {"type": "Fuse"} in decoders:
        decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    _set_stages(file, "decoder", decoders)


def _prepends(normalizers: list[Json]) -> bool:
    return {"type": "Prepend", "prepend": "▁"} in normalizers and MARK_SPACES in normalizers


def _first_pre_tokenizer(file: Json) -> Json:
    return next(iter(_stages(file, "pre_tokenizer")), {})
