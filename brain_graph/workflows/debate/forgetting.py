"""Takes forgotten memories out of the memos that drew on them.

A checkpointer's copies, and a memo that was moved out of `_brain/ceo/`, are not reached.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from brain_graph.core import Core, Feature, Log
from brain_graph.errors import UnreadableFileError
from brain_graph.language.languages import Language, say
from brain_graph.vault import layout
from brain_graph.vault.akashic.messages import split_thread
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.notes import generated
from brain_graph.vault.notes.edits import edit_note
from brain_graph.vault.notes.parsing import parse_note
from brain_graph.vault.rewriting import needles, rewrite_log
from brain_graph.vault.transaction import Transaction
from brain_graph.workflows.debate.memos import (
    MEMO_ID_PROPERTY,
    MEMO_IDS,
    MEMO_TEXT,
    Memo,
    Memos,
    in_words,
)
from brain_graph.workflows.debate.shapes import Argument, Arguments, Debate, Evidence, Review

_OUR_PROPERTIES = ("type", "date", "verdict", "confidence", "checkpoint", MEMO_ID_PROPERTY)


def register(core: Core, memos: Memos) -> None:
    def rebuild(erasure: Erasure) -> None:
        with core.vault.transaction() as transaction:
            _erase(core, memos, erasure, transaction)

    def excluded() -> Iterator[str]:
        results = filter(None, (memo.debate or memo.review for memo in memos.log.all()))
        paths = (item["path"] for result in results for item in result["evidence"])
        return (path for path in paths if path and core.vault.is_hidden(path))

    core.features.register(
        Feature(
            logs=[Log(memos.log.path, Memo)],
            sources=[memos.source],
            find=memos.log.get,
            erase=partial(_erase, core, memos),
            rebuild=rebuild,
            excluded=excluded,
        )
    )


def _erase(core: Core, memos: Memos, erasure: Erasure, transaction: Transaction) -> None:
    """A forgotten memo, or the review of a forgotten decision, goes whole."""
    # A forgotten memo's line may be gone already, while its note is not.
    changed: dict[str, Memo | None] = {k: None for k in erasure.ids if k.startswith(MEMO_IDS)}
    for memo in memos.log.all():
        if (after := _without(memo, erasure)) != memo:
            changed[memo.id] = after
    if not changed:
        return
    texts = _generated_notes(core, transaction)
    owners = {path: parse_note(text).first(MEMO_ID_PROPERTY) for path, text in texts.items()}
    notes = {path: changed[owner] for path, owner in owners.items() if owner in changed}
    for path, after in notes.items():
        if after:
            text = memos.text_of(after)
            edit_note(transaction, path, partial(MEMO_TEXT.filled, content=text))
        else:
            added = generated.users_part(texts[path], _OUR_PROPERTIES, our_region=MEMO_TEXT)
            generated.erase(transaction, path, added, erasure)
    links = tuple(f"- [[{path.removesuffix('.md')}|" for path in notes if not notes[path])
    for path in (path for path, text in texts.items() if any(link in text for link in links)):
        edit_note(transaction, path, partial(_without_lines, links))
    kept = {memo_id: after.to_row() for memo_id, after in changed.items() if after}
    rewrite_log(transaction, memos.log.path, lambda r: kept.get(str(r.get("id")), r), needles(kept))
    erasure.ids |= changed.keys() - kept.keys()
    erasure.altered |= {*kept, *(path for path, after in notes.items() if after)}


def _without(memo: Memo, erasure: Erasure) -> Memo | None:
    if memo.id in erasure.ids or (memo.review and memo.review["decision_id"] in erasure.ids):
        return None
    result = memo.debate or memo.review
    if not result:
        return memo
    # A record that stays may have lost an outcome, of which the memo holds a copy.
    whole = (item for item in result["evidence"] if item["id"] not in erasure.altered)
    kept = [item for item in whole if not erasure.covers(_names_of(item))]
    if len(kept) == len(result["evidence"]):
        return memo
    if memo.debate:
        return memo.updated(debate=_debate_from(memo.debate, kept, memo.language))
    return memo.updated(review=_review_from(memo.review, kept)) if memo.review else memo


def _names_of(item: Evidence) -> list[str]:
    """Its id and path, and for a message that is cited with its thread, the id without."""
    return [item["id"], item["path"], *(split_thread(item["id"]) or ())[:1]]


def _debate_from(debate: Debate, kept: list[Evidence], language: Language) -> Debate:
    """Any free text may retell what was forgotten, so only other sources' quotes stay."""
    quoted = partial(_quotes_from, kept, debate["mode"] == "fallback")
    notice = say(
        language,
        "A source was forgotten after this debate, and what may have rested on it is removed.",
        "토론 뒤에 출처가 삭제되어, 거기에 기댔을 수 있는 내용을 지웠다.",
    )
    arguments: Arguments = {
        "for": quoted(debate["arguments"]["for"]),
        "against": quoted(debate["arguments"]["against"]),
    }
    return {
        **debate,
        "recommendation": in_words(debate["verdict"], language),
        "arguments": arguments,
        "risks": quoted(debate["risks"]),
        "alternatives": quoted(debate["alternatives"]),
        "dissent": quoted(debate["dissent"]),
        "related": quoted(debate.get("related", [])),
        "would_change": [],
        "next_steps": [],
        "warnings": [notice],
        "fallback_reasons": [],
        "evidence": kept,
    }


def _review_from(review: Review, kept: list[Evidence]) -> Review:
    quoted = partial(_quotes_from, kept, review["mode"] == "fallback")
    return {
        **review,
        "actual": quoted(review["actual"]),
        "known_then": quoted(review["known_then"]),
        "lessons": [],
        "fallback_reasons": [],
        "evidence": kept,
    }


def _quotes_from(
    kept: Sequence[Evidence], keeps_points: bool, arguments: Sequence[Argument]
) -> list[Argument]:
    """A fallback's point speaks of its own source alone. A model's may speak of any."""
    sources = {item["id"] for item in kept}
    return [a if keeps_points else {**a, "point": ""} for a in arguments if a["source"] in sources]


def _generated_notes(core: Core, transaction: Transaction) -> dict[str, str]:
    """The memos, also renamed or copied ones, and the notes that link to them."""
    found = {}
    for path in filter(transaction.exists, core.vault.files(layout.CEO, ".md")):
        try:
            text = core.vault.read_text(path)
        except UnreadableFileError as error:
            core.vault.warn(f"{error}; it was not searched for what is forgotten")
            continue
        if MEMO_ID_PROPERTY in text or f"[[{layout.DEBATES}/" in text:
            found[path] = text
    return found


def _without_lines(starts: tuple[str, ...], text: str) -> str:
    return "".join(line for line in text.splitlines(keepends=True) if not line.startswith(starts))
