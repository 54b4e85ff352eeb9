"""Questions whose answer is one wikilink away, in a generated vault of fictional projects."""

import random
from collections.abc import Iterator
from statistics import mean

from brain_graph import Brain
from evals.retrieval.stage import stage

_PROJECTS = (
    "Atlas Beacon Cedar Delta Ember Fjord Granite Harbor Indigo Juniper Kestrel Lantern Meadow "
    "Nimbus Orchard Pebble Quartz Raven Summit Tundra "
    "가람 나래 다솜 라온 마루 바다 새벽 아람 여울 한울"
)
_FIRST_NAMES = "Ana Ben Cleo Dev Elif Finn Gus Hana Ivo Jo"
_LAST_NAMES = "Okafor Lindqvist"
_KOREAN_NAMES = "김민수 이서연 박지영 최현우 정한솔 강도윤 조은채 윤태오 장미래 임가온"
_PAGES = (
    ('---\nlead: "[[{person}]]"\n---\nThe budget is {number}k.', "Phone: 555-01{number}"),
    ("Led by [[People/{person}|our lead]]. The budget is {number}k.", "Phone: 555-01{number}"),
)
_KOREAN_PAGES = ("담당자는 [[{person}]]. 예산은 {number}00만 원이다.", "전화번호: 555-01{number}")
_QUESTIONS = ("What is the phone number of the {} lead?", "What is the budget of {}?")
_KOREAN_QUESTIONS = ("{} 담당자 전화번호가 뭐지?", "{} 예산이 얼마지?")


def scores(embeddings: str) -> Iterator[tuple[str, float]]:
    people = [f"{first} {last}" for first in _FIRST_NAMES.split() for last in _LAST_NAMES.split()]
    random.Random(1).shuffle(people)
    pairs = list(zip(_PROJECTS.split(), people + _KOREAN_NAMES.split(), strict=True))
    with stage(embeddings=embeddings) as staged:
        (staged.vault / "People").mkdir()
        for number, (project, person) in enumerate(pairs, start=10):
            pages = _PAGES[number % 2] if project.isascii() else _KOREAN_PAGES
            for path, page in zip((project, f"People/{person}"), pages, strict=True):
                text = page.format(person=person, number=number)
                (staged.vault / f"{path}.md").write_text(text, encoding="utf-8")
        yield (
            "A note that the best match links to is in the top 3",
            mean(f"People/{who}.md" in _asked(staged.brain, what, 0)[:3] for what, who in pairs),
        )
        yield (
            "A note that answers by itself stays first",
            mean(_asked(staged.brain, what, 1)[0] == f"{what}.md" for what, _ in pairs),
        )


def _asked(brain: Brain, project: str, question: int) -> list[str]:
    wording = (_QUESTIONS if project.isascii() else _KOREAN_QUESTIONS)[question]
    return [hit.path for hit in brain.search(wording.format(project))]
