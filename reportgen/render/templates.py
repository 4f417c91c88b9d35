"""The Jinja environments.

Users' text passes through here on its way into HTML or Markdown, and stays text.
"""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen._util.wording import amount, listed, number, percent, printable, quoted
from reportgen.document.blocks import plain, spans
from reportgen.options.contents import SECTION_TEMPLATES

if TYPE_CHECKING:
    from jinja2 import Environment

_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_RUN = re.compile(rf"([{_RIGHT_TO_LEFT}]+(?:[ _-]+[{_RIGHT_TO_LEFT}]+)*)")
# An underscore inside a word is harmless, and so are # + - and "1." anywhere but at the start.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~$&]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|#$")
_LIST_NUMBER = re.compile(r"^\s*\d+(?=[.)]\s)")
# GitHub and GitLab link these even after a backslash, but not across a space of no width.
_PINGS = re.compile(r"@(?=\w)|[#!](?=\d)|(?i:\bGH-(?=\d))|:(?=//)")


def markdown_text(value: object) -> str:
    text = _MARKDOWN.sub(r"\\\g<0>", _PINGS.sub("\\g<0>\u200b", printable(str(value))))
    return _LIST_NUMBER.sub(r"\g<0>\\", text)


def environment(folder: Path | None, html: bool) -> "Environment":
    return _built_in(html) if folder is None else _environment(folder, html)


@cache
def _built_in(html: bool) -> "Environment":
    return _environment(None, html)


def _environment(folder: Path | None, html: bool) -> "Environment":
    import jinja2
    from markupsafe import Markup, escape

    def isolated(text: str) -> Markup:
        """Escape a text, and isolate its right-to-left words, which would reorder the figures beside them."""
        parts = _RIGHT_TO_LEFT_RUN.split(printable(text))
        return Markup().join(
            Markup("<bdi>{}</bdi>").format(part) if at % 2 else escape(part) for at, part in enumerate(parts)
        )

    def as_html(value: object) -> object:
        return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value

    def as_markdown(value: object) -> Markup:
        return value if isinstance(value, Markup) else Markup(markdown_text(value))

    def as_code(text: str) -> str:
        """Write a text as code in Markdown.

        A text with anything to escape is safer outside backticks.
        """
        return Markup(f"`{text}`") if text and markdown_text(text) == text else text

    # Each section has a template that a user can replace. Ours only shows the section's blocks.
    sections = {
        path: f'{{% import "macros.html" as m with context %}}{{{{ m.section("{name}") }}}}'
        for name, path in SECTION_TEMPLATES.items()
    }
    built_in = jinja2.ChoiceLoader([jinja2.PackageLoader("reportgen.templates", ""), jinja2.DictLoader(sections)])
    loaders = [jinja2.FileSystemLoader(folder)] if folder else []
    env = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*loaders, built_in, jinja2.PrefixLoader({"default": built_in})]),
        autoescape=True,  # so that what a macro has made is not escaped again
        finalize=as_html if html else as_markdown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    env.filters |= {function.__name__: function for function in (number, percent, amount, quoted, listed, plain, spans)}
    env.filters |= {"prose": isolated, "code": as_code}
    return env
