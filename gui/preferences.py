"""What the window remembers between starts."""

from pathlib import Path

from PySide6.QtCore import QSettings

from bingli.core.runtime.scratch import home


def _settings() -> QSettings:
    return QSettings(str(home() / "settings.ini"), QSettings.Format.IniFormat)


def recall(name: str) -> str:
    return str(_settings().value(name, ""))


def remember(name: str, value: str) -> None:
    _settings().setValue(name, value)


def recent_projects() -> list[Path]:
    return [Path(line) for line in recall("recent").splitlines()]


def add_recent(path: Path) -> None:
    paths = list(dict.fromkeys([path.resolve(), *recent_projects()]))[:4]
    remember("recent", "\n".join(map(str, paths)))
