"""Reads English clauses by their function words. There is no tagger, so it stays shallow."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from brain_graph.proactive.reversal.claims import Clause, Slot, Stance
from brain_graph.proactive.reversal.tokens import Token
from brain_graph.text.terms import STOP_WORDS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_COPULAS = _words("is are was were be been being becomes become")
_MODALS = _words("will shall should must would can may do does did")
_NEGATIONS = _words("not no never neither nor nobody none against")
_ARTICLES = _words("a an the our my its their this that these those all any each every")
_MEANS = _words("on in with via through from under at by to into onto using as over")
_PREPOSITIONS = _MEANS | _words("for of during across within about between per until till")
_ASIDES = _words("because since after before when while which given due despite although once")
_CONDITIONS = _words("unless without except if")
_LEAD_INS = _words(
    "we i will shall should must would do does to are am is have has going decided decide agreed "
    "plan now also please just officially immediately then not never longer no finally permanently"
)
_OURS = ("our", "my")
_TAKING_CHARGE = ("lead", "handl", "manag", "take over", "run", "do", "present", "host")
_VERBS = ("light", "stop", "delay", "change", "pick", "use", "many", "verb")
_NOUN_LIKE = _words("product service team project company feature plan date time tool new current")


def read_english(tokens: list[Token], *, is_title: bool) -> Iterator[Clause]:
    names = _names(tokens)
    for part in _split(tokens):
        main, replaced = _without_replaced(part)
        verb = _verb_position(main)
        if is_title and verb and not any(token.word in _LEAD_INS for token in main[:verb]):
            # "Travel budget" has no verb, but "Office move cancelled" has.
            verb = None
        if is_title and verb == 0 and len(main) == 2 and main[0].classes == {"verb"}:
            verb = None
        if (
            verb is None
            and len(main) > 1
            and main[-1].is_a("stop")
            and main[-1].word.endswith("ed")
        ):
            verb = len(main) - 1
        clause = Clause(_stance(main, verb))
        clause.take_cues(part, None if verb is None else main[verb])
        if not any(token.word in ("a", "an") for token in main):
            clause.cues.add("definite")
        if any(token.word in _CONDITIONS for token in main):
            if clause.stance != "affirmed" or any(token.word == "if" for token in main):
                continue
            main = list(takewhile(lambda token: token.word not in _CONDITIONS, main))
            verb = _verb_position(main)
        _add_phrases(clause, main, verb, names)
        for _, _, words in _phrases(replaced, None):
            clause.add_phrase(words, "object", names=names, replaced=True)
            clause.cues.add("change")
        yield clause


def _names(tokens: list[Token]) -> frozenset[str]:
    """Words whose capitals, dots or digits mark them as names."""
    words = [t for t in tokens if t.text[0].isalpha() and t.word not in STOP_WORDS]
    is_title_case = (
        len(words) > 3
        and all(t.text.istitle() for t in words if t.classes)
        and all(token.text[0].isupper() for token in words)
        and tokens[-1].text != "."
        and sum(bool(t.classes) for t in words) > 1
    )
    names = set()
    for before, token in zip([None, *tokens], tokens, strict=False):
        is_inside = before is not None and not before.is_punctuation and not is_title_case
        is_odd = not token.text[1:].islower() or "." in token.text or token.text[-1].isdigit()
        if (is_inside and token.text[0].isupper()) or (is_odd and " " not in token.text):
            names.add(token.text)
    return frozenset(names)


def _split(tokens: list[Token]) -> Iterator[list[Token]]:
    """The clauses that decide something, without those that give reasons or circumstances."""
    part: list[Token] = []
    in_aside = in_brackets = False
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if in_brackets or token.text == "(":
            in_brackets = token.text != ")"
        elif _is_boundary(token, following) or (token.text == "," and in_aside and not part):
            yield from [part] if part else []
            part, in_aside = [], False
        elif (
            token.word in ("we", "i")
            and in_aside
            and not part
            and not _is_before_comma(tokens, token)
        ):
            part, in_aside = [token], False
        elif token.word in _ASIDES and (not part or token.word not in ("due", "given")):
            in_aside = in_aside or not (part and following and following.quantity)
        elif following and _opens_purpose(token, following, part):
            in_aside = True
        elif not in_aside:
            part.append(token)
    yield from [part] if part else []


def _is_before_comma(tokens: list[Token], token: Token) -> bool:
    return any(later.text == "," for later in tokens[tokens.index(token) :])


def _is_boundary(token: Token, following: Token | None) -> bool:
    if token.word in ("and", ",") and following:
        starts_clause = following.word in _NEGATIONS | {"we", "i", "but", "with"}
        return starts_clause or (_may_be_verb(following) and following.text.islower())
    return token.word == "but" or (token.is_punctuation and token.text not in ("→", "->"))


def _opens_purpose(token: Token, following: Token, part: list[Token]) -> bool:
    if token.word == "due":
        return following.word == "to"
    if token.word == "so":
        return bool(part)
    has_object = any(not t.classes and t.word not in STOP_WORDS | _LEAD_INS for t in part[1:])
    is_verb = _may_be_verb(following) and following.text.islower() and not following.family
    return token.word == "to" and has_object and is_verb and following.word not in _PREPOSITIONS


def _without_replaced(part: list[Token]) -> tuple[list[Token], list[Token]]:
    """Takes X out of "instead of X", "replace X with Y" and "move from X to Y"."""
    words = [token.word for token in part]
    for start, word in enumerate(words):
        if (word, *words[start + 1 : start + 2]) in (("instead", "of"), ("rather", "than")):
            end = _next_of(words, start + 2, ("for", "as", ","))
            return part[:start] + part[end:], part[start + 2 : end]
        if word in ("replace", "replacing", "swap", "replaces"):
            end = _next_of(words, start + 1, ("with", "for", "by", "as"))
            return part[: start + 1] + part[end:], part[start + 1 : end]
        is_moving = any(token.is_a("change", "delay") for token in part[:start])
        if word == "from" and is_moving and not {"to", "into"}.isdisjoint(words[start:]):
            end = _next_of(words, start + 1, ("to", "into"))
            return part[:start] + part[end:], part[start + 1 : end]
        if word == "over" and start and part[0].is_a("pick"):
            end = _next_of(words, start + 1, ("for", "as"))
            return part[:start] + part[end:], part[start + 1 : end]
        if word in ("favour", "favor") and start:
            return part[: start - 1], []
    return part, []


def _next_of(words: list[str], start: int, wanted: tuple[str, ...]) -> int:
    return next((i for i in range(start, len(words)) if words[i] in wanted), len(words))


def _may_be_verb(token: Token) -> bool:
    return token.is_a(*_VERBS) and token.word not in _NOUN_LIKE and not token.is_a("sole")


def _verb_position(part: list[Token]) -> int | None:
    first = next((i for i, token in enumerate(part) if token.word not in _LEAD_INS), None)
    if first is None:
        return None
    if any(token.word in ("we", "i", "do", "to", "never") for token in part[:first]):
        return None if part[first].word in _ARTICLES else first
    for position, token in enumerate(part[first:], start=first):
        if token.word in _COPULAS | _MODALS:
            rest = range(position, len(part))
            verb = next((i for i in rest if part[i].word not in _LEAD_INS | _COPULAS | _MODALS), 0)
            is_verb = part[verb - 1].word not in _COPULAS or part[verb].word.endswith(("ed", "en"))
            is_verb = is_verb and part[verb].word not in _ARTICLES | _PREPOSITIONS
            is_verb = is_verb and part[verb - 1].word != "no"
            return verb if verb and is_verb and not part[verb].quantity else max(verb - 1, position)
    after = part[first + 1 : first + 2]
    if _may_be_verb(part[first]) or any(token.word in _ARTICLES for token in after):
        return first if part[first].word not in _PREPOSITIONS else None
    return next(
        (
            position
            for position in range(first + 1, len(part) - 1)
            if _may_be_verb(part[position])
            and part[position - 1].word not in _ARTICLES | _PREPOSITIONS
            and part[position].word not in _PREPOSITIONS
        ),
        None,
    )


def _stance(part: list[Token], verb: int | None) -> Stance:
    words = [token.word for token in part]
    is_limit = "than" in words
    is_denied = not is_limit and any(word in _NEGATIONS for word in words)
    action = part[verb] if verb is not None else None
    # "Customers can cancel" and "the sale ends" give nothing up; "it is cancelled" does.
    is_ours = action and (_LEAD_INS.issuperset(words[:verb]) or action.word.endswith(("ed", "en")))
    is_resized = any(
        a in ("to", "by") and b.quantity for a, b in zip(words, part[1:], strict=False)
    )
    is_resized = is_resized and bool(action and action.is_a("change"))
    is_stopped = action and is_ours and action.is_a("stop") and not is_resized
    is_off = len(words) > 2 and words[-1] == "off" and words[-2] in _COPULAS
    if is_stopped or is_off or any(token.is_a("stopped") for token in part):
        return "affirmed" if is_denied else "stopped"
    if action and action.is_a("delay"):
        return "affirmed" if is_denied else "delayed"
    return "denied" if is_denied else "affirmed"


def _phrases(part: list[Token], verb: int | None) -> Iterator[tuple[int, str, list[Token]]]:
    """Each run of content words, with where it ends and the preposition before it."""
    marker, words = "", list[Token]()
    for position, token in enumerate(part):
        is_function_word = token.word in STOP_WORDS | _PREPOSITIONS | _NEGATIONS | _MODALS
        is_function_word &= not token.family and not (token.word == "own" and position == verb)
        if position == verb or is_function_word or token.is_punctuation or token.word == "'s":
            yield from [(position, "'s" if token.word == "'s" else marker, words)] if words else []
            words = []
            # The second preposition of "for on-call alerts" is part of a word.
            is_second = position > 0 and part[position - 1].word == "for"
            if (token.word in _PREPOSITIONS and not is_second) or position == verb:
                marker = token.word if position != verb else ""
        elif token.word not in ("longer", "going"):
            words.append(token)
    yield from [(len(part), marker, words)] if words else []


def _add_phrases(
    clause: Clause, part: list[Token], verb: int | None, names: frozenset[str]
) -> None:
    action = None if verb is None else part[verb]
    is_stance = action and action.is_a("stop") and clause.stance != "affirmed"
    if action and not is_stance and action.word not in STOP_WORDS:
        clause.add_phrase([action], "action")
    for end, marker, words in _phrases(part, verb):
        is_before = verb is not None and end <= verb
        is_owned = end > len(words) and part[end - len(words) - 1].word in (*_OURS, "the")
        is_owned &= action is not None and action.word not in _COPULAS and end - len(words) > 2
        slot = _slot(marker, action, is_before)
        if verb is not None and is_before and _is_chosen_agent(words, part[verb:]):
            slot, names = "pick", names | {words[0].text}
        elif not marker and not is_before and _fills_a_role(part, action):
            slot = "topic" if is_owned else "pick"
        clause.add_phrase(words, slot, marker, names=names)


def _is_chosen_agent(subject: list[Token], rest: list[Token]) -> bool:
    """Whether the subject is who or what was chosen: "Dana leads X", "Tom will be the CTO"."""
    first = subject[0]
    if len(subject) > 2 or len(rest) < 2 or not first.text[0].isupper() or first.classes:
        return False
    if rest[0].word in _COPULAS:
        return rest[1].word in ("the", *_OURS)
    return rest[0].key in _TAKING_CHARGE and rest[1].word not in _MEANS


def _fills_a_role(part: list[Token], action: Token | None) -> bool:
    """As in "use X as our bank", "make X our main channel", "our metric is X" and "X first"."""
    if action and action.key == "make" and any(t.word in (*_OURS, "the") for t in part[2:]):
        return True
    is_definition = part[0].word in _OURS and action is not None and action.word in _COPULAS
    pairs = pairwise(token.word for token in part)
    is_role = any(
        word == "as" and following not in ("a", "an", "well") for word, following in pairs
    )
    return is_definition or is_role or part[-1].word == "first"


def _slot(marker: str, action: Token | None, is_before: bool) -> Slot:
    if marker in ("for", "'s", "during", "across"):
        return "scope"
    if is_before or marker == "as":
        return "topic"
    if action and action.is_a("pick") and marker in ("", "on", "with"):
        return "pick"
    if action and action.is_a("change") and marker in ("to", "into", "with", "by"):
        return "pick"
    if marker:
        return "means" if marker in _MEANS else "object"
    return "means" if action and (action.is_a("use") or action.word in _COPULAS) else "object"
