"""Picks the sentences that a summary quotes when no model writes it: the fallback."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from brain_graph.kinds.commitments.task_text import read_task
from brain_graph.language.sentences import estimate_tokens, sentences
from brain_graph.language.small_talk import is_small_talk
from brain_graph.language.terms import bm25_scores, terms
from brain_graph.language.topics import content_words
from brain_graph.vault.notes.parsing import without_links
from brain_graph.workflows.consolidation.activity import OWN_WORDS, QUESTION, Item
from brain_graph.workflows.consolidation.summary import Line, Section

LIMITS: dict[Section, int] = {"highlight": 8, "question": 10, "next": 5}

_OUTCOME = re.compile(
    r"\b(?:decid|agree|approv|finish|ship|launch|sign|fix|cancel|chose|block|because|prefer)"
    r"|결정|합의|확정|승인|완료|출시|취소|때문|기로 ?[했하함]|\d",
    re.IGNORECASE,
)
_NEXT_STEP = re.compile(
    r"\b(?:tomorrow|next (?:step|up|time|week)|to-?do|still (?:need|ha[sv]e?|to)|needs? to"
    r"|left to|remaining|halfway|in progress|carry on|continue|pick (?:it |this )?up|follow up)\b"
    r"|^next\b|내일|다음(?:에|은| 단계| 주)|이어서|남았|남은|할 일|진행 중"
    r"|야 ?(?:한다|함|합니다|해|돼)",
    re.IGNORECASE,
)
_UNDECIDED = re.compile(
    r"\b(?:TBD|open question|undecided|(?:not|n['’]t) (?:yet )?decided)\b"
    r"|미정|정하지 (?:못|않)|못 정",
    re.IGNORECASE,
)
_UNSETTLED = re.compile(
    rf"{_UNDECIDED.pattern}|\b(?:unclear|unsure|not sure)\b|모르겠|불확실", re.IGNORECASE
)
_SPEAKER = re.compile(r"(?:[-*] )?([^:\n]{1,40}): ")
_QUESTION = re.compile(r"(?:[?？]|[을할될일]까요?\.?)[\"'”)]?(?:\s|$)")
# Telling the assistant what to do is no news of the day.
_REQUEST = re.compile(
    r"^(?:(?:ok(?:ay)?|now|also|and|then|just),? )*(?:please|pls|(?:can|could|would|will) you"
    r"|help me"
    r"|(?:write|draft|rewrite|summari[sz]e|translate|explain|give|show|tell|list|make|create|find"
    r"|search|suggest|generate|check|remind|compare|fix|add|turn|shorten|proofread)"
    r"\b(?! (?:is|was)\b))"
    r"|, please\W*$|(?:줘요?|주세요|줄래요?|주라|부탁해요?|부탁합니다)\W*$",
    re.IGNORECASE,
)
_BOX = re.compile(r"- \[(.)\] (.*)")
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_LIST_MARK = re.compile(r"^(?:[-*+>]|#{1,6}|\d+[.)])\s+(?:\[.\]\s+)?")
_MAX_SENTENCES = 200
_SHORT_NOTE_TOKENS = 40
# An assistant says much, and most of it follows from what the user said.
_ASSISTANT_WEIGHT = 0.5
_SAME_SHARE = 0.8


class _Sentence(NamedTuple):
    text: str
    item: Item
    # Of a line of a note that is a checkbox.
    mark: str | None = None


def quote_items(items: Sequence[Item], topics: Sequence[str]) -> list[Line]:
    """Highlights, open questions and next steps, from items in time order."""
    said = [_Sentence(text, item) for item in items for text in _sentences_of(item)]
    said += written_in_notes(items)
    questions = _latest("question", _open_questions(said, items))
    next_steps = _latest("next", _next_steps([s for s in said if not _is_request(s)]))
    shown = {line.text for line in questions + next_steps}
    statements = [s for s in said if not _QUESTION.search(s.text) and s.item.kind != "meeting"]
    statements = [s for s in statements if s.mark in (None, "x")]
    has_records = questions or any(item.kind in ("decision", "meeting") for item in items)
    told = [s for s in statements if not _is_request(s)]
    is_told = has_records or any(s.item.role != "assistant" for s in told)
    statements = told if is_told else statements
    # On a day of nothing but questions, what was asked is what happened.
    pool = statements or [s for s in said if s.item.is_from_user and not is_told]
    lines = [s.item.quote("highlight", f"✓ {s.text}" if s.mark else s.text) for s in pool]
    weights = [_ASSISTANT_WEIGHT if s.item.role == "assistant" else 1 for s in pool]
    weights = [w / 2 if line.text in shown else w for w, line in zip(weights, lines, strict=True)]
    return most_telling(lines, topics, LIMITS["highlight"], weights) + questions + next_steps


def quote_lines(lines: Sequence[Line], topics: Sequence[str]) -> list[Line]:
    """The same three sections for a week or a month, from the lines of its days."""
    highlights = [line for line in lines if line.section == "highlight"]
    questions = [line for line in lines if line.section == "question"]
    steps = [line for line in lines if line.section == "next"]
    return [
        *most_telling(highlights, topics, LIMITS["highlight"]),
        *_latest("question", questions),
        *_latest("next", [line for line in steps if line.day == steps[-1].day]),
    ]


def most_telling(
    lines: Sequence[Line], topics: Sequence[str], limit: int, weights: Sequence[float] = ()
) -> list[Line]:
    """The lines that say most about the topics, without near repeats, in their own order."""
    words = [terms(f"{line.text} {line.detail}") for line in lines]
    relevance = bm25_scores(" ".join(topics), words)
    top = max(relevance, default=0) or 1
    scores = {
        i: (weights[i] if weights else 1)
        * (0.5 + relevance[i] / top + 0.5 * bool(_OUTCOME.search(line.text)))
        for i, line in enumerate(lines)
    }
    sets = [set(each) for each in words]
    chosen: list[int] = []
    while scores and len(chosen) < limit:
        chosen.append(best := max(scores, key=scores.__getitem__))
        del scores[best]
        for other in list(scores):
            shared = len(sets[other] & sets[best]) / max(len(sets[other]), 1)
            if _repeats(sets[other], sets[best]):
                del scores[other]
            else:
                # Each pick makes room for another subject.
                scores[other] *= 1 - 0.7 * shared
    return [lines[i] for i in sorted(chosen)]


def prose_of(text: str) -> list[str]:
    """The sentences of a text that say something, without code and list marks."""
    parts = (_LIST_MARK.sub("", part) for part in sentences(without_links(_CODE.sub("\n", text))))
    return [
        part
        for part in islice(parts, _MAX_SENTENCES)
        if content_words(part) and not is_small_talk(part)
    ]


def _repeats(words: set[str], earlier: set[str]) -> bool:
    """Another number makes another statement: "Q1 budget" does not repeat "Q2 budget"."""
    new = words - earlier
    return len(new) <= (1 - _SAME_SHARE) * len(words) and not re.search(r"\d", "".join(new))


def _sentences_of(item: Item) -> list[str]:
    if item.role in ("tool", QUESTION) or item.kind in ("decision", "commitment", "task", "file"):
        return []
    is_short_note = item.kind == "note" and estimate_tokens(item.text) <= _SHORT_NOTE_TOKENS
    if item.kind == "context" or (
        is_short_note and item.text.count("?") < 2 and "\n" not in item.text
    ):
        return [item.text]
    return prose_of(item.detail if item.kind == "meeting" else item.text)


def written_in_notes(items: Sequence[Item]) -> list[_Sentence]:
    """The sentences added to the user's notes, but for those that a record of the day tells."""
    recorded = [i for i in items if i.kind in ("decision", "commitment") or i.role == QUESTION]
    recorded += [item for item in items if item.is_part]
    minutes = {item.path for item in items if item.kind == "meeting" and not item.is_part}
    written: dict[tuple[str, str], _Sentence] = {}
    for item in items:
        for line in item.detail.splitlines() if item.role == OWN_WORDS else ():
            box = _BOX.fullmatch(line)
            task = read_task(box[2], item.at.date()) if box else None
            text = task.description if task else line
            is_told = any(
                r.text in text or text in f"{r.text} {r.detail}"
                for r in recorded
                if r.path == item.path
            )
            if item.path not in minutes and not is_told and not (task and task.has_date):
                # A save may catch a sentence half typed, or a box before its tick.
                for key in [
                    k for k in list(written)[-20:] if k[0] == item.path and text.startswith(k[1])
                ]:
                    del written[key]
                written[item.path, text] = _Sentence(text, item, box[1] if box else None)
    return [sentence for sentence in written.values() if content_words(sentence.text)]


def _is_request(sentence: _Sentence) -> bool:
    return sentence.item.is_from_user and bool(_REQUEST.search(sentence.text))


def _open_questions(said: Sequence[_Sentence], items: Sequence[Item]) -> Iterator[Line]:
    """Questions in notes, and those of the user that got no reply."""
    waiting: dict[str, set[tuple[str, ...]]] = {}
    for item in items:
        if item.role == "assistant":
            waiting.pop(item.thread, None)
        elif item.is_from_user:
            waiting.setdefault(item.thread, set()).add(item.sources)
    for text, item, _ in (s for s in said if s.mark is None and not _is_request(s)):
        is_open = item.kind in ("note", "meeting", "file") or item.sources in waiting.get(
            item.thread, ()
        )
        is_unsettled = item.role != "assistant" and _UNSETTLED.search(text)
        # Aloud, most questions are answered at once, and "not sure" is a manner of speaking.
        if item.is_transcript and not _UNDECIDED.search(text):
            continue
        if is_unsettled or (is_open and _QUESTION.search(text) and not _has_reply(text, item)):
            yield item.quote("question", text)


def _has_reply(question: str, item: Item) -> bool:
    """In a meeting's notes, whether the line after "Ana: …?" is someone else's."""
    before, found, after = item.detail.partition(question)
    asker = _SPEAKER.match((before + found).rpartition("\n")[2])
    replier = _SPEAKER.match(after.partition("\n")[2].lstrip())
    return bool(found and asker and replier and asker[1] != replier[1])


def _next_steps(said: Sequence[_Sentence]) -> list[Line]:
    """What was marked as unfinished, then each thread's context; else the last thing said."""
    statements = [s for s in said if not _QUESTION.search(s.text)]
    marked = [s for s in statements if _is_unfinished(s) and s.item.kind != "context"]
    own = [s for s in marked if s.item.role != "assistant"]
    offered = [s for s in marked if s.item.role == "assistant"][-1:]
    contexts = {s.item.thread: s for s in said if s.item.kind == "context"}
    last = [s for s in statements if s.item.is_from_user or s.item.kind == "note"][-1:]
    chosen = [*offered, *own, *contexts.values()] if own or contexts else [*offered, *last]
    return [item.quote("next", text) for text, item, _ in chosen]


def _is_unfinished(sentence: _Sentence) -> bool:
    return sentence.mark in " /" if sentence.mark else names_a_next_step(sentence.text)


def names_a_next_step(text: str) -> bool:
    return bool(_NEXT_STEP.search(text))


def _latest(section: Section, lines: Iterator[Line] | Sequence[Line]) -> list[Line]:
    return list({line.text: line for line in lines}.values())[-LIMITS[section] :]
