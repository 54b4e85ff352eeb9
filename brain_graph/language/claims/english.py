"""Reads the clauses of an English decision by their function words, with no tagger."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, pairwise, takewhile

from brain_graph.language.claims.claim import Clause, Slot, Stance, Token
from brain_graph.language.terms import STOP_WORDS

_OCCASIONS = ("when", "while")
_REPLACING = ("replace", "replacing", "replaces", "swap", "supersede", "supersedes")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


COPULAS = _words("is are was were be been being becomes become")
MODALS = _words("will shall should must would can may do does did")
NEGATIONS = _words("not no never neither nor nobody none against")
ARTICLES = _words("a an the our my its their this that these those all any each every")
MEANS = _words("on in with via through from under at by to into onto using as over")
PREPOSITIONS = MEANS | _words(
    "for of during across before after within about between per until till"
)
ASIDES = _words("because since after before when while which given due despite although once")
CONDITIONS = _words("unless without except if")
LEAD_INS = _words(
    "we i will shall should must would do does to are am is have has going decided decide agreed "
    "let plan now also please just officially immediately then not never longer no finally "
    "permanently"
)
STATIVE = _words("runs goes lives uses happens moves stays costs starts")
OURS = ("our", "my")
TAKING_CHARGE = ("lead", "handl", "manag", "take over", "run", "do", "present", "host")
VERBS = ("light", "stop", "delay", "change", "pick", "use", "many", "verb")
NOUN_LIKE = _words("product service team project company feature plan date time tool new current")
_NO_SUBJECT = PREPOSITIONS | ASIDES | {"that", "who"}


def read_english(tokens: list[Token], *, is_title: bool) -> Iterator[Clause]:
    """Read the clauses of one English sentence, or of a title."""
    names, occasion = _names(tokens), _occasion_of(tokens)
    for part in _split_clauses(tokens):
        main, replaced = _without_replaced(part)
        verb = _main_verb(main, is_title)
        clause = Clause(_stance(main, verb), occasion=occasion)
        clause.take_cues(part, None if verb is None else main[verb])
        if not any(token.word in ("a", "an") for token in main):
            clause.cues.add("definite")
        if any(token.word == "next" for token in main[:2]):
            # "The next board meeting" is another one.
            clause.cues.add("extra")
        if any(token.word in CONDITIONS for token in main):
            if clause.stance != "affirmed" or any(token.word == "if" for token in main):
                continue
            main = list(takewhile(lambda token: token.word not in CONDITIONS, main))
            verb = _verb_position(main)
        _add_phrases(clause, main, verb, names)
        for _, _, words in _phrases(replaced, None):
            clause.add_phrase(words, "object", names=names, replaced=True)
            clause.cues.add("change")
        yield clause


def may_be_verb(token: Token) -> bool:
    return token.is_a(*VERBS) and token.word not in NOUN_LIKE and not token.is_a("sole")


def _split_clauses(tokens: list[Token]) -> Iterator[list[Token]]:
    """The clauses that decide something, without those that give reasons or circumstances."""
    part: list[Token] = []
    in_aside = in_brackets = False
    for position, (token, following) in enumerate(zip(tokens, [*tokens[1:], None], strict=True)):
        if in_brackets or token.text == "(":
            in_brackets = token.text != ")"
        elif (
            _is_boundary(token, following)
            or (token.text == "," and in_aside and not part)
            or (token.word == "and" and _has_verb(part) and _opens_clause(tokens[position + 1 :]))
        ):
            yield from [part] if part else []
            part, in_aside = [], False
        elif (
            token.word in ("we", "i")
            and in_aside
            and not part
            and not _is_before_comma(tokens, token)
        ):
            part, in_aside = [token], False
        elif following and _opens_purpose(token, following, part):
            if _only_names_a_tool(part):
                # "Use Redis to store sessions" says what it is for, and gives no reason.
                part.append(replace(token, text="for", key="for"))
            else:
                in_aside = True
        elif following and _opens_aside(token, following, part):
            in_aside = True
        elif not in_aside:
            part.append(token)
    yield from [part] if part else []


def _has_verb(part: list[Token]) -> bool:
    return any(token.word in COPULAS | MODALS for token in part)


def _opens_clause(rest: list[Token]) -> bool:
    """As after the "and" of "X is deprecated and its tests will be moved"."""
    subject = takewhile(lambda t: not t.is_punctuation and t.word not in _NO_SUBJECT, rest[:5])
    return _has_verb(list(subject)[1:])


def _opens_aside(token: Token, following: Token, part: list[Token]) -> bool:
    """In "expires after 24 hours" and "is given a laptop" nothing is aside."""
    is_inside = bool(part) and (bool(following.quantity) or token.word in ("due", "given"))
    return token.word in ASIDES and not is_inside


def _is_before_comma(tokens: list[Token], token: Token) -> bool:
    return any(later.text == "," for later in tokens[tokens.index(token) :])


def _is_boundary(token: Token, following: Token | None) -> bool:
    if token.word in ("and", ",") and following:
        starts_clause = following.word in NEGATIONS | {"we", "i", "but", "with"}
        return starts_clause or (may_be_verb(following) and following.text.islower())
    return token.word == "but" or (token.is_punctuation and token.text not in ("→", "->"))


def _opens_purpose(token: Token, following: Token, part: list[Token]) -> bool:
    if token.word == "due":
        return following.word == "to"
    if token.word == "so":
        return bool(part)
    has_object = any(not t.classes and t.word not in STOP_WORDS | LEAD_INS for t in part[1:])
    is_verb = may_be_verb(following) and following.text.islower()
    return token.word == "to" and has_object and is_verb and following.word not in PREPOSITIONS


def _only_names_a_tool(part: list[Token]) -> bool:
    return any(t.is_a("use") for t in part) and PREPOSITIONS.isdisjoint(
        token.word for token in dropwhile(lambda token: not token.is_a("use"), part)
    )


def _occasion_of(tokens: list[Token]) -> frozenset[str]:
    """The words of "when the site is down", which no clause holds."""
    opened = dropwhile(lambda token: token.word not in _OCCASIONS, tokens)
    words = list(takewhile(lambda token: not token.is_punctuation, opened))[1:]
    return frozenset(token.key for token in words if token.word not in STOP_WORDS)


def _without_replaced(part: list[Token]) -> tuple[list[Token], list[Token]]:
    """Takes X out of "instead of X", "replace X with Y" and "move from X to Y"."""
    words = [token.word for token in part]
    for start, word in enumerate(words):
        if (word, *words[start + 1 : start + 2]) in (("instead", "of"), ("rather", "than")):
            end = _next_of(words, start + 2, ("for", "as", ","))
            return part[:start] + part[end:], part[start + 2 : end]
        if word in _REPLACING and NEGATIONS.isdisjoint(words[:start]):
            end = _next_of(words, start + 1, ("with", "for", "by", "as"))
            return part[: start + 1] + part[end:], part[start + 1 : end]
        is_moving = any(token.is_a("change", "delay") for token in part[:start])
        if word == "from" and is_moving and not {"to", "into"}.isdisjoint(words[start:]):
            end = _next_of(words, start + 1, ("to", "into"))
            return part[:start] + part[end:], part[start + 1 : end]
        if word == "from" and any(token.key == "take over" for token in part[:start]):
            return part[:start], part[start + 1 :]
        if word == "over" and start and part[0].is_a("pick"):
            end = _next_of(words, start + 1, ("for", "as"))
            return part[:start] + part[end:], part[start + 1 : end]
        if word in ("favour", "favor") and start:
            return part[: start - 1], []
    return part, []


def _next_of(words: list[str], start: int, wanted: tuple[str, ...]) -> int:
    return next((i for i in range(start, len(words)) if words[i] in wanted), len(words))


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


def _main_verb(part: list[Token], is_title: bool) -> int | None:
    verb = _verb_position(part)
    if is_title and verb is not None:
        # A title is a noun phrase, such as "Travel budget", unless it plainly gives an order.
        is_compound = len(part) == 2 and part[0].classes == {"verb"}
        is_order = any(token.word in LEAD_INS for token in part[:verb]) if verb else not is_compound
        verb = verb if is_order else None
    is_called_off = len(part) > 1 and part[-1].is_a("stop") and part[-1].word.endswith("ed")
    return len(part) - 1 if verb is None and is_called_off else verb


def _verb_position(part: list[Token]) -> int | None:
    first = next((i for i, token in enumerate(part) if token.word not in LEAD_INS), None)
    if first is None:
        return None
    if any(token.word in ("we", "i", "do", "to", "never") for token in part[:first]):
        return None if part[first].word in ARTICLES else first
    for position, token in enumerate(part[first:], start=first):
        if token.word in COPULAS | MODALS:
            rest = range(position, len(part))
            verb = next((i for i in rest if part[i].word not in LEAD_INS | COPULAS | MODALS), 0)
            is_verb = part[verb - 1].word not in COPULAS or _is_participle(part[verb])
            is_verb = is_verb and part[verb].word not in ARTICLES | PREPOSITIONS
            is_verb = is_verb and part[verb - 1].word != "no"
            return verb if verb and is_verb and not part[verb].quantity else max(verb - 1, position)
    after = part[first + 1 : first + 2]
    if may_be_verb(part[first]) or any(token.word in ARTICLES for token in after):
        return first if part[first].word not in PREPOSITIONS else None
    return next(
        (
            position
            for position in range(first + 1, len(part) - 1)
            if may_be_verb(part[position])
            and not (may_be_verb(part[position + 1]) and part[position + 1].word in STATIVE)
            and part[position - 1].word not in ARTICLES | PREPOSITIONS
            and part[position].word not in PREPOSITIONS
        ),
        None,
    )


def _is_participle(verb: Token) -> bool:
    return verb.word.split()[0].endswith(("ed", "en"))


def _stance(part: list[Token], verb: int | None) -> Stance:
    words = [token.word for token in part]
    is_limit = "than" in words
    is_denied = not is_limit and any(word in NEGATIONS for word in words)
    action = part[verb] if verb is not None else None
    # "Customers can cancel" and "the sale ends" give nothing up; "it is cancelled" does.
    is_ours = action and (LEAD_INS.issuperset(words[:verb]) or _is_participle(action))
    is_denied |= bool(action and action.is_a("lift"))
    is_stopped = action and is_ours and action.is_a("stop") and not _sets_amount(part, action)
    is_off = len(words) > 2 and words[-1] == "off" and words[-2] in COPULAS
    is_banned = any(token.is_a("stopped") and token is not action for token in part)
    if is_banned and is_stopped:
        # "Drop the ban."
        return "stopped" if is_denied else "affirmed"
    if is_stopped or is_off or is_banned or (action and action.is_a("stopped")):
        return "affirmed" if is_denied else "stopped"
    if action and action.is_a("delay"):
        return "affirmed" if is_denied else "delayed"
    return "denied" if is_denied else "affirmed"


def _sets_amount(part: list[Token], action: Token) -> bool:
    """As in "drop the price to $9", "close the round at $2M" and "delete logs after 30 days"."""
    return any(
        (word.word in ("to", "by") and following.quantity and action.is_a("change"))
        or (word.word == "at" and following.key.startswith("money"))
        or (word.word == "after" and following.key.startswith("length") and action.is_a("purge"))
        for word, following in pairwise(part)
    )


def _phrases(part: list[Token], verb: int | None) -> Iterator[tuple[int, str, list[Token]]]:
    """Each run of content words, with where it ends and the preposition before it."""
    marker, words = "", list[Token]()
    for position, token in enumerate(part):
        is_function_word = token.word in STOP_WORDS | PREPOSITIONS | NEGATIONS | MODALS
        is_function_word &= not (token.word == "own" and position == verb)
        if position == verb or is_function_word or token.is_punctuation or token.word == "'s":
            yield from [(position, "'s" if token.word == "'s" else marker, words)] if words else []
            words = []
            # The second preposition of "for on-call alerts" is part of a word.
            is_second = position > 0 and part[position - 1].word == "for"
            if (token.word in PREPOSITIONS and not is_second) or position == verb:
                marker = token.word if position != verb else ""
        elif token.word not in ("longer", "going"):
            words.append(token)
    yield from [(len(part), marker, words)] if words else []


def _add_phrases(
    clause: Clause, part: list[Token], verb: int | None, names: frozenset[str]
) -> None:
    action = None if verb is None else part[verb]
    is_stance = action and action.is_a("stop" if clause.stance != "affirmed" else "purge")
    if action and not is_stance and action.word not in STOP_WORDS:
        clause.add_phrase([action], "action")
    for end, marker, words in _phrases(part, verb):
        is_before = verb is not None and end <= verb
        is_owned = end > len(words) and part[end - len(words) - 1].word in (*OURS, "the")
        is_owned &= action is not None and action.word not in COPULAS and end - len(words) > 2
        slot = _slot(marker, action, is_before=is_before, is_named=words[-1].text in names)
        if verb is not None and is_before and _is_chosen_agent(words, part[verb:]):
            slot, names = "pick", names | {words[0].text}
        elif not marker and not is_before and _fills_a_role(part, action):
            slot = "topic" if is_owned else "pick"
        elif marker == "to" and action and action.key == "go" and verb:
            # "Images go to R2" says where they are kept.
            marker = "in"
        clause.add_phrase(words, slot, marker, names=names)


def _is_chosen_agent(subject: list[Token], rest: list[Token]) -> bool:
    """Whether the subject is who or what was chosen: "Dana leads X", "Tom will be the CTO"."""
    first = subject[0]
    if len(subject) > 2 or len(rest) < 2 or not first.text[0].isupper() or first.classes:
        return False
    if rest[0].word in COPULAS:
        return rest[1].word in ("the", *OURS)
    return rest[0].key in TAKING_CHARGE and (rest[1].word not in MEANS or rest[0].key == "present")


def _fills_a_role(part: list[Token], action: Token | None) -> bool:
    """As in "use X as our bank", "make X our main channel", "our metric is X" and "X first"."""
    if action and action.key == "make" and any(t.word in (*OURS, "the") for t in part[2:]):
        return True
    is_definition = part[0].word in OURS and action is not None and action.word in COPULAS
    pairs = pairwise(token.word for token in part)
    is_role = any(
        word == "as" and following not in ("a", "an", "well") for word, following in pairs
    )
    return is_definition or is_role or part[-1].word == "first"


def _slot(marker: str, action: Token | None, *, is_before: bool, is_named: bool) -> Slot:
    if marker in ("for", "'s", "during", "across"):
        return "scope"
    if is_before or marker == "as":
        return "topic"
    if action and action.is_a("pick") and marker in ("", "on", "with"):
        return "pick"
    if action and action.is_a("change") and marker in ("to", "into", "with", "by"):
        return "pick"
    if action and action.key == "buy" and not marker and is_named:
        return "means"
    if action and action.key == "lead" and marker == "by":
        return "pick"
    if marker:
        return "means" if marker in MEANS else "object"
    return "means" if action and (action.is_a("use") or action.word in COPULAS) else "object"
