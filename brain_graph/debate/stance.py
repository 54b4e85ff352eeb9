"""What a text is about, and whether it does that thing or the opposite."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from brain_graph.debate.tone import MEASURES, clauses, movements, news_in
from brain_graph.debate.words import DISTINCTIVE, WEAK, Word, read_words

_NAME = re.compile(r"(?<=[\w,] )[A-Z][A-Za-z0-9]+")
_SETTING = 0.5
_KOREAN_PHRASE_ENDS = ("은", "는", "을", "를", "에", "의")


@dataclass(frozen=True)
class Act:
    """`subjects` says how telling each is. Those in `denied` are stopped, lowered or left."""

    subjects: dict[str, float]
    denied: frozenset[str] = frozenset()
    moves: bool = False
    keeps: bool = False
    # What is acted on, as opposed to what for or with whom.
    leading: frozenset[str] = frozenset()

    @property
    def telling(self) -> set[str]:
        """The subjects that matter: the weak ones only when there are no others."""
        return {key for key, weight in self.subjects.items() if weight > WEAK} or {*self.subjects}

    def among(self, keys: Iterable[str]) -> set[str]:
        """Those of `keys` that this mentions. A Korean word may be part of a compound."""
        korean = [key for key in self.subjects if len(key) > 1 and not key.isascii()]
        return {
            key
            for key in keys
            if key in self.subjects or (len(key) > 1 and any(key in k or k in key for k in korean))
        }


def read_act(text: str) -> Act:
    """A proposal or a decision."""
    act = _act(read_words(text), with_stops=True)
    named = {
        word.key for name in _NAME.findall(text) for word in read_words(name) if word.weight >= 1
    }
    weights = {key: DISTINCTIVE if key in named else w for key, w in act.subjects.items()}
    setting = {key for key in _setting(read_words(text)) if weights[key] == 1}
    return replace(act, subjects=weights | dict.fromkeys(setting, _SETTING))


def read_report(text: str) -> Act:
    """Prose that says what was done and what came of it.

    In "we stopped the ads and sales rose" the news is about stopping. In "the ads failed, so we
    stopped" and "we stopped because they failed" it is about the ads.
    """
    words = read_words(text)
    done: list[Word] = []
    for clause in clauses(words):
        news = [place for place, _ in news_in(clause)]
        # The direction of a result is not that of the act: "podcast signups fell".
        is_result = [word.plays(*MEASURES) for word in clause]
        moves = movements(clause) if any(is_result) else {}
        of_results = {
            min(moves, key=lambda at: abs(at - place))
            for place in news
            if moves and is_result[place]
        }
        has_come = any(word.plays("news") for word in done)
        for place, word in enumerate(clause):
            is_late = has_come or (news and place > min(news) and word.plays("stop", "not_before"))
            is_of_news = word.plays("not", "not_before") and news
            is_plain = place in of_results or is_of_news or (is_late and not word.key)
            done.append(Word(word.text) if is_plain else word)
        if news:
            done.append(Word("", roles=frozenset({"news"})))
    return _act(done, with_stops=not any(word.plays("cause") for word in words))


def agreement(proposal: Act, past: Act) -> int:
    """1 when `past` did what `proposal` proposes, and -1 when it did the opposite."""
    shared = past.among(proposal.telling)
    if not shared:
        # Related in meaning alone: all that can be compared is whether each gives something up.
        return 1 if _is_giving_up(proposal) == _is_giving_up(past) else -1
    ours = shared & proposal.denied
    theirs = Act(dict.fromkeys(past.denied, 1.0)).among(shared)
    if (past.keeps and proposal.moves and not past.moves and not theirs) or (
        proposal.keeps and past.moves and not proposal.moves and not ours
    ):
        return -1
    if ours and theirs:
        # "From A to B" and "from B to A" each deny something, but not the same thing.
        return 1 if ours & theirs else -1
    return -1 if ours or theirs else 1


def _setting(words: Sequence[Word]) -> set[str]:
    """The subjects that only say where or what for: "apprentices in the workshop", "카페에서"."""
    main: set[str] = set()
    setting: set[str] = set()
    is_after_preposition = False
    for word in words:
        is_after_preposition |= bool(main) and word.text in ("in", "at", "on", "for")
        is_after_preposition &= not word.plays("clause_end")
        if word.weight > WEAK:
            is_place = is_after_preposition or word.text.endswith(("에", "에서"))
            (setting if is_place else main).add(word.key)
    return setting - main if main else set()


def _is_giving_up(act: Act) -> bool:
    return bool(act.denied) and act.telling <= act.denied


def _act(words: Sequence[Word], *, with_stops: bool) -> Act:
    subjects = {word.key: word.weight for word in sorted(words, key=lambda w: w.weight) if word.key}
    denied: set[str] = set()
    leading: set[str] = set()
    moves = False
    for clause in clauses(words):
        moved = movements(clause)
        moves |= bool(moved)
        left = _left_behind(clause)
        leading |= {word.key for word in _phrases(clause)[0]}
        if moved and not any(word.plays("up", "down") for word in clause):
            # Only the figures tell the direction, which then holds for the whole clause.
            denied |= {word.key for word in clause if word.key and min(moved.values()) < 0}
            continue
        start = 0
        for phrase in _phrases(clause):
            for place, sign in enumerate(_signs(phrase, with_stops), start):
                word = clause[place]
                if word.key and word.sign * (-1 if place in left else sign) < 0:
                    denied.add(word.key)
            start += len(phrase)
    keeps = any(word.plays("keep") for word in words)
    return Act(subjects, frozenset(denied), moves, keeps, frozenset(leading))


def _phrases(clause: Sequence[Word]) -> list[list[Word]]:
    """A phrase without a subject, such as "not to" or "stop paying for", runs on into the next."""
    phrases: list[list[Word]] = []
    for phrase in clauses(clause, "phrase_end"):
        if phrases and not any(w.weight > WEAK or w.plays(*MEASURES) for w in phrases[-1]):
            phrases[-1] += phrase
        else:
            phrases.append(phrase)
    return phrases


def _signs(phrase: Sequence[Word], with_stops: bool) -> list[int]:
    """For each word, -1 when the phrase stops, lowers or denies it."""
    stops = ("stop", "down") if with_stops else ("down",)
    sign = -1 if any(word.plays(*stops) for word in phrase) else 1
    if not with_stops:
        return [sign] * len(phrase)
    if any(word.plays("not_before") or (word.plays("not") and word.is_korean) for word in phrase):
        sign = -sign
    denials = [at for at, word in enumerate(phrase) if word.plays("not") and not word.is_korean]
    return [-sign if denials and place > denials[0] else sign for place in range(len(phrase))]


def _left_behind(clause: Sequence[Word]) -> set[int]:
    """The places of X in "instead of X", "from X to Y", "Y over X", "X 대신" and "X에서 Y로"."""
    texts = [word.text for word in clause]
    left: set[int] = set()
    for place, word in enumerate(clause):
        later = texts[place + 1 :]
        is_origin = word.text == "from" and ("to" in later or "to" in texts[:place])
        is_passed_over = word.text == "over" and {"choose", "chose", "pick", "picked"} & {*texts}
        if word.plays("instead") or is_origin or is_passed_over:
            for at in range(place + 1, len(clause)):
                if clause[at].plays("phrase_end"):
                    break
                left.add(at)
        elif word.plays("instead_before"):
            for at in range(place - 1, -1, -1):
                if texts[at].endswith(_KOREAN_PHRASE_ENDS):
                    break
                left.add(at)
        elif word.text.endswith("에서") and _is_a_change(clause[place + 1 :]):
            left.add(place if word.key else place - 1)
    return left


def _is_a_change(rest: Sequence[Word]) -> bool:
    changes = ("전환", "이전", "교체", "변경", "옮", "바꾸", "바꿔", "바꿨", "바꾼", "바꿀", "갈아")
    return any(word.text.startswith(changes) for word in rest)
