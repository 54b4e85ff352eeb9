"""Korean: KLUE's NLI sentences, each to be found from a sentence that it entails."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from evals.retrieval.stage import NOW, stage

_SENTENCES_A_PARAGRAPH = 10


def recalls(file: Path) -> Iterator[tuple[str, float]]:
    """Recall at 1, for each way of storing the texts. A paragraph is ten sentences at random."""
    pairs = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    sentences = list(dict.fromkeys(pair["note"] for pair in pairs))
    random.Random(0).shuffle(sentences)
    for name, size in (("sentences", 1), ("paragraphs", _SENTENCES_A_PARAGRAPH)):
        texts = [" ".join(sentences[at : at + size]) for at in range(0, len(sentences), size)]
        place = {sentence: number // size for number, sentence in enumerate(sentences)}
        asked = [(pair["query"], f"n{place[pair['note']]}") for pair in pairs]
        yield f"{name} as notes", _recall(texts, asked, as_notes=True)
        yield f"{name} as messages of one thread", _recall(texts, asked, as_notes=False)


def _recall(texts: list[str], asked: list[tuple[str, str]], *, as_notes: bool) -> float:
    with stage() as staged:
        brain = staged.brain
        if as_notes:
            for number, text in enumerate(texts):
                (staged.vault / f"n{number}.md").write_text(text, encoding="utf-8")
        else:
            messages = [{"role": "user", "content": t, "id": f"n{n}"} for n, t in enumerate(texts)]
            brain.add_messages(messages, thread_id="korean", at=NOW)
        brain.sync()
        return mean(
            [hit.id.partition(".")[0] for hit in brain.search(query, limit=1)] == [wanted]
            for query, wanted in asked
        )
