"""Colours, fonts and icons, following the system's light or dark theme."""

from string import Template

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from bingli.assets import ASSETS

# Light, then dark.
_COLOURS = {
    "window": ("#f2f5f8", "#191e25"),
    "base": ("#ffffff", "#222932"),
    "text": ("#1b2430", "#e6ebf1"),
    "muted": ("#5a6776", "#9ba8b7"),
    "faint": ("#9aa5b1", "#66727f"),
    "line": ("#dde3ea", "#323b47"),
    "edge": ("#c3ccd6", "#475362"),
    "selected": ("#e3eefa", "#2a3e55"),
    "accent": ("#1d6bb8", "#6aaef0"),
    "primary": ("#1d6bb8", "#2a72bb"),
    "pressed": ("#175897", "#3583d1"),
    "done": ("#1f8a5b", "#55c493"),
    "warning": ("#b3401a", "#ffab85"),
    "rail": ("#1c3450", "#11161c"),
}
_ROLES = {
    "window": ("Window",),
    "base": ("Base", "Button", "ToolTipBase"),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "primary": ("Highlight", "Accent"),
}
# Named, since a system in English may otherwise draw Chinese with Japanese glyphs.
_FAMILIES = ["Microsoft YaHei UI", "PingFang SC", "Noto Sans CJK SC", "Source Han Sans SC"]


def is_dark() -> bool:
    return QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark


def colour(name: str) -> QColor:
    light, dark = _COLOURS[name]
    return QColor(dark if is_dark() else light)


def tinted(base: str | QColor, alpha: int = 46) -> QColor:
    result = QColor(base)
    result.setAlpha(alpha + 24 if is_dark() else alpha)
    return result


def ink(base: str) -> QColor:
    """A type's colour, with enough contrast for small text."""
    return QColor(base).lighter(145) if is_dark() else QColor(base).darker(135)


def icon(name: str, shade: str | QColor = "#74828f", scale: float = 1) -> QIcon:
    faded = tinted("#74828f", 80)
    result: QIcon = qtawesome.icon(
        f"mdi6.{name}", color=shade, color_disabled=faded, scale_factor=scale
    )
    return result


def apply(app: QApplication) -> None:
    app.setStyle("Fusion")
    font = app.font()
    font.setFamilies([*_FAMILIES, font.family()])
    font.setPointSizeF(max(font.pointSizeF(), 10))
    app.setFont(font)
    palette = QPalette(colour("base"), colour("window"))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], colour(name))
            if name == "text":
                palette.setColor(
                    QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], colour("faint")
                )
    palette.setColor(QPalette.ColorRole.HighlightedText, QColor("white"))
    app.setPalette(palette)
    sheet = Template((ASSETS / "theme.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.safe_substitute({name: colour(name).name() for name in _COLOURS}))
