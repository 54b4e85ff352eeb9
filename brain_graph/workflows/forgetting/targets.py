"""Works out what must be erased to forget an id, a path or a thread."""

from brain_graph.core import Core
from brain_graph.errors import AmbiguousError, NotFoundError, RefusedError
from brain_graph.kinds.ids import Named
from brain_graph.vault import layout
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import Message
from brain_graph.vault.erasure import Erasure
from brain_graph.vault.paths import clean_path, file_and_page
from brain_graph.vault.rewriting import needles
from brain_graph.vault.storage.protocol import Row


def named_by(core: Core, named: Named, thread_id: str | None) -> Erasure:
    """What to erase for an id. Only a stray or forgotten id has every log searched."""
    key, chunks = named.id, named.chunks
    if event := core.events.get(key):
        if messages := core.conversations.of_event(event, with_discarded=True):
            ids = {message.id for message in messages}
            return Erasure(ids={key}, thread_id=event.session_id, message_ids=ids)
        ids = {key, str(event.data.get("record_id", key))}
        return Erasure(ids=ids, names_files="path" in event.data)
    if isinstance(named.line, Message):
        return Erasure(thread_id=named.line.thread_id, message_ids={key})
    if thread_id is not None and core.conversations.log_at(thread_path(thread_id)).is_forgotten(
        key
    ):
        return Erasure(thread_id=thread_id, message_ids={key})
    if any(chunk.kind == "summary" for chunk in chunks):
        raise RefusedError(
            f"{key} is a summary, and is written again: forget the ids that it cites"
        )
    if named.line or any(chunk.kind != "note" for chunk in chunks):
        return Erasure(ids={key})
    rows = [(path, row) for path, row in _rows_holding(core, key) if _names(path, row, key)]
    if rows and all(layout.is_under(path, layout.CONVERSATIONS) for path, _ in rows):
        return _message(key, {str(row["thread_id"]) for _, row in rows if "thread_id" in row})
    return Erasure(ids={key}) if rows else _deleted_note(core, key)


def whole_thread(core: Core, thread_id: str) -> Erasure:
    is_known = core.vault.exists(thread_path(thread_id)) or any(
        thread_id in (row.get("thread_id"), row.get("session_id"))
        for _, row in _rows_holding(core, thread_id)
    )
    if not is_known:
        raise NotFoundError(f"There is no thread {thread_id!r}")
    return Erasure(thread_id=thread_id, is_whole_thread=True, names_files=True)


def _message(key: str, threads: set[str]) -> Erasure:
    if len(threads) > 1:
        message = f"Several threads have a message {key!r}; name one with thread_id"
        raise AmbiguousError(message, candidates=sorted(threads))
    # With only tombstones left, there is just what was derived to clear.
    return Erasure(thread_id=threads.pop(), message_ids={key}) if threads else Erasure(ids={key})


def _deleted_note(core: Core, key: str) -> Erasure:
    """An excluded note is as good as deleted: what was taken from it may go."""
    path = clean_path(key)
    spellings = list(
        dict.fromkeys((path, file_and_page(path)[0], path.rpartition("#")[0] or path, f"{path}.md"))
    )
    if there := next(filter(core.vault.version, spellings), None):
        raise RefusedError(
            f"{there} is a note, and notes are never deleted: delete it yourself, and then forget"
            " its path to remove what was remembered of it"
        )
    for path in spellings:
        if "." in path and core.vault.holding(layout.BRAIN, needles([path])):
            return Erasure(paths={path}, names_files=True)
    raise NotFoundError(f"Nothing has the id {key!r}, and nothing is remembered of such a note")


def _rows_holding(core: Core, value: str) -> list[tuple[str, Row]]:
    paths = core.vault.holding(layout.BRAIN, needles([value]), ".jsonl")
    return [(path, row) for path in paths for _, row in core.vault.rows(path).rows]


def _names(path: str, row: Row, key: str) -> bool:
    if path == layout.FORGET_JOBS:
        return key in row.get("erasure", {}).get("ids", ())
    return row.get("id") == key
