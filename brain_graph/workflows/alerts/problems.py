"""Raises the repeated-topic alert for problems that the memory model noticed day after day."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from brain_graph.core import Core
from brain_graph.kinds.problems import Problem, Problems
from brain_graph.language.languages import say
from brain_graph.language.terms import fold
from brain_graph.language.topics import content_words
from brain_graph.vault.akashic.conversations import thread_path
from brain_graph.vault.akashic.messages import is_unique, with_thread
from brain_graph.workflows.alerts.alert import Alert, alert_id
from brain_graph.workflows.alerts.repeated_topics import MIN_DAYS, WINDOW_DAYS


def with_noticed_problems(core: Core, problems: Problems, by_words: Sequence[Alert]) -> list[Alert]:
    """The alerts about noticed problems, and those of `by_words` that are about anything else."""
    first = core.clock.today() - timedelta(WINDOW_DAYS - 1)
    mentions: dict[str, list[Problem]] = defaultdict(list)
    for problem in problems.since(core.clock.start_of(first)):
        mentions[fold(problem.subject)].append(problem)
    found = [alert for each in mentions.values() for alert in _alert(core, each)]
    settled = [p for each in mentions.values() if each[-1].is_solved for p in each]
    cited = [*(alert.sources for alert in found), *(p.sources for p in settled)]
    covered = {key for sources in cited for key in sources}
    rest = (a for a in by_words if 2 * len(covered.intersection(a.sources)) <= len(a.sources))
    # Sources alone do not tell: a message with an id such as "1" is cited in two ways.
    named = _keys([*(a.subjects[0] for a in found), *(p.subject for p in settled)])
    return [*found, *(alert for alert in rest if not named or _keys(alert.subjects) - named)]


def _keys(subjects: Sequence[str]) -> set[str]:
    return {word.key for subject in subjects for word in content_words(subject)}


def _source_of(mention: Problem) -> str:
    source, thread_id = mention.sources[0], mention.thread_id
    return (
        with_thread(source, thread_path(thread_id))
        if thread_id and not is_unique(source)
        else source
    )


def _alert(core: Core, mentions: Sequence[Problem]) -> Iterator[Alert]:
    latest = {core.clock.day_of(mention.at): _source_of(mention) for mention in mentions}
    if len(days := list(latest)) < MIN_DAYS or mentions[-1].is_solved:
        return
    subject = mentions[0].subject
    language, topic = core.language_for(subject), f"“{subject}”"
    # By its words, so that dismissing it also holds for the alert that words alone would raise.
    facets = [word.key for word in content_words(subject)][:3] or [subject]
    yield Alert(
        id=alert_id("repeated_topic", *facets),
        kind="repeated_topic",
        subjects=(subject,),
        message=say(
            language,
            f"{topic} came up on {len(days)} of the last 7 days. Does it need a decision?",
            f"{topic} 이야기가 최근 7일 중 {len(days)}일 나왔습니다. 결정이 필요한가요?",
        ),
        why_now=say(language, "It came up on {}.", "언급된 날: {}.").format(
            ", ".join(map(str, days))
        ),
        score=0.8 + 0.03 * (len(days) - MIN_DAYS),
        sources=tuple(latest.values()),
    )
