"""Long records, such as architecture decisions, which are too wordy to compare clause by clause."""

from brain_graph.claims.claim import LONG_WORDS, Claim


def is_long(claim: Claim) -> bool:
    return claim.word_count >= LONG_WORDS


def discards_subject(old: Claim, new: Claim) -> bool:
    """Whether the newer record removes or replaces, by name, what the older one adopts."""
    titled = {t.key for t in old.title_terms if t.slot in ("means", "pick") or t.is_name}
    adopted = titled - {term.key for term in new.upheld if term.slot in ("means", "pick")}
    if any(clause.stance != "affirmed" or clause.replaced for clause in old.heading):
        return False
    for clause in (*new.heading, *(new.clauses if is_long(new) else ())):
        gone = clause.replaced or (clause.terms if clause.stance == "stopped" else [])
        first = [term for term in gone if term.phrase == gone[0].phrase]
        if 0 < len(gone) <= 3 and first[0].key in adopted and first[0].is_name:
            return True
        if is_long(new) and len(old.title_keys) > 1 and old.title_keys <= {t.key for t in gone}:
            return True
    return False


def revisits(old: Claim, new: Claim) -> bool:
    """Whether a long record settles again the question that an older one settled."""
    shared = old.title_keys & new.title_keys
    if not shared or old.keys <= new.keys or not (is_long(old) or is_long(new)):
        return False
    if any("again" in clause.cues for clause in new.heading):
        return 2 * len(shared) >= len(new.title_keys) - 2
    if old.title_keys == new.title_keys:
        return len(shared) > 1 or (is_long(old) and is_long(new))
    if _chooses_otherwise(old, new):
        return True
    # A title that only adds words to the older one's is about a part of its subject.
    is_narrower = old.title_keys < new.title_keys
    cover_each_other = old.title_keys <= new.keys and new.title_keys <= old.keys
    is_telling = len(shared) > 1 or (is_long(old) and is_long(new) and len(new.title_keys) > 1)
    return is_telling and cover_each_other and not is_narrower


def _chooses_otherwise(old: Claim, new: Claim) -> bool:
    """As with the titles "Use X to fetch prices" and "Use Y to fetch prices"."""
    choices = [_choice(old) - new.title_keys, _choice(new) - old.title_keys]
    purposes = [claim.title_keys - keys for claim, keys in zip((old, new), choices, strict=True)]
    kept = {term.key for term in new.upheld if term.slot in ("means", "pick") and term.is_head}
    is_dropped = bool(choices[0] - kept)
    is_one_purpose = 2 * len(purposes[0] & purposes[1]) >= max(1, len(purposes[0] | purposes[1]))
    return is_dropped and bool(_choice(new)) and is_one_purpose


def _choice(claim: Claim) -> set[str]:
    """Of "Use Postgres full text search", the name; with no name, all that is used."""
    used = [t for t in claim.title_terms if t.slot in ("means", "pick") and not t.marker]
    return {term.key for term in [t for t in used if t.is_name] or used}
