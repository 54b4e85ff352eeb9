"""Durable facts and preferences. A changed fact supersedes the old one, which is kept."""

import re
from collections.abc import Set
from typing import Literal

from brain_graph.consolidation.markdown import footnote, plain
from brain_graph.core import Core
from brain_graph.dates.clock import Timestamp
from brain_graph.text.language import say
from brain_graph.text.terms import fold, terms
from brain_graph.vault import layout
from brain_graph.vault.jsonl import encode_rows, parse_line
from brain_graph.vault.note_edits import edit_note, set_block
from brain_graph.vault.record_log import Record, RecordLog
from brain_graph.vault.rewriting import stored_lines, tombstone

FACTS = f"{layout.MEMORY}/facts.jsonl"
FACTS_NOTE = f"{layout.MEMORY}/facts.md"
FACTS_BLOCK = "facts"

_PERIOD_LABEL = re.compile(r"\b(?:[qh][1-4]|fy ?\d{2,4}|(?:19|20)\d\d)(?!\d)|\d+ ?분기|[상하]반기")
# Nearly every fact is about the user, so that word shows no common subject.
_ANYONE = frozenset(terms("user 사용자는 사용자의"))


class Fact(Record):
    """`sources` are the ids of the messages that state it, and of their events."""

    text: str
    kind: Literal["fact", "preference"] = "fact"
    at: Timestamp
    sources: tuple[str, ...]
    superseded_by: str | None = None


class Facts:
    def __init__(self, core: Core) -> None:
        self._core = core
        self.log = RecordLog(core.vault, FACTS, Fact)

    def current(self) -> list[Fact]:
        return [fact for fact in self.log.all() if not fact.superseded_by]

    def add(self, fact: Fact, replaces: str | None = None) -> bool:
        """Whether the fact was new."""
        with self._core.vault.transaction():
            if self.log.is_forgotten(fact.id) or any(_repeats(fact, f) for f in self.log.all()):
                return False
            old = self.log.get(replaces) if replaces else None
            if not old or old.superseded_by or not _may_replace(fact.text, old.text):
                self.log.put(fact)
            elif fact.at < old.at:
                # Learned late, but said earlier.
                self.log.put(fact.updated(superseded_by=old.id))
            else:
                self.log.put(old.updated(superseded_by=fact.id), fact)
        return True

    def forget(self, ids: Set[str]) -> None:
        """Drop the facts that have or cite one of `ids`."""
        with self._core.vault.transaction() as transaction:
            facts = self.log.all()
            gone = {fact.id: fact for fact in facts if ids & {fact.id, *fact.sources}}
            if not gone:
                return
            kept = [_relinked(fact, gone) for fact in facts if fact.id not in gone]
            known = {fact.id for fact in facts}
            lines = stored_lines(transaction, FACTS)
            others = [line for line in lines if (parse_line(line) or {}).get("id") not in known]
            rows = [*(f.to_row() for f in kept), *map(tombstone, gone)]
            transaction.write(FACTS, b"".join(line + b"\n" for line in others) + encode_rows(rows))
            self.write_note(kept)

    def write_note(self, facts: list[Fact]) -> None:
        lines = [
            f"- {self._core.clock.day_of(fact.at)}: "
            + (f"~~{plain(fact.text)}~~" if fact.superseded_by else plain(fact.text))
            + footnote((fact.id, *fact.sources))
            for fact in sorted(facts, key=lambda fact: fact.at)
        ]
        language = self._core.language_for(" ".join(fact.text for fact in facts))
        with self._core.vault.transaction() as transaction:
            if not transaction.exists(FACTS_NOTE):
                heading = say(
                    language,
                    "# Facts\n\n<!-- The list is written again. Add your notes outside it. -->\n",
                    "# 사실\n\n<!-- 목록은 다시 작성됩니다. 메모는 목록 밖에 적어 주세요. -->\n",
                )
                transaction.write(FACTS_NOTE, heading)
            edit_note(
                transaction, FACTS_NOTE, lambda t: set_block(t, FACTS_BLOCK, "\n".join(lines))
            )


def _repeats(fact: Fact, known: Fact) -> bool:
    """A fact that was superseded may become true again, but not on the word of an old message."""
    still_counts = not known.superseded_by or fact.at <= known.at
    return still_counts and _words(fact.text) == _words(known.text)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", fold(text))


def _may_replace(new: str, old: str) -> bool:
    """A model's word is not enough: "Q2 budget is $40k" does not replace "Q1 budget is $40k"."""
    labels = [set(_PERIOD_LABEL.findall(fold(text))) for text in (new, old)]
    have_amounts = all(re.search(r"\d", _PERIOD_LABEL.sub("", fold(text))) for text in (new, old))
    if all(labels) and labels[0] != labels[1] and have_amounts:
        return False
    return bool(set(terms(new)) & set(terms(old)) - _ANYONE)


def _relinked(fact: Fact, gone: dict[str, Fact]) -> Fact:
    successor = fact.superseded_by
    while successor in gone:
        successor = gone[successor].superseded_by
    return fact.updated(superseded_by=successor)
