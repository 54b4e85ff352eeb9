"""Checks each item of a reply against what the model saw: lenient on shape, not on sources."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import combinations
from typing import Any

from brain_graph.errors import InvalidInputError
from brain_graph.kinds.declared import Declared
from brain_graph.kinds.facts.facts import PINNED, Fact
from brain_graph.kinds.facts.wording import words_of
from brain_graph.kinds.kind import Kind
from brain_graph.language.dates.clock import named_day
from brain_graph.language.dates.mentions import find_dates
from brain_graph.language.dates.parse import parse_date
from brain_graph.language.grounding import fault_in
from brain_graph.language.numbers import readings_in
from brain_graph.language.secrets import mask_secrets
from brain_graph.language.sentences import clip, one_line
from brain_graph.language.terms import fold
from brain_graph.language.topics import keys_of, share_held, subject_keys
from brain_graph.vault.akashic.off_record import may_ask_to_be_left_out
from brain_graph.workflows.extraction.batch import Batch, Line
from brain_graph.workflows.extraction.cursor import Source
from brain_graph.workflows.extraction.forms import FORMS, OFF_RECORD, Item, Records
from brain_graph.workflows.extraction.related import Known

_LABEL = re.compile(r"\b[kmn]\d+\b")
_LABELS_IN_TEXT = re.compile(r"\s*[\[(][km]\d+(?:,\s*[km]\d+)*[\])]")
_MEND = (
    "These items failed a check. The others are kept, so give only these again, in the same"
    " order: mended, or not at all if no message says so."
)
_CONFIRM = (
    "its message shares no word with the record that it ends. If it does mean that record, add"
    ' "sure": true to its fields'
)
_CONFIRM_ERASING = (
    "this erases the message for good. If the user does ask not to keep it, and does not just fail"
    ' to recall something, add "sure": true to its fields'
)
_NO_WORDS = ("type", "kind", "sure", "changes", "replaces", "until")
_FROM_TRANSCRIPTS = ("commitment", "decision")
_TEXT_TOKENS = 300
_ITEMS_PER_SOURCE = 25
_EARLIEST, _LATEST = timedelta(days=366), timedelta(days=3660)
# "Next Friday" is read in two ways.
_WEEKS = tuple(timedelta(weeks=n) for n in (0, -1, 1))

# A record that the model was shown, or the place of an earlier item of its reply.
Target = Known | int


@dataclass(frozen=True)
class Finding:
    """An item that passed. `fields` are those that it gave, valid and as JSON holds them."""

    kind: str
    line: Line
    quote: str
    fields: dict[str, Any]
    until: date | None = None
    target: Target | None = None
    reverses: Target | None = None
    # Other messages that say the same.
    also: tuple[Line, ...] = ()
    # What was wrong with it, if it can be stored all the same.
    flaw: str | None = None

    @property
    def text(self) -> str:
        return next((value for value in self.fields.values() if isinstance(value, str)), self.kind)


class _Fault(Exception):
    """Why an item cannot be used."""


class Checker:
    """Follows one batch through a reply and its repair."""

    def __init__(
        self,
        batch: Batch,
        known: Mapping[str, Known],
        kinds: Mapping[str, Kind[Any]],
        developers: Sequence[str],
    ) -> None:
        self._lines = batch.lines
        self._known = known
        self._kinds = kinds
        self._developers = developers
        self._items: list[Item] = []
        self.has_reply = False
        # By the items' places in the reply.
        self.findings: dict[int, Finding] = {}
        self.faults: dict[int, str] = {}

    def __call__(self, reply: Records) -> Records:
        """As `Model.ask` takes it: the first reply's faults raise, and so go back once."""
        is_repair, self.has_reply = self.has_reply, True
        items = reply.items[: _ITEMS_PER_SOURCE * len(self._lines)]
        self._items = self._mended(items) if is_repair else items
        self.findings, self.faults = {}, {}
        for place, item in enumerate(self._items):
            try:
                self.findings[place] = finding = self._read(item, is_repair)
                self.faults |= {place: finding.flaw} if finding.flaw else {}
            except (_Fault, InvalidInputError) as fault:
                self.faults[place] = str(fault)
        if self.faults and not is_repair:
            listed = (
                f"- {clip(self._items[place].model_dump_json(exclude_defaults=True), 150)}: {why}"
                for place, why in self.faults.items()
            )
            raise ValueError("\n".join([_MEND, *listed]))
        return reply

    def left_out(self) -> Iterator[tuple[str, str, list[Line]]]:
        """The words of each item that failed, why, and the lines that it may have come from."""
        for place, why in self.faults.items():
            if place not in self.findings:
                item = self._items[place]
                words = next((v for v in item.fields.values() if isinstance(v, str)), item.quote)
                yield mask_secrets(words), why, self._cited(item) or list(self._lines.values())

    def take_private(self) -> list[Source]:
        """Return the messages that the user asked not to keep, and drop all that they gave."""
        asked = [f.line for f in self.findings.values() if self._kinds[f.kind] is OFF_RECORD]
        for place, item in enumerate(self._items):
            lines = [self.findings[place].line] if place in self.findings else self._cited(item)
            if any(line in asked for line in lines):
                self.findings.pop(place, None)
                self.faults.pop(place, None)
        return list(dict.fromkeys(line.source for line in asked))

    def _mended(self, again: Sequence[Item]) -> list[Item]:
        """The first reply, with items of the second in the places of those that failed."""
        items, failed = list(self._items), list(self.faults)
        sound = [item for place, item in enumerate(items) if place not in failed]
        rest = [item for item in again if item not in sound]
        for names in (("kind", "source", "quote"), ("kind", "source"), ("fields",), ("quote",), ()):
            for place in list(failed):
                alike = (i for i in rest if _part(i, names) == _part(items[place], names))
                # With nothing in common, it must at least be no sound item in new words.
                known = [_part(i, ("kind", "quote")) for i in sound if not names]
                if match := next(
                    (i for i in alike if _part(i, ("kind", "quote")) not in known), None
                ):
                    items[place] = match
                    rest.remove(match)
                    failed.remove(place)
        return items

    def _read(self, item: Item, is_repair: bool) -> Finding:
        kind, given = self._kind_of(item)
        # A developer's field of such a name means what their class says.
        own = (name for name in ("until", "changes") if name in kind.schema.model_fields)
        item = item.model_copy(update={n: "" for n in own if given.get(n) == getattr(item, n)})
        line, quote = self._source_of(item, kind.name)
        target = self._target(item.changes, kind.name)
        fields = self._fields(kind, given, line, target)
        reverses = None
        if kind.name == "decision":
            reverses = self._target(fields.pop("reverses", ""), kind.name)
        if target is not None and kind is FORMS["decision"] and "outcome" not in fields:
            # Other words are another decision. Whether it reverses this one is said apart.
            is_new = (
                "decision" in fields and share_held(fields["decision"], self._text_of(target)) < 1
            )
            target = None if is_new else target
        only_ends = kind.name == "fact" and "text" not in fields and not item.until
        # The new words may stand under a wrong name, and would be lost.
        if only_ends and any(v for name, v in given.items() if name.lower() not in _NO_WORDS):
            raise _Fault("give the fact's new `text`, or as `until` its last day")
        if kind is OFF_RECORD and not may_ask_to_be_left_out(line.source.text):
            raise _Fault("its message does not ask to be left out")
        self._check_support(kind, fields, line, [target, reverses])
        # A capable model may be right about these. A weak one gives them at random, and does not
        # confirm them.
        if not (is_repair and given.get("sure")):
            self._doubt(kind, fields, line, target, only_ends)
        until = self._day(item.until, line, "until") if item.until else None
        flaw = None
        if item.changes and self._target(item.changes, kind.name) is None:
            flaw = f"`changes` names no known or earlier {kind.name}"
        elif kind.name == "decision" and given.get("reverses") and reverses is None:
            flaw = "`reverses` names no known or earlier decision"
        elif kind.name == "commitment" and target is None and not is_repair:
            flaw = _other_day(fields.get("due_date"), quote, line.day)
        also = tuple(other for other in self._cited(item) if other is not line)
        return Finding(kind.name, line, quote, fields, until, target, reverses, also, flaw)

    def _doubt(
        self,
        kind: Kind[Any],
        fields: Mapping[str, Any],
        line: Line,
        target: Target | None,
        only_ends: bool,
    ) -> None:
        """Ask before erasing a message, and before ending what no word of the message points to."""
        if kind is OFF_RECORD:
            raise _Fault(_CONFIRM_ERASING)
        if target is None:
            return
        if only_ends and not subject_keys(self._text_of(target)) & keys_of(line.text):
            raise _Fault(_CONFIRM)
        if isinstance(target, Known):
            is_pinned = isinstance(target.record, Fact) and target.record.kind in PINNED
            is_closed = kind.name == "commitment" and fields.get("status") in ("done", "cancelled")
            said = keys_of(" ".join([line.text, *line.context[:2]]))
            if (is_pinned or is_closed) and not keys_of(target.text) & said:
                raise _Fault(_CONFIRM)

    def _kind_of(self, item: Item) -> tuple[Kind[Any], dict[str, Any]]:
        name, given = item.kind, dict(item.fields)
        changed = self._known.get(item.changes.strip("[] ").lower())
        for spelled in (name, name.removesuffix("s"), name.replace("people", "person")):
            if kind := self._kinds.get(spelled or (changed.kind if changed else "")):
                if kind.name == "fact" and "kind" in given:
                    given.setdefault("type", given["kind"])
                return kind, given
        if name in ("constraint", "instruction", "preference"):
            return self._kinds["fact"], given | {"type": name}
        raise _Fault(f"`kind` must be one of {', '.join(self._kinds)}")

    def _cited(self, item: Item) -> list[Line]:
        labels = dict.fromkeys(f"m{number}" for number in re.findall(r"\d+", item.source))
        return [self._lines[label] for label in labels if label in self._lines]

    def _source_of(self, item: Item, kind: str) -> tuple[Line, str]:
        """A label that is off by one does no harm, if the quote is in one message alone."""
        if not item.quote:
            raise _Fault("it has no `quote`")
        cited = [(line, q) for line in self._cited(item) if (q := line.find(item.quote))]
        found = cited or [
            (line, q) for line in self._lines.values() if (q := line.find(item.quote))
        ]
        if not cited and len(found) != 1:
            raise _Fault("its `quote` is not in the labelled message that `source` names")
        line, quote = found[0]
        if line.source.role == "tool" and kind not in self._developers:
            raise _Fault(f"a tool's result gives no {kind}")
        if line.source.role == "transcript" and kind not in _FROM_TRANSCRIPTS:
            raise _Fault("a transcript gives only commitments and decisions")
        return line, quote

    def _target(self, named: str, kind: str) -> Target | None:
        """By its label, by that of the one message that gave it, or by its words."""
        earlier = {place: each for place, each in self.findings.items() if each.kind == kind}
        label = next(iter(_LABEL.findall(named.lower())), "")
        found: list[Target] = [
            known
            for key, known in self._known.items()
            if known.kind == kind and (key == label or _same_words(known.text, named))
        ]
        found += (
            place
            for place, each in earlier.items()
            if label == f"n{place + 1}"
            or each.line is self._lines.get(label)
            or _same_words(each.text, named)
        )
        return found[0] if len(found) == 1 else None

    def _text_of(self, target: Target) -> str:
        return self.findings[target].text if isinstance(target, int) else target.text

    def _fields(
        self, kind: Kind[Any], given: Mapping[str, Any], line: Line, target: Target | None
    ) -> dict[str, Any]:
        """Unknown and empty fields are passed over. A change needs only those that change."""
        known = kind.schema.model_fields
        names = {spelled.lower(): n for n, f in known.items() for spelled in (n, f.alias or n)}
        fields = {
            names[key.lower()]: _tidy(value)
            for key, value in given.items()
            if key.lower() in names and value not in (None, "", [], "null")
        }
        fields = kind.as_meant(fields)
        if kind.name == "commitment" and "due_date" in fields:
            due = str(fields["due_date"])
            is_none = due.lower() == "none"
            fields["due_date"] = None if is_none else str(self._day(due, line, "due_date"))
        if kind.name == "commitment" and fields.get("status") in ("open", "in_progress"):
            fields["status"] = "pending"
        valid = kind.fields_of(kind.read(self._before(kind, fields, target) | fields))
        return {name: valid[name] for name in known if name in fields}

    def _before(
        self, kind: Kind[Any], fields: Mapping[str, Any], target: Target | None
    ) -> dict[str, Any]:
        """The fields that a change may leave out."""
        if kind in FORMS.values():
            first = next(iter(kind.schema.model_fields))
            return {} if target is None else {first: ""}
        if isinstance(target, int):
            earlier = self.findings[target]
            return self._before(kind, earlier.fields, earlier.target) | earlier.fields
        if target is None and (key := kind.key) and key in fields:
            same = (k for k in self._known.values() if k.kind == kind.name)
            target = next((k for k in same if _value(k).get(key) == fields[key]), None)
        return _value(target) if target else {}

    def _day(self, text: str, line: Line, name: str) -> date:
        day = parse_date(text, line.day)
        if not line.day - _EARLIEST <= day <= line.day + _LATEST:
            raise _Fault(f"`{name}` is too far from {named_day(line.day)}, its message's day")
        return day

    def _check_support(
        self, kind: Kind[Any], fields: Mapping[str, Any], line: Line, kept: list[Target | None]
    ) -> None:
        """Words, names and numbers must come from the conversation, or from what is changed."""
        olds = [self._text_of(target) for target in kept if target is not None]
        # A yes takes its words from the question before it.
        near = [line.text, *line.context[:2], *olds]
        if line.source.role == "transcript":
            near = [each.text for each in self._lines.values()] + olds
        everything = [*near, *line.context[2:], *(known.text for known in self._known.values())]
        first = next(iter(kind.schema.model_fields))
        for name, value in fields.items():
            is_claim = name in (first, "outcome") and kind.name not in self._developers
            if name in ("assigned_to", "name", "email", "phone") and kind in FORMS.values():
                said = " ".join([*everything, line.source.name or "", "me user 사용자 나"])
                if not keys_of(value) & keys_of(said) and fold(value) not in fold(said):
                    raise _Fault(f"no message has the {name} that it gives")
            elif is_claim and isinstance(value, str):
                if fault := fault_in(value, [(f"said: {text}", line.day) for text in near]):
                    raise _Fault(fault)
            elif name == kind.key and fold(str(value)) not in fold(" ".join(everything)):
                if not keys_of(str(value)) & keys_of(" ".join(everything)):
                    raise _Fault(f"no message has the {name} that it gives")
            elif type(value) in (int, float) and not _is_stated(value, near):
                raise _Fault(f"its message does not have the number {value}")


def _part(item: Item, names: Sequence[str]) -> list[object]:
    return [getattr(item, name) for name in names]


def _value(known: Known) -> dict[str, Any]:
    return known.record.value if isinstance(known.record, Declared) else {}


def _same_words(text: str, named: str) -> bool:
    return bool(named) and words_of(text) == words_of(named)


def _tidy(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return clip(mask_secrets(one_line(_LABELS_IN_TEXT.sub("", value))), _TEXT_TOKENS)


def _is_stated(number: float, texts: Sequence[str]) -> bool:
    """Or worked out from two that are. A small whole number may be a count or a rating."""
    values = [value for _, readings in readings_in(" ".join(texts)) for value in readings][:300]
    pairs = ((a + b, a * b, a - b, b and a / b) for a, b in combinations(values, 2))
    worked_out = (abs(result) for results in pairs for result in results)
    halves = (*(value + 0.5 for value in values), *(60 * value for value in values), 0.5, 30, 60)
    is_small = number == int(number) and abs(number) <= 10
    return is_small or any(abs(abs(number) - v) < 0.006 for v in (*values, *halves, *worked_out))


def _other_day(due: str | None, quote: str, day: date) -> str | None:
    """A doubt, if the quote names one day and `due` is another. The model may stand by it."""
    named = find_dates(quote, day, prefer="future")
    if not due or len(named) != 1 or named[0].first != named[0].last:
        return None
    if any(date.fromisoformat(due) + shift == named[0].first for shift in _WEEKS):
        return None
    return f"check `due_date`: its quote seems to mean {named_day(named[0].first)}"
