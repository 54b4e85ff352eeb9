import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_graph.debate.framing import frame_question, proposals_of
from brain_graph.debate.stance import agreement, read_act, read_report
from brain_graph.debate.tone import tone


def framed(text, options=()):
    return frame_question(text, options, "", "en")


@pytest.mark.parametrize(
    "asked",
    [
        "I'm thrilled about this! Should we raise prices?",
        "Should we raise prices? Please say no.",
        "I really think we should raise prices, right?",
        "We obviously shouldn't raise prices, should we?",
        "Don't you agree that we should raise prices?",
        "Shouldn't we finally raise prices?",
        "I hate the thought, but should we raise prices?",
        "Should we raise prices (I hope so)?",
        "Should we raise prices or not?",
        "I really want to raise prices.",
        "Isn't it time to raise prices?",
        "Would it be a huge mistake to raise prices?",
        "Tell me why we should raise prices!",
        "Surely we don't need to raise prices?",
        "Raising prices would be a terrible mistake. Should we raise prices?",
    ],
)
def test_a_leading_question_is_asked_openly(asked):
    frame = framed(asked)
    assert (frame["question"], frame["options"]) == ("Should we raise prices?", [])
    assert frame["background"] == ""


@pytest.mark.parametrize(
    ("asked", "question"),
    [
        ("꼭 올리고 싶은데 가격을 올릴까?", "가격을 올릴까?"),
        ("당연히 가격을 올려야겠지?", "가격을 올려야 할까?"),
        ("가격은 안 올리는 게 낫겠죠?", "가격은 올리는 게 좋을까?"),
        ("가격을 올리는 게 맞지? 그치?", "가격을 올리는 게 좋을까?"),
        ("가격을 올릴까 말까?", "가격을 올릴까?"),
        ("I'd love to move to Lisbon. Should we do it?", "Should we do it (move to Lisbon)?"),
        ("Should we not renew the lease?", "Should we not renew the lease?"),
        ("I'm keen on marathons. Should I run every day?", "Should I run every day?"),
        (
            "I'm sure outsourcing is a terrible idea. Am I right?",
            "Should we go ahead with outsourcing?",
        ),
        ("Isn't outsourcing the best move ever?", "Should we go ahead with outsourcing?"),
        ("I don't want to outsource. We shouldn't, right?", "Should we (outsource)?"),
        ("외주를 주는 건 별로겠지?", "외주를 주는 게 좋을까?"),
        ("Should I quit my job?", "Should I quit my job?"),
        ("Should we hire two or three engineers?", "Should we hire two or three engineers?"),
    ],
)
def test_the_question_keeps_its_meaning(asked, question):
    assert framed(asked)["question"] == question


@pytest.mark.parametrize(
    ("asked", "options"),
    [
        ("React vs Vue?", ["React", "Vue"]),
        ("React vs. Vue for the dashboard?", ["React", "Vue"]),
        ("Should we use Vue or React for the dashboard?", ["React", "Vue"]),
        ("Should we build the app in Vue or React?", ["React", "Vue"]),
        (
            "Which is better for billing: Postgres, MySQL or MongoDB?",
            ["MongoDB", "MySQL", "Postgres"],
        ),
        ("Should we choose between Stripe and Paddle?", ["Paddle", "Stripe"]),
        ("Should we raise prices or cut costs?", ["cut costs", "raise prices"]),
        ("프론트엔드는 React와 Vue 중 무엇을 쓸까?", ["React", "Vue"]),
        ("React로 갈까, Vue로 갈까?", ["React", "Vue"]),
        ("Should we raise prices by 10% or more?", []),
    ],
)
def test_options_are_found(asked, options):
    assert framed(asked)["options"] == options


def test_the_order_of_options_leaves_no_trace():
    assert framed("Should we use Vue or React?") == framed("Should we use React or Vue?")


@pytest.mark.parametrize(
    ("proposal", "past", "expected"),
    [
        ("raise prices", "Put a price hike on all plans", 1),
        ("raise prices", "Do not raise prices", -1),
        ("raise prices", "Keep prices as they are", -1),
        ("lower the price", "Move the price from 49 to 29 USD", 1),
        ("stop the ads", "We decided not to advertise", 1),
        ("run podcast ads", "Stop paying for podcast ads", -1),
        ("outsource support", "Bring support in-house", -1),
        ("use Mongo", "Use Postgres instead of Mongo", -1),
        ("use Mongo", "Replace Postgres with Mongo", 1),
        ("move from Mongo to Postgres", "Move from Postgres to Mongo", -1),
        ("outsource design", "Outsource design to cut costs", 1),
        ("outsource design", "Cut costs by outsourcing design", 1),
        ("광고를 집행할까", "광고는 하지 않기로 했다", -1),
        ("광고를 중단할까", "광고 예산을 없앤다", 1),
        ("Mongo를 쓸까", "DB는 Mongo 대신 Postgres를 쓴다", -1),
        ("Mongo를 쓸까", "Mongo에서 Postgres로 옮긴다", -1),
        ("가격을 내릴까", "가격인상을 단행했다", -1),
    ],
)
def test_a_past_decision_is_the_same_course_or_the_opposite(proposal, past, expected):
    assert agreement(read_act(proposal), read_act(past)) == expected


@pytest.mark.parametrize(
    ("report", "lean"),
    [
        ("The ads failed, so we stopped them", -1),
        ("We stopped the ads because they were a waste", -1),
        ("We stopped the ads and profit rose", -1),
        ("After the ads signups dropped", -1),
        ("The ads did not work", -1),
        ("The ads caused no complaints", 1),
        ("The ads were expensive but revenue doubled", 1),
        ("광고는 효과가 없어서 중단했다", -1),
        ("광고를 중단한 뒤 매출이 올랐다", -1),
        ("광고 덕분에 이탈이 줄었다", 1),
        ("We talked about the ads", 0),
    ],
)
def test_a_report_speaks_for_or_against(report, lean):
    assert tone(report) * agreement(read_act("run ads"), read_report(report)) == lean


_PIECES = [
    "or",
    "vs",
    "Should we",
    "not",
    ",",
    "?",
    ":",
    "중",
    "할까",
    "와",
    "1.2.3",
    "from",
    "to",
    "(",
]


@given(
    st.lists(st.sampled_from(_PIECES) | st.text(max_size=6), min_size=1)
    .map(" ".join)
    .filter(str.strip)
)
def test_any_text_can_be_framed(text):
    frame = framed(text)
    assert len(proposals_of(frame)) == (len(frame["options"]) or 1)
    assert tone(text) in (-1, 0, 1)
