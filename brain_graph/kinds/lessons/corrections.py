"""The fallback's test of whether a message corrects how a job was done."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from brain_graph.kinds.facts.fallback.voice import own_words
from brain_graph.kinds.facts.quotes import users_own
from brain_graph.language.headers import without_headers
from brain_graph.language.patterns import pattern
from brain_graph.language.sentences import estimate_tokens, one_line, sentences
from brain_graph.language.small_talk import is_small_talk
from brain_graph.language.topics import keys_of, says_something, subject_keys
from brain_graph.settings import Settings
from brain_graph.vault.akashic.messages import Message

_MOST_TOKENS, _OPENING_CHARS = 90, 120
SITTING, _SITTING_MESSAGES = timedelta(hours=12), 40
_NAMED = pattern(r"`[^`\n]{1,60}`|[\"“][^\"”\n]{1,25}[\"”]|\S*[_=(<|]\S*|\S*\d:")
_RULE = pattern(
    r"^\W*(?:(?:no|please|pls|and|also|we)\W+)*(?:(?:don't|do not|never|always|stop \w+ing)\b"
    r"(?! (?:worry|mind|forget|know|think|care|remember|have|feel|been|had|let me))"
    r"|use\b.*\b(?:not|never|instead of|rather than)\b)"
    r"|\b(?:from now on|going forward)\b|(?:^|, )(?:next time|in (?:the )?future)\b(?!,? i\b)"
    r"|(?<!잊)(?<!걱정하)지 ?(?:마|마세요|말아\S*)\W*$|다음부터|앞으로는"
)
_OBJECTS = pattern(
    r"\b(?:no|not|never|nobody|nothing|(?:do|does|did|is|are|ca|wo)n't|should|must|ha(?:s|ve) to"
    r"|always|only|instead|rather|too \w+|wrong|we use)\b"
    r"|말고|대신|아니|[아어여해와써]야|너무|잖아|안 ?[돼됩되]|[으하]면 |없|무조건|항상"
)
# The speaker tells of themselves, asks for more, or is content.
_GOES_ON = pattern(
    r"^\W*(?:i(?:'m| am| was|'ll| will| think| no longer| don't (?:know|have|remember))|my|now|next"
    r"|then|also|yes|yeah|sure|ok(?:ay)?|thanks?|thank you|great|perfect|nice|good"
    r"|no,? (?:thanks?|problem|worries|that's (?:all|it|fine)))\b"
    r"|^\W*(?:고마|감사|좋아|좋네|이제|그리고|네\b|응\b)"
)
# The assistant says that it did a job. The Korean is a past tense.
_REPORTS = pattern(
    r"^\W*(?:(?:ok|sure)\W+)?(?:i(?:'ve| have)? )?(?:\w{2,}[a-df-z]ed|wrote|made|ran|sent|built|put"
    r"|set|found|cut|(?:re)?(?:done|written|drawn)|here(?:'s| is))\b|^it now\b"
    r"|^(?:[\w-]+ ){1,4}(?:is|are) (?:ready|done|\w+[a-df-z]ed)\b"
    r"|[했었았였렸꿨겼웠쳤냈뒀썼짰](?:습니다|어요)"
)
_POINTS_BACK = pattern(r"^\W*(?:it|that|these|those|they|you|why)(?:'?[sd]|'re)?\b|^그[렇건거게]")
_GIVES_IN = pattern(
    r"^\W*(?:(?:my )?apolog|(?:sorry|oops)[,.!]|you're right|understood|my (?:mistake|bad))"
    r"|\binstead\b|죄송|명심"
)
_REDOES = pattern(
    r"\b(?:now|again|re(?!ad|ceiv|cord|quest|port|nam|mov|view|leas|pl|factor)\w+(?:ed|en|wn)"
    r"|switched|moved|converted|undid)\b|다시|바꿨|옮겼"
)


class Remark(NamedTuple):
    """The `words` of the message `said`, which follows the request `job` and the reply `did`."""

    words: str
    job: Message
    did: Message
    said: Message


def may_name_a_job(text: str) -> bool:
    """Plain words are enough, as in "write the meeting notes"."""
    return says_something(text) or (len(keys_of(text)) > 1 and not is_small_talk(text))


def dialogue_of(thread: Sequence[Message], settings: Settings) -> list[Message]:
    """The user's messages and the assistant's, without those of other speakers."""
    own = {message.id for message in users_own(thread, settings)}
    return [message for message in thread if message.id in own or message.role == "assistant"]


def sitting_until(thread: Sequence[Message], end: int) -> list[Message]:
    """The latest of the first `end` messages, with the user's free of a gateway's header."""
    latest = thread[max(end - _SITTING_MESSAGES, 0) : end]
    said = [m for m in latest if latest[-1].at - m.at < SITTING]
    texts = iter(without_headers([m.content for m in said if m.role == "user"]))
    bare = ((m, next(texts) if m.role == "user" else m.content) for m in said)
    return [m if text == m.content else m.model_copy(update={"content": text}) for m, text in bare]


def remark_after_job(thread: Sequence[Message], place: int) -> Remark | None:
    """The user's message at `place`, if it may be a correction that `correction_in` misses."""
    if estimate_tokens(thread[place].content) > 2 * _MOST_TOKENS:
        return None
    said = sitting_until(thread, place + 1)
    asked = [message for message in said if message.role == "user"]
    if len(asked) < 2 or said[-2].role == "user":
        return None
    job, did, text = asked[-2], said[-2], asked[-1].content
    if not (may_name_a_job(job.content) and _may_object(text) and _is_own(asked)):
        return None
    is_answered = any(m.role != "user" for m in thread[place + 1 : place + 2])
    if correction_in(said) or (is_answered and correction_in([*said, thread[place + 1]])):
        return None
    is_short = estimate_tokens(text) <= _MOST_TOKENS
    return Remark(one_line(text), job, did, asked[-1]) if is_short else None


def correction_in(said: Sequence[Message]) -> tuple[str, Message | None] | None:
    """The words of a correction in the last of the user's messages, and the request that it is of.

    `said` is a conversation up to that message, or up to the reply to it. A plain rule counts
    anywhere. Any other remark needs two signs: from the turn before it, its words, or the reply.
    """
    asked = [place for place, message in enumerate(said) if message.role == "user"]
    if not asked or estimate_tokens(text := said[asked[-1]].content) > _MOST_TOKENS:
        return None
    is_answered = len(asked) > 1 and asked[-1] - asked[-2] > 1
    job = said[asked[-2]] if is_answered and may_name_a_job(said[asked[-2]].content) else None
    reply = " ".join(message.content for message in said[asked[-1] + 1 :])[:_OPENING_CHARS]
    if not (
        _lays_down_a_rule(text) or (job and _objects(said[asked[-1] - 1].content, text, reply))
    ):
        return None
    return (one_line(text), job) if _is_own([said[place] for place in asked]) else None


def _is_own(asked: Sequence[Message]) -> bool:
    """Whether all of the last of the user's messages is in their own voice."""
    # A correction often names code or quotes a few words, which would pass for another's text.
    plain = _NAMED.sub("code", asked[-1].content)
    *_, own = own_words([*(message.content for message in asked[:-1]), plain])
    return len(own) >= len(sentences(plain))


def _may_object(text: str) -> bool:
    return says_something(text) and not (text.rstrip().endswith("?") or _GOES_ON.match(text))


def _lays_down_a_rule(text: str) -> bool:
    return any(
        _RULE.search(s) and "?" not in s and len(subject_keys(s)) > 1 for s in sentences(text)
    )


def _objects(did: str, text: str, reply: str) -> bool:
    if not _may_object(text):
        return False
    objects, gives_in = _OBJECTS.search(text), _GIVES_IN.search(reply)
    if _REPORTS.search(did[:_OPENING_CHARS]):
        is_acted_on = _POINTS_BACK.match(text) and _REPORTS.search(reply)
        return bool(objects or gives_in or is_acted_on or _REDOES.search(reply))
    is_done_again = _REDOES.search(reply) and _REPORTS.search(reply)
    signs = sum(map(bool, (objects, gives_in, is_done_again)))
    return signs > 1 and not did.rstrip().endswith("?")
