"""The Jinja environments. Users' text passes through here on its way into HTML or Markdown, and stays text."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen._util import wording
from reportgen._util.wording import number, printable, quoted
from reportgen.document.tables import capital, interval
from reportgen.render import exhibits

if TYPE_CHECKING:
    from jinja2 import Environment

_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_RUN = re.compile(rf"([{_RIGHT_TO_LEFT}]+(?:[ _-]+[{_RIGHT_TO_LEFT}]+)*)")
# An underscore inside a word is harmless, and so are # + - and "1." anywhere but at the start.
_MARKDOWN = re.compile(
    r"[\\`*\[\]<>|~$&]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=\d)[.)](?= \D)(?<!\.\d\.)(?<!\.\d\d\.)(?<!\.\d\d\d\.)|#$"
)
# GitHub and GitLab link these even after a backslash, but not across a space of no width.
_PINGS = re.compile(r"@(?=\w)|[#!](?=\d)|(?i:\bGH-(?=\d))|:(?=//)")
# Of the report being rendered. A filter inside a macro cannot see the variables of the page.
SHORT_NAMES: ContextVar[dict[str, str]] = ContextVar("short_names")


def markdown_text(value: object) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _PINGS.sub("\\g<0>\u200b", printable(str(value))))


def environment(folder: Path | None, html: bool) -> "Environment":
    return _built_in(html) if folder is None else _environment(folder, html)


@cache
def _built_in(html: bool) -> "Environment":
    return _environment(None, html)


def _environment(folder: Path | None, html: bool) -> "Environment":
    import jinja2
    from markupsafe import Markup, escape

    def prose(text: str) -> Markup:
        """Shortens long names, and isolates right-to-left ones, which would reorder the figures beside them."""
        for name, short in SHORT_NAMES.get({}).items():
            text = text.replace(name, short)
        parts = _RIGHT_TO_LEFT_RUN.split(printable(text))
        return Markup().join(
            Markup("<bdi>{}</bdi>").format(part) if at % 2 else escape(part) for at, part in enumerate(parts)
        )

    @jinja2.pass_context  # or Jinja would print constants once, for all documents
    def as_html(_: object, value: object) -> object:
        return exhibits.marked(value)

    built_in = jinja2.PackageLoader("reportgen.templates", "")
    loaders = [jinja2.FileSystemLoader(folder)] if folder else []
    env = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*loaders, built_in, jinja2.PrefixLoader({"default": built_in})]),
        autoescape=html,
        finalize=as_html if html else markdown_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    plain = (quoted, wording.listed, wording.counted, capital, prose)
    rounding = (number, wording.percent, wording.amount, wording.exact, wording.p_value)
    env.filters |= {function.__name__: function for function in plain}
    env.filters |= {function.__name__: _remembering(function) for function in rounding}
    env.filters["brief"] = _remembering(lambda value: f"{value:g}")
    env.filters["shortened"] = lambda text, width: exhibits.Printed(wording.shortened(text, width), printable(text))
    env.filters["interval"] = lambda found, *how: exhibits.Printed(interval(found, *how), found.low, found.high)
    env.filters["paragraphs"] = lambda text: [
        " ".join(part.split()) for part in re.split(r"\n\s*\n", text) if part.strip()
    ]
    env.globals |= {"add_table": exhibits.add_table, "add_figure": exhibits.add_figure}
    return env


def _remembering(word: Callable[..., str]) -> Callable[..., str]:
    return lambda value, *how, **named: exhibits.Printed(word(value, *how, **named), value)
