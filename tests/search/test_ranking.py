import pytest

from brain_graph.errors import SettingsError
from tests.support.harness import call, write_note
from tests.support.searching import finds_by_meaning, ids, paths, say, write_notes


def dated(day, text, tags=""):
    return f"---\ndate: {day}\ntags: [{tags}]\n---\n# Note\n{text}"


@pytest.mark.parametrize("fusion", ["score", "rrf"])
def test_both_fusions_use_words_and_meaning(open_brain, vault, fusion):
    write_notes(vault)
    write_notes(vault, {"a.md": "DEC-0042 is done", "b.md": "DEC-0043 is done"})
    brain = open_brain(embeddings="local", search={"fusion": fusion})
    assert finds_by_meaning(brain)
    assert [paths(brain, query)[0] for query in ("DEC-0042", "DEC-0043")] == ["a.md", "b.md"]


def test_rrf_k_sets_how_much_a_rank_matters(open_brain, vault):
    write_notes(vault, {"a.md": "kiwi mango", "b.md": "kiwi"})
    for k in (1, 60):
        first, second = open_brain(search={"fusion": "rrf", "rrf_k": k}).search("kiwi mango")
        assert second.score / first.score == pytest.approx((k + 1) / (k + 2), abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ({}, 0.925),
        ({"decay_weight": 0}, 1),
        ({"decay_weight": 1}, 0.25),
        ({"decay_weight": 1, "decay_half_life_days": 60}, 0.5),
    ],
)
def test_age_takes_a_bounded_share(open_brain, clock, settings, left):
    brain = open_brain(search=settings)
    say(brain, "The door code is 4471", thread="old")
    clock.advance(days=60)
    say(brain, "The door code is 9023", thread="new")
    new, old = brain.search("door code")
    assert (new.id, old.id) == ("new0", "old0")
    assert old.score / new.score == pytest.approx(left, abs=1e-4)


def test_a_correction_an_hour_later_comes_first(brain, clock):
    say(brain, "The door code is 4471")
    clock.advance(hours=1)
    say(brain, "The door code is 4471", "The door code is 9023")
    assert ids(brain, "door code") == ["t1", "t0"]


def test_an_old_exact_answer_beats_a_fresh_vague_one(any_brain):
    say(any_brain, "The wifi password is heron-42.", thread="old", at="2024-01-01")
    say(any_brain, "The wifi has been slow all morning.", thread="new")
    assert ids(any_brain, "What is the wifi password?") == ["old0", "new0"]


def test_evergreen_notes_do_not_decay(open_brain, vault):
    for name, tags in {"a": "Evergreen", "b": "core/values", "c": "kept"}.items():
        write_note(vault, f"{name}.md", dated("2020-01-01", "Write things down", tags))

    def fresh(**settings):
        hits = open_brain(search={"decay_weight": 1, **settings}).search("write things down")
        return {hit.path for hit in hits if hit.score > 0.1}

    assert fresh() == {"a.md", "b.md"}
    assert fresh(evergreen_tags=["#kept"]) == {"c.md"}


@pytest.mark.parametrize("embeddings", ["local", None])
def test_copies_make_room_for_something_else(open_brain, vault, embeddings):
    write_notes(vault, {f"copy{n}.md": "The launch needs a press kit" for n in range(5)})
    write_note(vault, "other.md", "Legal must sign off before the launch, and they are slow")
    assert "other.md" not in paths(
        open_brain(embeddings=embeddings, search={"mmr_lambda": 1}), "launch", limit=3
    )
    hits = open_brain(embeddings=embeddings).search("launch", limit=3)
    assert hits[1].path == "other.md"
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_summaries_do_not_crowd_out_their_source(open_brain, vault, clock):
    brain = open_brain(embeddings="local", consolidation={"automatic": False})
    decision = brain.write("decision", "Pricing is $29 a seat")
    write_notes(vault, {"rival.md": "A rival's pricing starts at $15"})
    clock.advance(days=40)
    call(brain, "brain_consolidate", scope="full")
    hits = brain.search("What did we decide about pricing?")
    assert sum(hit.kind == "summary" for hit in hits) >= 3
    assert hits[0].id == decision
    assert "rival.md" in [hit.path for hit in hits[:3]]


def log_launch_dates(brain):
    def log(text, **more):
        arguments = {"title": text, "decision": text, "reasoning": "Time", **more}
        return call(brain, "brain_log_decision", **arguments)["decision_id"]

    may = log("Launch on 1 May")
    return may, log("Moved to 1 June", supersedes=may)


def test_a_superseded_decision_is_marked_and_follows_its_successor(any_brain):
    may, june = log_launch_dates(any_brain)
    hits = any_brain.search("When is the launch?")
    assert [(hit.id, hit.superseded_by) for hit in hits[:2]] == [(june, None), (may, june)]


def test_the_answer_to_a_matching_question_is_found(brain):
    say(
        brain, "Ana> Nice day.", "Ben> Which instrument do you play?", "Ana> The cello.", "Ben> Oh."
    )
    assert set(ids(brain, "instrument")) == {"t1", "t2"}


def test_words_in_neighbouring_turns_count(brain):
    say(brain, "We flew to Lisbon.", "The hotel was noisy.", thread="a")
    say(brain, "We flew to Oslo.", "The hotel was quiet.", thread="b")
    found = ids(brain, "Lisbon hotel")
    assert found.index("a1") < found.index("b1")


@pytest.mark.parametrize("mark", ["> ", ": "], ids=["name", "prefix"])
@pytest.mark.parametrize(
    ("speaker", "other", "query"),
    [("Ana Lopez", "Ben", "Does Ana like tennis?"), ("김민수", "이지영", "민수가 tennis 좋아해?")],
)
def test_a_named_speaker_comes_before_a_mention(brain, mark, speaker, other, query):
    say(brain, f"{speaker}{mark}I like tennis.", thread="own")
    say(brain, f"{other}{mark}I like tennis, {speaker}.", thread="other")
    own, mention = brain.search(query)
    assert own.id == "own0"
    assert own.score > 1.2 * mention.score


def test_aliases_of_people_and_notes_are_followed(brain, vault):
    call(brain, "brain_update_person", name="김민수", aliases=["Minsu Kim"])
    write_note(vault, "Kubernetes.md", "---\naliases: [k8s]\n---\n")
    say(brain, "김민수가 견적서를 보낸다", thread="a")
    say(brain, "김민서가 견적서를 보낸다", thread="b")
    say(brain, "We upgraded Kubernetes", thread="c")
    assert {"a0", "b0"} & set(ids(brain, "What is Minsu Kim sending?")) == {"a0"}
    assert "c0" in ids(brain, "k8s")


@pytest.mark.parametrize("query", ["the run on 10 January", "1월 10일 run"])
def test_a_date_in_the_query_counts(brain, query):
    for day in ("2025-12-01", "2026-01-10", "2026-02-20"):
        say(brain, "I went for a run", thread=day, at=day)
    assert ids(brain, query)[0] == "2026-01-100"


@pytest.mark.parametrize("text", ["The dentist is in two weeks", "2주 후에 치과에 간다"])
def test_a_relative_date_is_read_against_its_own_day(brain, text):
    say(brain, text, thread="a", at="2026-01-01")
    say(brain, text, thread="b", at="2026-02-01")
    assert ids(brain, "What is on 15 January 2026?") == ["a0"]


def test_a_title_counts_for_more_than_a_mention(any_brain, vault):
    write_note(vault, "Kyoto.md", "Old capital with many temples and gardens.")
    write_note(vault, "Trip.md", "Fly to Tokyo, then Kyoto.")
    assert paths(any_brain, "Kyoto") == ["Kyoto.md", "Trip.md"]


def test_a_reranker_orders_more_hits_than_are_asked_for(open_brain, vault):
    write_notes(vault, {f"{n}.md": "kiwi " + "and more fruit " * n for n in range(1, 6)})
    assert paths(open_brain(), "kiwi", limit=2) != ["5.md", "4.md"]
    longest_first = open_brain(reranker=lambda query, texts: map(len, texts))
    assert paths(longest_first, "kiwi", limit=2) == ["5.md", "4.md"]


def test_a_reranker_cannot_put_a_superseded_decision_first(open_brain):
    brain = open_brain(reranker=lambda query, texts: ["May" in text for text in texts])
    may, june = log_launch_dates(brain)
    assert ids(brain, "launch")[:2] == [june, may]


@pytest.mark.parametrize("reranker", [lambda query, texts: 1 / 0, lambda query, texts: []])
def test_a_failing_reranker_is_reported_once(open_brain, vault, caplog, reranker):
    write_notes(vault)
    brain = open_brain(reranker=reranker)
    assert paths(brain, "puppy") + paths(brain, "sedan") == ["pet.md", "car.md"]
    assert caplog.text.count("The reranker failed") == 1


def test_a_reranker_must_be_a_function(open_brain):
    with pytest.raises(SettingsError, match="reranker"):
        open_brain(reranker="cross-encoder")


def test_a_year_that_a_text_spells_out_counts_as_much_as_a_day_in_it(brain):
    say(brain, "1999년에 극단을 창립했다", thread="a")
    say(brain, "1999년 3월 5일에 극단을 떠났다", thread="b")
    assert ids(brain, "1999년에 창립한 극단은?") == ["a0", "b0"]


def test_a_day_alone_matches_only_when_nothing_else_is_asked(brain):
    say(brain, "We repainted the hall", at="2026-03-01")
    assert ids(brain, "What happened yesterday?") == ["t0"]
    assert ids(brain, "yesterday's invoice") == []


def test_one_note_does_not_fill_the_hits(brain, vault):
    parts = ("Book the hall", "Print the flyers", "Call the press", "Order the food")
    write_note(vault, "a.md", "".join(f"# Step\n{part} for the launch\n" for part in parts))
    write_note(vault, "b.md", "Legal must sign off before the launch, and they are often slow")
    assert paths(brain, "launch", limit=2) == ["a.md", "b.md"]
