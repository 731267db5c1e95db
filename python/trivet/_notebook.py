"""How results and progress look in a notebook."""

import html
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from trivet.terms import Literal, Term

ROWS_SHOWN = 20
CELL_CHARACTERS = 200
QUIET_SECONDS = 0.5


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _escaped(text: str) -> str:
    # A notebook would set what lies between dollars as mathematics.
    return html.escape(clipped(text, CELL_CHARACTERS)).replace("$", "<span>$</span>")


def _cell(term: Term | None) -> str:
    language = term.language if isinstance(term, Literal) else None
    tag = f" <small>@{_escaped(language)}</small>" if language else ""
    return f'<td style="text-align: left">{_escaped(str(term or ""))}{tag}</td>'


def table_html(columns: Sequence[str], rows: Iterable[Sequence[Term | None]], footer: str) -> str:
    head = "".join(f'<th style="text-align: left">{_escaped(name)}</th>' for name in columns)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table><p>{_escaped(footer)}</p>"
    )


class ProgressBar:
    """Appears once the work has proved long, and is gone afterwards."""

    def __init__(self, display: Callable[..., Any]) -> None:
        self._display = display
        self._shown: Any = None
        self._drawn_at = time.monotonic()

    def draw(self, text: str, done: int, total: int) -> None:
        if time.monotonic() - self._drawn_at < QUIET_SECONDS:
            return
        self._drawn_at = time.monotonic()
        share = f' value="{done}" max="{total}"' if done < total else ""
        bundle = {"text/html": f"<progress{share}></progress> {_escaped(text)}", "text/plain": text}
        if self._shown:
            self._shown.update(bundle, raw=True)
        else:
            self._shown = self._display(bundle, raw=True, display_id=True)

    def remove(self) -> None:
        if self._shown:
            self._shown.update({"text/plain": ""}, raw=True)


def progress_bar() -> ProgressBar | None:
    """None outside a notebook."""
    ipython = sys.modules.get("IPython")
    has_kernel = ipython and getattr(ipython.get_ipython(), "kernel", None)
    return ProgressBar(sys.modules["IPython.display"].display) if has_kernel else None
