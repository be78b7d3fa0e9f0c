"""Compare two tokenizers. On a server, all of this runs in the sandbox.

First their files are compared, which gives leads. Then a hunt looks for texts that get different IDs: texts made for
each lead, and general ones. A finding is a lead, the examples that have its cause, or both.
"""

from dataclasses import replace

from tokenprism.analysis.diff import stages, texts
from tokenprism.analysis.diff.findings import Aspect, Finding, Lead, Outcome, Side, Topic, Verdict
from tokenprism.analysis.diff.hunt import Hunt
from tokenprism.analysis.diff.merges import are_comparable, model_leads
from tokenprism.analysis.diff.vocabularies import literal_leads, overlap, token_leads
from tokenprism.analysis.kinship import are_related
from tokenprism.catalog.loaded import Loaded, in_process
from tokenprism.core.encoding import chunks_of
from tokenprism.core.models import Bpe, Model, Unigram
from tokenprism.phrases import clip
from tokenprism.sandbox import report_step
from tokenprism.steps import Step

_TOKENS_RUN_TOGETHER = 12_000
_HEADLINES = {
    Topic.CANNOT_ENCODE: "One fails where the other doesn't.",
    Topic.MISSING_TOKENS: "Tokens are missing.",
    Topic.RENUMBERED_TOKENS: "Tokens have other IDs.",
    Topic.MERGES: "The merges differ.",
    Topic.SCORES: "The scores differ.",
    Topic.MODEL: "The model's settings differ.",
    Topic.NORMALIZER: "The normalizer differs.",
    Topic.PRE_TOKENIZER: "The pre-tokenizer differs.",
    Topic.SPECIAL_TOKENS: "Special or added tokens differ.",
    Topic.BOS_EOS: "BOS or EOS differs.",
    Topic.DECODING: "Decoding differs.",
    Topic.CHAT_TEMPLATE: "The chat template differs.",
}
_CANNOT_BE_SHOWN = "No text can show it: other merges always come first."
_NOT_SHOWN = "No text that was tried shows it."
_NOT_SHOWN_BY_TEXT = (Topic.BOS_EOS, Topic.DECODING, Topic.CHAT_TEMPLATE)


def titles_of(a: Loaded, b: Loaded) -> tuple[str, str]:
    return (a.title, b.title) if a.title != b.title else (f"the first {a.title}", f"the second {b.title}")


def diff_tokenizers(first: Loaded, second: Loaded, own_text: str) -> Outcome:
    report_step(Step("Comparing their files", 0.2))
    titles = titles_of(first, second)
    a, b = Side(in_process(first), titles[0]), Side(in_process(second), titles[1])
    if not are_related(a.vocabulary, b.vocabulary):
        return _unrelated(a, b, own_text)
    finders = token_leads, model_leads, stages.stage_leads, literal_leads
    finders_after = stages.end_leads, stages.decoding_leads, stages.chat_leads
    leads = {lead.topic: lead for find in (*finders, *finders_after) for lead in find(a, b)}

    hunt = Hunt(a, b, leads)
    report_step(Step("Trying texts made of what differs", 0.5))
    for lead in leads.values():
        hunt.follow(lead)
    report_step(Step("Trying awkward texts", 0.65))
    hunt.search(texts.general_texts(a.literals | b.literals))
    report_step(Step("Trying their own tokens", 0.85))
    hunt.search(texts.vocabulary_lines(a.vocabulary, _TOKENS_RUN_TOGETHER if are_comparable(a, b) else None))
    on_own_text = _on_own_text(hunt, a, own_text)

    findings = [_finding(topic, leads.get(topic), hunt, a, b) for topic in Topic if topic in leads or hunt.texts(topic)]
    if any(map(hunt.texts, Topic)):
        verdict = Verdict.DIFFERENT
    elif findings:
        verdict = Verdict.SAME_IDS
    else:
        verdict = Verdict.SAME
    aspects = _aspects(a, b, {finding.kind for finding in findings})
    return Outcome(verdict, findings, aspects, hunt.texts_tried, on_own_text=on_own_text)


def _on_own_text(hunt: Hunt, a: Side, text: str) -> str | None:
    if not text:
        return None
    if not hunt.differs(text):
        return "Your text gets the same IDs from both."
    shortest = hunt.keep(next(filter(hunt.differs, chunks_of(a.engine, text)), text))
    return f"Your text gets different IDs. `{clip(shortest)}` is enough of it to show that."


def _finding(topic: Topic, lead: Lead | None, hunt: Hunt, a: Side, b: Side) -> Finding:
    found = hunt.texts(topic)
    if lead:
        details = lead.details
    elif topic is Topic.CANNOT_ENCODE:
        details = f"{(a if a.encode(found[0]) is None else b).title} can't encode `{clip(found[0])}`."
    else:
        described = stages.stage_difference(a, b, stages.STAGES[topic]) if topic in stages.STAGES else ""
        details = f"That is judged by the examples. {described}".rstrip()
    if lead and not found and topic not in _NOT_SHOWN_BY_TEXT:
        details += f" {_CANNOT_BE_SHOWN if lead.is_harmless else _NOT_SHOWN}"
    return Finding(topic, _HEADLINES[topic], details, list(filter(None, map(hunt.example, found))))


def _aspects(a: Side, b: Side, differing: set[Topic]) -> list[Aspect]:
    def aspect(title: str, *topics: Topic, same: str = "the same", untold: str = "") -> Aspect:
        if differing.intersection(topics):
            return Aspect(title, False, "differs")
        return Aspect(title, None, untold) if untold else Aspect(title, True, same)

    def stage(title: str, topic: Topic) -> Aspect:
        is_alike = a.outline.library == b.outline.library
        return aspect(
            title, topic, untold="" if is_alike else "run by different libraries; no text tried tells them apart"
        )

    has_models, no_chat = a.engine.model and b.engine.model, _why_no_chats_compared(a, b)
    return [
        aspect("Vocabulary", Topic.MISSING_TOKENS, Topic.RENUMBERED_TOKENS, same=_same_tokens(a, differing)),
        aspect(
            _title_of(a.engine.model),
            Topic.MERGES,
            Topic.SCORES,
            Topic.MODEL,
            same="the same for the tokens that both have" if Topic.MISSING_TOKENS in differing else "the same",
            untold="" if has_models else "not compared as such; every token was tried as text",
        ),
        stage("Normalizer", Topic.NORMALIZER),
        stage("Pre-tokenizer", Topic.PRE_TOKENIZER),
        aspect(
            "Special and added tokens", Topic.SPECIAL_TOKENS, same=f"the same {len(a.literals):,}, with the same flags"
        ),
        aspect("BOS and EOS", Topic.BOS_EOS),
        aspect("Decoding", Topic.DECODING, same="the same for the IDs that were tried"),
        aspect("Chat template", Topic.CHAT_TEMPLATE, same=f"the same for {len(stages.CHATS)} chats", untold=no_chat),
    ]


def _title_of(model: Model | None) -> str:
    if isinstance(model, Unigram) or (isinstance(model, Bpe) and model.scored):
        return "Scores"
    return "Merges" if isinstance(model, Bpe) else "Model"


def _why_no_chats_compared(a: Side, b: Side) -> str:
    match [side.title for side in (a, b) if side.chat_format]:
        case []:
            return "neither has one"
        case [title]:
            return f"not compared: only {title} has a chat format"
    return ""


def _same_tokens(a: Side, differing: set[Topic]) -> str:
    if Topic.SPECIAL_TOKENS in differing:
        return "the same tokens and IDs, special and added ones aside"
    return f"the same {a.vocabulary.size:,} tokens and IDs"


def _unrelated(a: Side, b: Side, own_text: str) -> Outcome:
    hunt = Hunt(a, b, {})
    hunt.search(["Hello, world", "a"])
    rows = overlap(a.vocabulary, b.vocabulary)
    shared, only_a, only_b = (sum(getattr(row, name) for row in rows) for name in ("shared", "only_a", "only_b"))
    details = f"They share {shared:,} tokens. Only {a.title} has {only_a:,} others, and only {b.title} has {only_b:,}."
    finding = Finding(Topic.UNRELATED, "An ID means something else in each.", details)
    if (text := next(filter(hunt.differs, ["Hello, world", "a"]), None)) and (example := hunt.example(text)):
        finding = replace(finding, examples=[example])
    return Outcome(Verdict.UNRELATED, [finding], [], hunt.texts_tried, rows, _on_own_text(hunt, a, own_text))
