"""The guides in docs/, turned into HTML that refers to nothing outside that folder."""

import re
from enum import Enum
from html import escape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from bingli.annotation.language import Language, language
from bingli.assets import ASSETS

DOCS = ASSETS.resolve().parent / "docs"
"""It lies beside assets/ in a checkout, in a wheel and in the built program."""

GUIDES = ("clinician.md", "studies.md", "coding.md", "annotator.md", "lead.md", "install.md")
"""These have a Chinese version in docs/zh/."""
REFERENCES = ("commands.md", "formats.md", "models.md", "speed.md", "changelog.md")
"""These are in English only."""


class Topic(Enum):
    """A place in the guides: its page, and its English and its Chinese heading on that page."""

    START = ("clinician.md", "", "")
    STUDIES = ("studies.md", "", "")
    CODING = ("coding.md", "", "")
    LABELLING = ("annotator.md", "", "")
    REVIEW = ("lead.md", "The round, on the Review page", "在“审核”页完成一轮")
    TRAINING = ("lead.md", "Training", "训练")
    ERRORS = ("lead.md", "Errors", "错误")

    @property
    def address(self) -> str:
        """Its address in the current language."""
        name, english, chinese = self.value
        heading = chinese if language() is Language.ZH else english
        return address_of(page_path(name), anchor_of(heading))


class GuidePage(NamedTuple):
    """One page as HTML, with the titles of its main sections."""

    html: str
    sections: list[str]


def page_path(name: str) -> Path:
    """The page in the current language, or in English if it has no translation."""
    if language() is Language.ZH and name in GUIDES:
        return DOCS / "zh" / name
    return DOCS / name


def title_of(path: Path) -> str:
    with path.open(encoding="utf-8") as file:
        return file.readline().removeprefix("#").strip()


def anchor_of(heading: str) -> str:
    """The name that GitHub gives a heading, so that one link works both there and here."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def address_of(path: Path, anchor: str = "") -> str:
    return f"{path.as_uri()}#{quote(anchor)}" if anchor else path.as_uri()


def _inside_docs(page: Path, link: str) -> str | None:
    """The full address of what a link names, or None if that is outside docs/."""
    parts = urlsplit(link)
    if parts.scheme or parts.netloc:
        return None
    target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
    return address_of(target, unquote(parts.fragment)) if target.is_relative_to(DOCS) else None


def read_page(path: Path) -> GuidePage:
    """Read a page of Markdown. A link to anything outside docs/ becomes plain text."""
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

    def html(content: str) -> Token:
        return Token("html_inline", "", 0, content=content)

    def with_local_links(parts: list[Token]) -> list[Token]:
        changed, link_end = [], ""
        for part in parts:
            if part.type == "link_open":
                link = str(part.attrs["href"])
                if address := _inside_docs(path, link):
                    part, link_end = html(f'<a href="{address}">'), "</a>"
                else:
                    # The reader can still type the address in on another computer.
                    part, link_end = html(""), escape(f" ({unquote(link)})")
            elif part.type == "link_close":
                part = html(link_end)
            elif part.type == "image":
                address = _inside_docs(path, str(part.attrs["src"]))
                picture = f'<a href="{address}"><img src="{address}"></a>'
                part = html(picture if address else escape(part.content))
            changed.append(part)
        return changed

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens, sections = markdown.parse(path.read_text(encoding="utf-8")), []
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = tokens[at + 1].content
            token.attrSet("id", anchor_of(heading))
            if token.tag == "h2":
                sections.append(heading)
        elif token.children:
            token.children = with_local_links(token.children)
    return GuidePage(markdown.renderer.render(tokens, markdown.options, {}), sections)
