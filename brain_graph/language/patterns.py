"""Compiles regular expressions that match text as people type it."""

import re


def pattern(source: str) -> re.Pattern[str]:
    """Compile for any letter case. People leave out apostrophes, and phones curl them."""
    return re.compile(source.replace("'", "['’]?"), re.IGNORECASE)
