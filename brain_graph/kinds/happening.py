"""The kind `happening`: a dated thing that happened or is planned, perhaps with an amount."""

import datetime as dt
from typing import Any

from pydantic import BaseModel, Field

from brain_graph.core import Core
from brain_graph.kinds.calls import moment_of
from brain_graph.kinds.declared import DeclaredRecords
from brain_graph.kinds.kind import Kind, Provenance
from brain_graph.language.sentences import one_line
from brain_graph.vault.projection import Lookup


class Happening(BaseModel):
    """Something that the user did, spent or went through on one day, or has planned for one."""

    text: str = Field(pattern=r"\S", description="What it is, in a few words that stand alone")
    date: dt.date | None = Field(None, description="Its own day, if not the day it was told")
    amount: float | None = Field(
        None, allow_inf_nan=False, description="A price, distance, count…; a refund is negative"
    )
    unit: str | None = Field(None, description="Of the amount, such as USD, km or steps")
    category: str | None = Field(
        None, description='Always; in English, broad then narrow: "food, coffee", "income, salary"'
    )
    planned: bool = Field(False, description="Whether it was still to come when it was told")


class Happenings(DeclaredRecords[Happening]):
    """Search finds each under its own day, and not under the day on which it was told."""

    def __init__(self, core: Core, kind: Kind[Happening]) -> None:
        super().__init__(core, kind)
        self._by_message = Lookup(self.folder.log, lambda line: line.sources[:1])

    def _write(self, value: Happening, said: Provenance, until: dt.date | None) -> str:
        told_on = self._core.clock.day_of(said.at or self._core.clock.now())
        day = value.date or told_on
        value = value.model_copy(update={"date": day, "planned": value.planned or day > told_on})
        with self._core.vault.transaction():
            # Two coffees on one day are two happenings, unless one message tells of both alike.
            told = self._by_message.find(*said.sources[:1])
            beside = (r for r in told if (r.thread_id, r.sources) == (said.thread_id, said.sources))
            known = next((r.id for r in beside if r.value == self.kind.fields_of(value)), None)
            return known or super()._write(value, said, until)

    def _content(self, fields: dict[str, Any]) -> dict[str, Any]:
        content = super()._content(fields)
        value = self.kind.read(content["value"])
        amount = "" if value.amount is None else f"{value.amount:.15g} {value.unit or ''}".strip()
        day = f"{'planned for' if value.planned else 'on'} {value.date}" if value.date else ""
        details = ", ".join(filter(None, [amount, day]))
        return content | {
            "words": one_line(f"{value.text} ({details})" if details else value.text),
            "happens_at": value.date and moment_of(value.date, self._core.clock),
        }
