"""Counts happenings and adds up their amounts, and finds the unread sentences that hold more."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise

import numpy as np

from brain_graph.core import Core
from brain_graph.kinds.facts.fallback.remarks import Remark, days_in, is_deed
from brain_graph.kinds.facts.profile import Profile
from brain_graph.kinds.happening import Happening, Happenings
from brain_graph.kinds.kind import Record
from brain_graph.language import amounts
from brain_graph.language.categories import EXAMPLES, categories_in, category_named
from brain_graph.language.dates.mentions import find_dates, without_dates
from brain_graph.language.dates.parse import parse_range
from brain_graph.language.korean import split_word
from brain_graph.language.languages import language_of
from brain_graph.language.patterns import pattern
from brain_graph.language.terms import STOP_WORDS, fold, stem
from brain_graph.language.topics import content_words, keys_of, subject_keys
from brain_graph.limits import check_query
from brain_graph.search.embedding.embedder import Vector

_SPENDING = pattern(
    r"\b(?:spen[dt]\w*|expens\w+|costs?|pa(?:y|id|yments?)|purchases?|money|budget)\b"
    r"|지출|소비|결제|예산|비용|(?<![가-힣])(?:돈|[썼쓴냈])"
)
# The words of a question that do not say what is to be counted.
_ASKING = pattern(
    rf"(?:{_SPENDING.pattern})[가-힣]*|\b(?:many|much|often|totals?|sum|add|amount|number|count"
    r"|times?|distance|altogether|overall|far|since|related|average|daily|weekly|monthly|goal"
    r"|target|tell|please|everything|(?<=i )(?:meeting|hitting|within))\b"
    r"|(?<![가-힣])(?:얼마|몇|총(?![가-힣])|합[계쳐치]"
    r"|모두|전부|[번회](?![가-힣])|번이나|[내제]가|지금까지|목표|알려|동안)[가-힣]*"
    r"|값(?<!밥값)[가-힣]?|\b(?:(?:day|week|month)s?|most|least|highest|lowest|able|per|each"
    r"|(?:meet|met|hit|reach|exceed|stay|under|over)(?:ed)?(?= my| our))\b"
    r"|(?<![가-힣])(?:(?:어느|무슨) \S+|[일주월]별\S*|제일|가장|많이|적게|평균\S*)"
)
_EITHER = pattern(r",|&|\b(?:and|or)\b|(?<=[가-힣])(?:이?랑|하고|[와과]) ")
_VERB = pattern(r"\b(?:i|we)(?:'ve)? (?:have |been )*(\w+)")
_CLAUSE_END = re.compile(r"[,;](?!\d)| and | but |(?<=[가-힣]고) ")
# An amount that is wished, planned, usual, a sum already, or someone else's.
_NOT_A_DEED = pattern(
    r"\b(?:budget|goal|target|limit|(?:aim|plann?|want|hope?)(?:ed|ing)?|going to|will|would|could"
    r"|should|if|not|never|almost|per|each|every"
    r"|usually|total|so far|quoted?|owe|s?he|they)\b|[\x27’](?:t|ll)\b"
    r"|\d\S* an? (?:day|week|month|year)\b|\b(?:said|says|their|his|her) (?:\w+ )?(?:is|was)\b"
    r"|\b(?:my \w+|(?-i:(?!We|Just|Also|Then|Today|Yesterday|\w+ly)[A-Z][a-z]+)) (?:paid|spent"
    r"|bought)\b|예산|목표|예정|계획|매[일주달]|총|합쳐|려고|거야|[안못] "
)
# "I've read 300 pages since May" is a running total, unless it is said of this day.
_RUNNING = pattern(r"^(?!.*\b(?:just|today|tonight|this morning)\b).*\b(?:i|we)(?:'ve| have) \w")
_CORRECTS = pattern(
    r"\b(?:sorry|oops|correction|i meant?|(?:was|were) actually|actually (?:was|cost|it))\b"
    r"|정정|아니라|잘못|아 ?맞다"
)
# A price that cannot be added: "latte, 5.40", "paid 12", "twenty dollars".
_BARE_PRICE = pattern(
    r"\d[.,]\d\d\b(?![.,]\d| ?[ap]m)|\b(?:paid|spent|cost) \d+\b|\d,?000\b"
    r"|\b(?:dollar|buck|euro)s\b"
)
_REFUND = pattern(r"\b(?:refund|reimburs)\w*|\bmoney back\b|환불|환급|돌려받")
_NO_REFUND = pattern(r"\bno refunds?|\b\w*refundable\b|\breimbursable\b|환불 ?(?:불가|안)")
_DISTANCE = pattern(r"\bhow far\b|\bdistance\b|거리")
_EMPTY_VERBS = frozenset(map(stem, ("go", "went", "take", "took", "get", "got")))
_FEW_WORDS = 6
_MOST_EMBEDDED, _SAME_CATEGORY = 200, 0.5


@dataclass(frozen=True)
class Row:
    """A happening, or with `is_quote` a sentence of the message `id`."""

    id: str
    date: date
    text: str
    amount: Decimal | None
    unit: str
    sources: tuple[str, ...]
    thread_id: str | None = None
    category: str | None = None
    is_quote: bool = False
    speaker: str | None = None


@dataclass(frozen=True)
class Tally:
    """What `brain.tally` found. Each list has the oldest first.

    Attributes:
        count: How many happenings match.
        totals: The sum of their amounts, for each unit.
        rows: Those happenings.
        planned: Matching happenings that were only planned. They are not counted.
        quotes: Matching sentences that have no record yet. They are not counted, and have an
            `amount` only where they plainly tell of one that was spent or done.
        others: What did not match but may belong: the period's other amounts in the same units.
        is_whole: False while unread messages may hold more.
    """

    since: date | None
    until: date | None
    count: int
    totals: dict[str, Decimal]
    rows: list[Row]
    planned: list[Row]
    quotes: list[Row]
    others: list[Row]
    is_whole: bool


def totals_of(rows: Sequence[Row]) -> dict[str, Decimal]:
    return amounts.totals_of((row.amount, row.unit) for row in rows if row.amount is not None)


class Tallies:
    """Finds the happenings and unread sentences that a query counts. This is `brain.tally`."""

    def __init__(self, core: Core, happenings: Happenings, profile: Profile) -> None:
        self._core = core
        self._happenings = happenings
        self._profile = profile
        self._examples: dict[str, Vector] = {}

    def __call__(
        self,
        query: str,
        since: str | date | None = None,
        until: str | date | None = None,
        *,
        redact: Callable[[str], str] = str,
    ) -> Tally:
        """Days that `query` names are the period, unless one is given."""
        check_query(query)
        query, first, last = self._period(query, since, until)

        def is_inside(day: date) -> bool:
            return (first or day) <= day <= (last or day)

        day_of, records = self._core.clock.day_of, self._happenings.all()
        recorded = [_row(record, day_of(record.at)) for record in records]
        plans = {record.id for record in records if record.value.planned}
        # A sentence tells of its own day or an earlier one.
        start = self._core.clock.start_of(first) if first else None
        unread = self._profile.remarks(start)
        known = {(r.thread_id, key, r.amount) for r in recorded for key in r.sources}
        known |= {(None, str(r.date), r.amount) for r in recorded if r.amount and not r.sources}
        cited = {(thread, key) for thread, key, _ in known}
        quoted = [
            # What was told in the period about another day is shown, and not added.
            row if is_inside(row.date) else replace(row, amount=None)
            for remark in unread
            for row in _quotes(remark._replace(text=redact(remark.text)), day_of(remark.at))
            if (is_inside(row.date) or (row.unit and is_inside(day_of(remark.at))))
            and known.isdisjoint(
                [(row.thread_id, row.id, row.amount), (None, str(row.date), row.amount)]
            )
            and (row.unit or (row.thread_id, row.id) not in cited)
        ]
        pool = [*(row for row in recorded if is_inside(row.date)), *_corrected(quoted)]
        pool.sort(key=lambda row: row.date)
        found, others = self._matching(query, pool)
        rows = [row for row in found if not row.is_quote and row.id not in plans]
        return Tally(
            first,
            last,
            len(rows),
            totals_of(rows),
            rows,
            planned=[row for row in found if not row.is_quote and row.id in plans],
            quotes=[row for row in found if row.is_quote],
            others=[row for row in others if row.id not in plans],
            is_whole=not self._profile.has_unread(start),
        )

    def _period(
        self, query: str, since: str | date | None, until: str | date | None
    ) -> tuple[str, date | None, date | None]:
        """The query without its dates, and the first and last day."""
        clock = self._core.clock
        first, last = (clock.day_of(at) if at else None for at in parse_range(since, until, clock))
        named = find_dates(query, clock.today(), prefer="past")
        if named and not (first or last):
            first, last = min(day.first for day in named), max(day.last for day in named)
            if len(named) == 1 and re.search(r"(?i)\bsince\b|부터|이후", query):
                last = None
            elif re.search(r"(?i)\bbefore $", query[: named[0].start]):
                first, last = None, named[0].first - timedelta(days=1)
        return without_dates(query, named), first, last

    def _matching(self, query: str, pool: list[Row]) -> tuple[list[Row], list[Row]]:
        """The rows that `query` asks for, and those that come near."""
        subjects = [words for part in _EITHER.split(query) if (words := _subject(part))]
        said = {word for words in subjects for word in words}
        stems = set(map(stem, said))
        units = {u for r in pool if (u := r.unit) and stem(u) in stems}
        units |= set(filter(None, map(amounts.known_unit, said)))
        units |= {"km", "miles"} if _DISTANCE.search(query) else set()
        is_a_cost = _SPENDING.search(query) or re.search(r"얼마(?!나)|[식통료]비", query)
        of_money = bool(is_a_cost) and not units and "time" not in keys_of(query)
        named = set(filter(None, map(category_named, said)))
        asks_for_refunds = bool(_REFUND.search(query)) and not is_a_cost
        wants_income = "income" in named or asks_for_refunds
        if wants_income:
            # Money that came back is negative only beside what was spent.
            pool = [
                replace(r, amount=abs(r.amount)) if r.amount and is_refund(r) else r for r in pool
            ]
            pool = list(filter(is_refund, pool)) if asks_for_refunds else pool
        if units:
            pool = [row for row in pool if row.unit in units]
        elif of_money and not wants_income:
            pool = [row for row in pool if _may_be_spent(row)]
        classes = self._categories(pool) if named else {}

        def holds(row: Row, word: str) -> bool:
            if category := category_named(word):
                # A pizza that was sold is not food that was bought.
                is_income = "income" in classes[row] and not is_refund(row)
                return category in classes[row] and (category == "income" or not is_income)
            text = f"{row.text} {row.category or ''}"
            return stem(word) in keys_of(text) if word.isascii() else word in fold(text)

        # "How many coffees did I drink?" is about coffees, and "how many km did I run?" about runs.
        verbs = set(_VERB.findall(fold(query)))
        wanted = []
        for words in subjects:
            words = [
                w for w in words if not amounts.known_unit(w) and stem(w) not in map(stem, units)
            ]
            nouns = [word for word in words if word not in verbs]
            is_enough = nouns or not all(map(amounts.is_measure, units))
            wanted.append(nouns if is_enough else words)

        def share(row: Row) -> float:
            held = (sum(holds(row, w) for w in words) / len(words) for words in wanted if words)
            return max(held, default=float(bool(row.amount or not row.is_quote)))

        shares = {row: share(row) for row in pool}
        if not wants_income:
            # Only its sign says that a refund is to be taken off. Without one it is just listed.
            shares |= {r: min(shares[r], 0.5) for r in pool if is_refund(r) and not _is_signed(r)}
        found = [row for row in pool if shares[row] == 1]
        alike = units | {row.unit for row in found if row.amount is not None}
        near = (
            row
            for row in pool
            if 0.5 <= shares[row] < 1
            or (shares[row] < 1 and row.amount is not None and (of_money or row.unit in alike))
        )
        return found, list(near)

    def _categories(self, rows: Sequence[Row]) -> dict[Row, frozenset[str]]:
        """By the category that the memory model wrote, else by words, else by meaning."""
        found = {r: categories_in(r.category or "") for r in rows}
        found |= {r: categories_in(_NO_REFUND.sub("", r.text)) for r in rows if not r.category}
        unknown = [r for r in rows if r.amount is not None and not (found[r] or r.category)]
        if not (unknown := unknown[-_MOST_EMBEDDED:]):
            return found
        embed, index = self._core.search.embed, self._core.search.index.vectors
        if not self._examples:
            vectors = zip(EXAMPLES, embed(list(EXAMPLES)), strict=True)
            self._examples = {word: vector for word, vector in vectors if vector is not None}
        if not (self._examples and index):
            return found
        words, matrix = list(self._examples), np.stack(list(self._examples.values()))
        floor = index.embedder.unrelated_cosine
        texts = [" ".join(word.surface for word in content_words(row.text)) for row in unknown]
        for row, vector in zip(unknown, embed(texts), strict=True):
            if vector is not None and (cosines := matrix @ vector).max() >= (
                floor + _SAME_CATEGORY * (1 - floor)
            ):
                found[row] = frozenset([EXAMPLES[words[int(cosines.argmax())]]])
        return found


def _subject(text: str) -> list[str]:
    """The words of a query that say what is counted."""
    found = []
    for word in re.findall(r"[가-힣]+|[^\W\d_]+", fold(_ASKING.sub(" ", text))):
        if category_named(word) or amounts.known_unit(word):
            found.append(word)
        elif "가" <= word[0] <= "힣":
            base, _, kind = split_word(word)
            found += [base] * (
                kind != "verb" and not is_deed(word) and word not in "나내저제좀다데거것"
            )
        elif word not in STOP_WORDS and len(word) > 1 and stem(word) not in _EMPTY_VERBS:
            found.append(word)
    return found


def _corrected(quotes: Sequence[Row]) -> list[Row]:
    """After "sorry, the sushi was $48", the earlier price of the sushi is not added."""
    rows = list(quotes)
    for place, row in enumerate(rows):
        if row.amount is None or not _CORRECTS.search(row.text):
            continue
        keys = subject_keys(_CORRECTS.sub("", row.text))
        for at in reversed(range(place)):
            old = rows[at]
            if (row.date - old.date).days > 1:
                break
            is_meant = keys & subject_keys(old.text) or (
                not keys and old.thread_id == row.thread_id
            )
            if old.amount is not None and old.unit == row.unit and is_meant:
                rows[at], rows[place] = replace(old, amount=None), replace(row, date=old.date)
                break
    return rows


def _may_be_spent(row: Row) -> bool:
    is_bare = not row.unit and (_BARE_PRICE.search(row.text) if row.is_quote else row.amount)
    is_income = "income" in categories_in(row.category or _NO_REFUND.sub("", row.text))
    return bool(amounts.is_money(row.unit) or is_bare) and (is_refund(row) or not is_income)


def is_refund(row: Row) -> bool:
    is_named = _REFUND.search(_NO_REFUND.sub("", f"{row.text} {row.category or ''}"))
    return bool(is_named and amounts.is_money(row.unit))


def _is_signed(row: Row) -> bool:
    return row.amount is not None and row.amount < 0


def _row(record: Record[Happening], told_on: date) -> Row:
    value = record.value
    amount = None if value.amount is None else amounts.exact(value.amount)
    unit = amounts.unit_of(value.unit or "")
    # In "만원" the unit holds a part of the number.
    if amount is not None and unit.startswith(("천", "만", "억")):
        for one in amounts.amounts_in(f"1{unit}")[:1]:
            amount, unit = amounts.exact(float(amount * one.value)), one.unit
    return Row(
        record.id,
        value.date or told_on,
        value.text,
        amount,
        unit,
        record.sources,
        record.thread_id,
        value.category,
    )


def _quotes(remark: Remark, said_on: date) -> Iterator[Row]:
    """A row for each amount in a sentence, or one for a sentence that has none."""
    text, found = remark.text, amounts.amounts_in(remark.text)
    past = [d.first for d in days_in(text, said_on) if d.first == d.last <= said_on]
    day = past[0] if len(set(past)) == 1 else said_on
    row = Row(remark.message_id, day, text, None, "", (remark.message_id,), remark.thread_id)
    row = replace(row, is_quote=True, speaker=remark.speaker)
    # "2 coffees for $7" is one purchase.
    found = [a for a in found if amounts.is_money(a.unit)] or found
    if not found:
        yield row
        return
    between = (list(_CLAUSE_END.finditer(text, a.end, b.start)) for a, b in pairwise(found))
    cuts = [ends[-1] if ends else None for ends in between]
    if not all(cuts):
        yield replace(row, unit=found[0].unit)
        return
    edges = [0, *(place for cut in cuts if cut for place in cut.span()), len(text)]
    for amount, start, end in zip(found, edges[::2], edges[1::2], strict=True):
        closing = _CLAUSE_END.search(text, amount.end)
        opening = max((m.end() for m in _CLAUSE_END.finditer(text, 0, found[0].start)), default=0)
        told = text[opening : closing.start() if closing else None]
        is_plain = is_deed(text[: opening + len(told)]) or len(text.split()) <= _FEW_WORDS * len(
            found
        )
        is_ahead = any(d.first > said_on for d in days_in(told, said_on))
        # In English, what comes well after an amount is about something else.
        after = "".join(re.findall(r" ?\S+", told[amount.end - opening :])[:3])
        near = told[: amount.end - opening] + after if language_of(told) == "en" else told
        is_left_out = is_ahead or _NOT_A_DEED.search(near) or _RUNNING.search(text)
        value = amount.value if is_plain and not is_left_out else None
        part = "…" * bool(start) + text[start:end].strip() + "…" * (end < len(text))
        yield replace(row, text=part, amount=value, unit=amount.unit)
