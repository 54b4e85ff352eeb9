"""Keeps what is forgotten, excluded or expired out of prompts, and out of their stored blocks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from brain_graph.context.reading import Content, record_content
from brain_graph.context.sections import Provider, Section, Turn, keeping
from brain_graph.context.shown import Shown, ShownLogs
from brain_graph.core import Feature, Features, Log
from brain_graph.language.sentences import one_line
from brain_graph.vault import layout
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.names import keyed_name
from brain_graph.vault.rewriting import needles, rewrite_log
from brain_graph.vault.storage.protocol import Row
from brain_graph.vault.transaction import Transaction
from brain_graph.vault.vault import Vault
from brain_graph.workflows.forgetting.retention import Expired, Retention

_PARTS = ("opening", "lines")


def register(features: Features, vault: Vault, shown: ShownLogs) -> None:
    features.register(
        Feature(
            logs=[Log(f"{layout.SHOWN}/*.jsonl", Shown)],
            erase=_erase_thread,
            rebuild=partial(_clear_lines, vault, shown),
            purge=lambda _: shown.held.clear(),
            excluded=partial(_excluded, vault),
        )
    )


def _erase_thread(erasure: Erasure, transaction: Transaction) -> None:
    if erasure.is_whole_thread and erasure.thread_id:
        transaction.delete(f"{layout.SHOWN}/{keyed_name(erasure.thread_id)}.jsonl")


def _clear_lines(vault: Vault, shown: ShownLogs, erasure: Erasure) -> None:
    """Each line that rests on anything removed or altered, or holds the start of a text."""
    shown.held.clear()
    starts = list(map(one_line, erasure.text_starts()))

    def is_kept(line: Row) -> bool:
        sources, text = line.get("sources", ()), line.get("text", "")
        is_altered = any({s, s.rpartition("#")[0]} & erasure.altered for s in sources)
        is_gone = erasure.covers(sources, line.get("thread_id"))
        return not (is_altered or is_gone or any(s in text for s in starts))

    def cleared(row: Row) -> Row:
        after = row | {part: list(filter(is_kept, row[part])) for part in _PARTS if row.get(part)}
        # The line of a record that outlives its message goes too, and must be shown again.
        return after | {"is_outdated": True} if erasure.expired_before and after != row else after

    holding = erasure.citations() | needles(parts=starts)
    if paths := vault.holding(layout.SHOWN, holding, ".jsonl"):
        with vault.transaction() as transaction:
            for path in paths:
                rewrite_log(transaction, path, cleared, holding)


def _excluded(vault: Vault) -> Iterator[str]:
    rows = (row for path in vault.files(layout.SHOWN, ".jsonl") for _, row in vault.rows(path).rows)
    lines = (line for row in rows for part in _PARTS for line in row.get(part) or ())
    sources = (source for line in lines for source in line.get("sources", ()))
    return filter(vault.visibility.hides_source, sources)


def without_expired(expired: Callable[[], Expired | None], provider: Provider) -> Provider:
    def provide(turn: Turn) -> Sequence[Section]:
        # Asked first, since the erasing may end while the provider reads.
        gone, sections = expired(), provider(turn)
        if gone is None:
            return sections
        return keeping(sections, lambda line: not gone.hides_line(line.sources, line.thread_id))

    return provide


def holding_expired(retention: Retention) -> Callable[[Shown], bool]:
    """Make the test for a stored block that must not be sent again."""
    gone = retention.expired()
    return lambda row: (
        gone is not None
        and any(gone.hides_line(line.sources, line.thread_id) for line in row.opening + row.lines)
    )


def unexpired(content: Content, gone: Expired) -> Content | None:
    """A later message, a record without its quotes, or a file of the user's. Else None."""
    record, path = content.record, content.path
    if isinstance(record, Message):
        return content if record.at >= gone.before else None
    if record:
        is_kept = getattr(record, "id", None) in gone.kept
        return record_content(record, without={"quote", "amendments"}) if is_kept else None
    is_own = path and (path == layout.SOUL or not layout.is_under(path, layout.BRAIN))
    return content if is_own else None
