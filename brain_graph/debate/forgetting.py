"""Takes forgotten memories out of the memos that drew on them."""

from collections.abc import Collection, Sequence
from functools import partial

from brain_graph.core import Core
from brain_graph.debate.memo_notes import in_words
from brain_graph.debate.memos import MEMO_BLOCK, MEMO_ID_PROPERTY, Memo, Memos
from brain_graph.debate.shapes import Argument, Arguments, Debate, Evidence, Review
from brain_graph.errors import UnreadableFileError
from brain_graph.records.records import Records
from brain_graph.text.language import Language, say
from brain_graph.vault import layout
from brain_graph.vault.jsonl import as_utf8, encode_rows, parse_line
from brain_graph.vault.note_edits import edit_note, set_block
from brain_graph.vault.notes import parse_note
from brain_graph.vault.record_log import TOMBSTONE_KEY


def forget(core: Core, records: Records, memos: Memos, ids: Collection[str]) -> list[str]:
    """The paths changed. A forgotten memo, or the review of a forgotten decision, goes whole."""
    with core.vault.transaction() as transaction:
        changed = {
            memo.id: (memo, after)
            for memo in memos.log.all()
            if (after := _without(memo, ids)) != memo
        }
        if not changed:
            return []
        notes = _notes_of(core, [memo for memo, _ in changed.values()])
        for path, memo_id in notes.items():
            if after := changed[memo_id][1]:
                text = memos.text_of(after)
                edit_note(transaction, path, partial(set_block, name=MEMO_BLOCK, content=text))
            else:
                transaction.delete(path)
        lines = as_utf8(transaction.read(memos.log.path) or b"").splitlines()
        kept = [line + b"\n" for line in lines if (parse_line(line) or {}).get("id") not in changed]
        rows = [
            after.to_row() if after else {"id": memo.id, TOMBSTONE_KEY: True}
            for memo, after in changed.values()
        ]
        transaction.write(memos.log.path, b"".join(kept) + encode_rows(rows))
        for memo, after in changed.values():
            reviewed = memo.review["decision_id"] if memo.review and not after else ""
            if reviewed not in ids and (decision := records.decisions.shelf.log.get(reviewed)):
                unlink = partial(_without_link, memo.vault_path)
                records.decisions.shelf.save(decision, edit=unlink)
        return [memos.log.path, *notes]


def _without(memo: Memo, ids: Collection[str]) -> Memo | None:
    if memo.id in ids or (memo.review and memo.review["decision_id"] in ids):
        return None
    result = memo.debate or memo.review
    if not result:
        return memo
    kept = [item for item in result["evidence"] if not {item["id"], item["path"]} & {*ids}]
    if len(kept) == len(result["evidence"]):
        return memo
    if memo.debate:
        return memo.updated(debate=_debate_from(memo.debate, kept, memo.language))
    return memo.updated(review=_review_from(memo.review, kept)) if memo.review else memo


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


def _notes_of(core: Core, memos: Sequence[Memo]) -> dict[str, str]:
    """Each note's path with its memo's id, also when it was renamed or copied."""
    wanted = {memo.id for memo in memos}
    found = {}
    for path in core.vault.files(layout.CEO, ".md"):
        try:
            text = core.vault.read_text(path)
        except UnreadableFileError as error:
            core.vault.warn(f"{error}; it was not searched for what is forgotten")
            continue
        if (
            MEMO_ID_PROPERTY in text
            and (owner := parse_note(text).first(MEMO_ID_PROPERTY)) in wanted
        ):
            found[path] = str(owner)
    return found


def _without_link(path: str, text: str) -> str:
    start = f"- [[{path.removesuffix('.md')}|"
    return "".join(line for line in text.splitlines(keepends=True) if not line.startswith(start))
