"""Reads a WebVTT or SRT transcript: its title and date, and what each speaker said.

Where captions scroll or grow, each cue shows the last again, and those repeats are taken out.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from itertools import pairwise
from pathlib import PurePosixPath

import webvtt
from webvtt.errors import MalformedFileError

from brain_graph.errors import UnreadableFileError
from brain_graph.language.dates.clock import Clock
from brain_graph.language.dates.mentions import find_dates
from brain_graph.language.encodings import normalize
from brain_graph.language.sentences import ends_sentence, one_line
from brain_graph.vault.notes.dates import DATE_IN_NAME, day_in_text

_TIME = re.compile(r"[ _T-]+([01]\d|2[0-3])[.:_-]?([0-5]\d)(?:[.:_-]?[0-5]\d)?(?!\d)")
# In Korean file names six digits are the year, the month and the day.
_KOREAN_SHORT_DATE = re.compile(r"(?<!\d)(?=[12]\d(?:0[1-9]|1[0-2])[0-3]\d(?!\d))")
_ADDED_BY_THE_APP = re.compile(
    r"(?i:\.(?:transcript|cc))(?=$| ?\(\d\)$)|\.[a-z]{2}(?:-[A-Z]{2})?$|\(\d\)$|\bGMT\b"
    r"|(?i:\b(?:meeting )?(?:recording|transcript|closed caption)\b)|모임 녹음/?녹화"
)

# Zoom saves a transcript, which names the speakers, and the live captions beside it.
_FORM = re.compile(r"(?i)\.(transcript|cc)(?=$| ?\(\d\)$)")
CAPTIONS = 3
_SAME_WORD_PAIRS = 0.4

_TIMING = r"[\d:.,]+ *--> *[\d:.,]+[^\n]*"
_EMPTY_CUE = re.compile(
    rf"(?:\A|(?<=\n\n))(?:[^\n]+\n)?{_TIMING}\n++"
    rf"(?=\Z|(?:[\w/-]*\d[\w/-]*\n)?{_TIMING}|NOTE\b)"
)
_EMPTY_ROWS = re.compile(rf"(?m)^({_TIMING})\n\n+")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)?\s+([^<>]+)>")
_TAG = re.compile(r"</?(?:[biucv]|font|lang|ruby|rt)\b[^<>]*>|<[\d:.]+>|\{\\an\d\}")
_LABEL = re.compile(r"(?:-|>>)? ?([^\W\d][^:：!?\n]{0,59}?) ?(?::(?: +|$|(?=[가-힣]))|： ?)")
_NOT_OF_THE_NAME = re.compile(
    r"\(.*?\)|\b(?:van|von|de[lnr]?|d[aiu]|dos|l[ae]|bin|al)\b|\b[ie](?=[A-Z])"
)
_KOREAN_CLAUSE = re.compile(r"(?:니다|[에예어아해세네]요|하면|[는을를])$")
_NAME_WORDS = 5
_BREATH_SECONDS = 2
_PARAGRAPH_CHARS = 600

# No screen of captions holds more.
_MAX_SHOWN_WORDS = 100
_LABEL_WORDS = 5
_LEAST_REPEATED_WORDS = 3


@dataclass(frozen=True)
class MeetingName:
    title: str
    at: datetime | None
    has_time: bool = False

    @property
    def recording(self) -> str:
        """What tells this recording from any other, if its name says when it began."""
        return f"{self.title} {self.at.timestamp()}" if self.at and self.has_time else ""


def read_name(path: PurePosixPath, header: str, clock: Clock) -> MeetingName:
    """Read a meeting's title and date from its file's name, else its header, else its folder."""
    own, folder = (_split(normalize(text), clock) for text in (path.stem, path.parent.name))
    title = own.title or (folder.title if folder.at else "") or "Meeting"
    dated = next((each for each in (own, _split(header, clock), folder) if each.at), own)
    return replace(dated, title=title)


def recording_of(path: PurePosixPath) -> PurePosixPath:
    """Return the path that all files of one recording have in common."""
    return path.parent / _FORM.sub("", path.stem)


def rank_of(path: PurePosixPath) -> int:
    """Rank a file among those of its recording. The lowest is the best to read."""
    form = _FORM.search(path.stem)
    return (
        {"transcript": 0, "cc": CAPTIONS}[form[1].lower()] if form else 1 + (path.suffix == ".srt")
    )


def is_same_speech(one: str, other: str) -> bool:
    """Whether two transcripts are of one meeting, though two recognisers wrote them."""
    first, second = (set(pairwise(spoken_words(text))) for text in (one, other))
    return len(first & second) > _SAME_WORD_PAIRS * min(len(first), len(second))


def spoken_words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"(?m)^[^:\n]{1,60}: ", "", text).casefold())


def _split(name: str, clock: Clock) -> MeetingName:
    if re.search("[가-힣]", name) and not DATE_IN_NAME.search(name):
        name = _KOREAN_SHORT_DATE.sub("20", name)
    at = hour = None
    if found := _day_in(name, clock.today()):
        day, start, end = found
        at = datetime.combine(day, time(12), clock.zone)
        if hour := _TIME.match(name, end):
            # Zoom names its recordings in UTC, and says so.
            zone = UTC if name.endswith("GMT", 0, start) else clock.zone
            at, end = datetime.combine(day, time(int(hour[1]), int(hour[2])), zone), hour.end()
        name = f"{name[:start]} {name[end:]}"
    title = _ADDED_BY_THE_APP.sub("", name.replace("_", " "))
    return MeetingName(
        one_line(re.sub(r"\(\s*\)|\[\s*\]", "", title)).strip(" -–.,"), at, bool(hour)
    )


def _day_in(name: str, today: date) -> tuple[date, int, int] | None:
    """Find a date with its year, and its span. "Friday sync" was not held last Friday."""
    if (found := DATE_IN_NAME.search(name)) and (day := day_in_text(found[0])):
        return day, *found.span()
    for mention in find_dates(name.replace("_", " "), today):
        day = mention.first
        if day == mention.last and str(day.year) in name[mention.start : mention.end]:
            return day, mention.start, mention.end
    return None


@dataclass(frozen=True)
class Speech:
    """What one speaker said, or with an empty `speaker` an unknown one. Times are in seconds."""

    speaker: str
    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Transcript:
    speeches: list[Speech]
    # The file's header and the comments before its first cue, which may give the date.
    header: str
    unread_cues: int
    # For scrolling captions, the text with its repeats, by which an earlier release knew it.
    scrolled: str = ""

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(speech.speaker for speech in self.speeches if speech.speaker))

    @property
    def text(self) -> str:
        return _as_text(self.speeches)


def read_transcript(text: str) -> Transcript:
    text = "\n".join(line.strip() for line in text.strip().split("\n"))
    # Scrolling captions begin with an empty row, and clear the screen with an empty cue.
    lines = _EMPTY_ROWS.sub("\\1\n", _EMPTY_CUE.sub("", f"{text}\n")).strip().split("\n")
    kind = "vtt" if lines[0].startswith("WEBVTT") else "srt"
    try:
        captions = webvtt.WebVTT.from_buffer(lines, format=kind)
    except MalformedFileError as error:
        raise UnreadableFileError("it is neither WebVTT nor SRT") from error
    voices = [_by_voice(caption) for caption in captions.captions]
    shown, once = [speech for caption in voices for speech in caption], _without_scrolling(voices)
    if not (speeches := _speeches(once or shown)):
        raise UnreadableFileError("nothing is said in it")
    header = "\n".join(text.partition("-->")[0].split("\n")[:-1]) if kind == "vtt" else ""
    timings = sum(bool(re.match(r"[\w:.,]+ *-->", line)) for line in lines)
    scrolled = _as_text(_speeches(shown)) if once else ""
    return Transcript(speeches, header, max(0, timings - len(captions)), scrolled)


def _speeches(cues: list[Speech]) -> list[Speech]:
    if not any(cue.speaker for cue in cues):
        cues = _by_label([replace(c, text=line) for c in cues for line in c.text.split("\n")])
    return _joined(cues)


def _as_text(speeches: list[Speech]) -> str:
    return "\n\n".join(f"{s.speaker}: {s.text}" if s.speaker else s.text for s in speeches)


def _by_voice(caption: webvtt.Caption) -> list[Speech]:
    """Split a cue by its voices, of which it may have several or none."""
    start, end = (
        time.in_seconds() + time.milliseconds / 1000
        for time in (caption.start_time, caption.end_time)
    )
    parts = [html.unescape(_TAG.sub("", p)).strip() for p in ["", *_VOICE.split(caption.raw_text)]]
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return [Speech(one_line(name), said, start, end) for name, said in pairs if said]


def _by_label(lines: list[Speech]) -> list[Speech]:
    """Tells "Ana Lopez: yes" from "one thing: the price"."""
    labels = [_LABEL.match(line.text) for line in lines]
    counts = Counter(label[1] for label in labels if label)
    share = counts.total() / max(1, len({line.start for line in lines}))
    names = {name for name, count in counts.items() if _is_name(name, count, share)}
    named: list[Speech] = []
    for line, label in zip(lines, labels, strict=True):
        is_same_cue = bool(named) and (named[-1].start, named[-1].end) == (line.start, line.end)
        # A colon on a cue's later line is more often part of the sentence.
        is_wrapped = is_same_cue and not ends_sentence(named[-1].text)
        if label and label[1] in names and (counts[label[1]] > 1 or not is_wrapped):
            named.append(replace(line, speaker=label[1], text=line.text[label.end() :]))
        else:
            named.append(replace(line, speaker=named[-1].speaker) if is_same_cue else line)
    return [line for line in named if line.text]


def _is_name(label: str, count: int, labelled_share: float) -> bool:
    words = _NOT_OF_THE_NAME.sub("", label).split()
    if len(words) > _NAME_WORDS or _KOREAN_CLAUSE.search(label):
        return False
    if any(word[0].islower() for word in words):
        # Zoom shows whatever was typed as a name, and puts it before nearly every cue.
        return labelled_share > 0.5 and (count > 1 or (label.islower() and len(words) < 3))
    return count > 1 or labelled_share > 0.25


def _joined(cues: list[Speech]) -> list[Speech]:
    speeches: list[Speech] = []
    for cue in cues:
        text = one_line(cue.text)
        if (place := _continued(speeches, cue)) is None:
            speeches.append(replace(cue, text=text))
        else:
            before = speeches[place]
            speeches[place] = replace(before, text=f"{before.text} {text}", end=cue.end)
    return speeches


def _continued(speeches: list[Speech], cue: Speech) -> int | None:
    """The place, from the end, of the speech that this cue goes on with."""
    for back, speech in enumerate(speeches[:-4:-1], 1):
        is_open = not ends_sentence(speech.text)
        is_at_once = cue.start - speech.end <= _BREATH_SECONDS
        has_room = len(speech.text) < _PARAGRAPH_CHARS * (3 if is_open else 1)
        if speech.speaker != cue.speaker:
            if back == 1 and not cue.speaker and is_open and is_at_once:
                return -1
        elif back == 1:
            return -1 if has_room else None
        else:
            # Someone spoke over them in the middle of a sentence.
            was_interrupted = speeches[1 - back].start < speech.end
            return -back if is_open and is_at_once and was_interrupted and has_room else None
    return None


@dataclass(frozen=True)
class _Word:
    text: str
    key: str
    starts_line: bool
    cue: Speech


def _without_scrolling(captions: Sequence[Sequence[Speech]]) -> list[Speech] | None:
    """Keep each word once. None unless most cues repeat the last: people repeat themselves too."""
    screens = [words for caption in captions if (words := list(_words(caption)))]
    shown = [_repeated(before, after) for before, after in pairwise(screens)]
    growing = [n for n, words in zip(shown, screens[1:], strict=True) if n < len(words)]
    repeating = [count for count in growing if count]
    if len(repeating) * 2 < len(growing) or sum(repeating) < _LEAST_REPEATED_WORDS:
        return None
    said = screens[0][:]
    for count, words in zip(shown, screens[1:], strict=True):
        if count and _fits(said[-1], words[count - 1]):
            # The last word may have been half spelt, or have had no full stop yet.
            said[-1] = replace(said[-1], text=words[count - 1].text, key=words[count - 1].key)
        said += words[count:]
    return _as_cues(said)


def _words(caption: Sequence[Speech]) -> Iterator[_Word]:
    for cue in caption:
        for line in cue.text.split("\n"):
            for place, text in enumerate(line.split()):
                yield _Word(text, re.sub(r"\W", "", text.casefold()) or text, not place, cue)


def _repeated(before: list[_Word], after: list[_Word]) -> int:
    """How many of a screen's first words were shown already, its speaker's label included."""
    label = next((n for n, w in enumerate(after[:_LABEL_WORDS], 1) if w.text.endswith(":")), 0)
    if label and [word.key for word in before[:label]] == [word.key for word in after[:label]]:
        count = _overlap(before[label:], after[label:])
        return count and label + count
    return _overlap(before, after)


def _overlap(before: list[_Word], after: list[_Word]) -> int:
    old, new = ([(word.cue.speaker, word.key) for word in words] for words in (before, after))
    for count in range(min(len(old), len(new), _MAX_SHOWN_WORDS), 0, -1):
        is_last_same = old[-1] == new[count - 1] or (
            count > 1 and _fits(before[-1], after[count - 1])
        )
        # One word may end a sentence and begin the next.
        is_enough = count > 1 or before[-1].starts_line or len(before) == 1
        if is_last_same and is_enough and old[len(old) - count : -1] == new[: count - 1]:
            return count
    return 0


def _fits(before: _Word, after: _Word) -> bool:
    return after.key.startswith(before.key)


def _as_cues(words: list[_Word]) -> list[Speech]:
    """Join words into cues. Those that go on with a line stay with that line's speaker."""
    lines: list[Speech] = []
    for word in words:
        if word.starts_line or not lines:
            lines.append(replace(word.cue, text=word.text))
        else:
            lines[-1] = replace(lines[-1], text=f"{lines[-1].text} {word.text}", end=word.cue.end)
    return lines
