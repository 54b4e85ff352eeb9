"""Delimits remembered text in a prompt, so that a model reads it as data."""

import re

_TAG_START = re.compile(r"<(?=\s{0,20}/?\s{0,20}[A-Za-z|])")


def escape_tags(text: str) -> str:
    """Text that can neither close the block it is in nor open another."""
    return _TAG_START.sub("&lt;", text)


def data_block(tag: str, text: str) -> str:
    return f"<{tag}>\n{escape_tags(text)}\n</{tag}>"


def without_blocks(tag: str, text: str) -> str:
    """`text` with every whole `data_block` of this tag taken out."""
    first, *rest = text.split(f"<{tag}>\n")
    kept = [first]
    for part in rest:
        _, closed, after = part.partition(f"\n</{tag}>")
        kept.append(after if closed else f"<{tag}>\n{part}")
    return "".join(kept)
