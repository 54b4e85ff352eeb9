"""Shows the latest brief in `_brain/Brief.md`, and the alerts in Home.md."""

from collections.abc import Sequence
from dataclasses import replace

from brain_graph.core import Core
from brain_graph.kinds.linked.home import vault_language
from brain_graph.kinds.linked.linked import LinkedRecords
from brain_graph.language.languages import say
from brain_graph.vault import layout
from brain_graph.vault.notes import generated
from brain_graph.vault.notes.edits import set_block
from brain_graph.vault.notes.markdown import inline
from brain_graph.vault.notes.parsing import wikilink
from brain_graph.workflows.alerts.alert import Alert
from brain_graph.workflows.alerts.brief import Brief
from brain_graph.workflows.alerts.brief_text import format_brief
from brain_graph.workflows.alerts.record_alerts import commitment_alerts

_BLOCK = "brief"
_ITEMS_SHOWN = 20
_ALERTS_SHOWN = 10
# Home.md links to the brief, and counts stale tasks, by itself.
_NOT_ON_HOME = ("morning_brief", "weekly_review")


class BriefNotes:
    def __init__(self, core: Core, records: LinkedRecords) -> None:
        self._core = core
        self._records = records

    def save(self, brief: Brief, alerts: Sequence[Alert]) -> None:
        if self._core.vault.is_writable:
            with self._core.vault.transaction():
                self._write(format_brief(self._core, brief, _ITEMS_SHOWN), new="")
                self.show_alerts(alerts)

    def show_alerts(self, alerts: Sequence[Alert]) -> None:
        core = self._core
        if not core.vault.is_writable:
            return
        shown = [a for a in alerts if a.kind not in _NOT_ON_HOME and len(a.subjects) < 3]
        shown = shown[:_ALERTS_SHOWN]
        language = vault_language(core) or core.language_for(" ".join(a.message for a in shown))
        in_one_language = replace(
            core, settings=core.settings.model_copy(update={"language": language})
        )
        owed = self._records.commitments.folder.log.many(alert.subjects[0] for alert in shown)
        worded = {
            alert.id: alert for each in owed for alert in commitment_alerts(in_one_language, [each])
        }
        lines = [
            f"- {inline(worded[alert.id].message)} ^[{alert.subjects[0]}]"
            if alert.id in worded
            else f"- {inline(alert.message)}"
            for alert in shown
        ]
        with core.vault.transaction() as transaction:
            heading = f"## {say(language, 'Alerts', '알림')} ({core.clock.today()})"
            link = wikilink(layout.BRIEF, say(language, "Latest brief", "최근 브리핑"))
            parts = [link] * transaction.exists(layout.BRIEF) + [heading, "\n".join(lines)] * bool(
                lines
            )
            if parts or transaction.exists(layout.HOME):
                self._records.home.show_alerts("\n\n".join(parts))

    def clear(self) -> None:
        """Both may quote what was forgotten. The next brief writes them again."""
        with self._core.vault.transaction():
            self._write("")
            self.show_alerts([])

    def _write(self, shown: str, new: str | None = None) -> None:
        vault = self._core.vault
        generated.rewrite(vault, layout.BRIEF, lambda text: set_block(text, _BLOCK, shown), new=new)
