"""The main window: its menus, and which project is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QLibraryInfo, Qt, QTranslator
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QMenuBar

from bingli.annotation.language import Language, _, language, use_language
from bingli.annotation.problems import Problem
from bingli.annotation.schema import built_in
from bingli.core.operations import guides
from bingli.core.operations.sample import create_sample, is_sample_study, sample_study_path
from bingli.core.operations.subprocess_extractor import use_hardware
from bingli.core.review import tasks
from bingli.core.runtime.scratch import home
from bingli.core.store import protection
from bingli.core.store.project import SUFFIX, Project
from bingli.gui import preferences
from bingli.gui.doctor import DoctorDialog
from bingli.gui.guides import GuideWindow
from bingli.gui.models.hardware import remembered_hardware
from bingli.gui.opening import DamageWatcher, choose_backup, open_asking
from bingli.gui.start import SchemaDialog, start_page
from bingli.gui.waiting import wait_for
from bingli.gui.widgets import dialogs
from bingli.gui.widgets.basics import Command, literal
from bingli.gui.widgets.notice import open_outside
from bingli.gui.widgets.password import ask_password
from bingli.gui.workspace import Workspace

_LANGUAGES = {Language.ZH: "中文", Language.EN: "English"}


class Window(QMainWindow):
    """The main window, which shows either the start page or the open project."""

    def __init__(self) -> None:
        super().__init__()
        self.workspace: Workspace | None = None
        self.guides: GuideWindow | None = None
        self._qt_translator = QTranslator(self)
        guide_key = Command("", ("F1",), self.show_guide).on(self)
        guide_key.setShortcutContext(Qt.ShortcutContext.WindowShortcut)
        self.resize(1366, 768)
        if self.screen().availableSize().height() < 820:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        use_hardware(remembered_hardware())
        self._show(None)

    def _show(self, project: Project | None) -> None:
        """Rebuild the menus and pages, in the current language."""
        if self.workspace:
            self.workspace.stop()
            for watcher in self.workspace.findChildren(DamageWatcher):
                watcher.stop()
        QCoreApplication.removeTranslator(self._qt_translator)
        translations = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if language() is Language.ZH and self._qt_translator.load("qtbase_zh_CN", translations):
            QCoreApplication.installTranslator(self._qt_translator)
        choices = [
            (
                Command(_("Just extract"), (), self.just_extract),
                "text-search",
                _("From a hospital's export or a pasted note to Excel, with nothing to set up."),
            ),
            (
                Command(_("Sample study"), (), self.open_sample_study),
                "table-large",
                _("Follow the guide through one study, on the notes of 30 fictional patients."),
            ),
            (
                Command(_("Sample project"), (), self.open_sample),
                "school-outline",
                _("Try labelling on fictional, model-written notes."),
            ),
            (
                Command(_("New project…"), ("Ctrl+N",), self._new),
                "file-plus-outline",
                _("Build a labelled corpus, and train a model on it."),
            ),
            (
                Command(_("Open a project…"), ("Ctrl+O",), self._choose),
                "folder-open-outline",
                _("A project is one .bingli file."),
            ),
        ]
        self._fill_menus([command for command, _icon, _about in choices], project)
        self.workspace = Workspace(project) if project else None
        self.setCentralWidget(
            self.workspace or start_page(choices, self.open_project, self.show_guide)
        )
        titles = [_("Bingli")]
        if project:
            titles.insert(0, _("Sample study") if is_sample_study(project) else project.path.stem)
        self.setWindowTitle(" – ".join(titles))
        if self.workspace:
            DamageWatcher(self.workspace, self.workspace.project, self.restore)
            self.workspace.go_to(self.workspace.annotate)

    def _fill_menus(self, commands: list[Command], project: Project | None) -> None:
        bar = QMenuBar()
        self.setMenuBar(bar)
        if project:
            commands.append(
                Command(
                    _("Show the project's folder"), (), partial(open_outside, project.path.parent)
                )
            )
            commands.append(Command(_("Set a password…"), (), self.set_password))
            commands.append(Command(_("Restore a backup…"), (), self.restore))
            commands.append(Command(_("Close the project"), ("Ctrl+W",), self.close_project))
        files = bar.addMenu(_("File"))
        for command in (*commands, Command(_("Quit"), ("Ctrl+Q",), self.close)):
            action = command.on(bar)
            bar.removeAction(action)
            action.setShortcutContext(Qt.ShortcutContext.WindowShortcut)
            files.addAction(action)
        # The title is in both languages, for someone who cannot read the current one.
        languages = bar.addMenu("语言 / Language")
        for each, name in _LANGUAGES.items():
            action = languages.addAction(name, partial(self.switch_language, each))
            action.setCheckable(True)
            action.setChecked(each is language())
        help_menu = bar.addMenu(_("Help"))
        help_menu.addAction(_("Guide to this page") + "\tF1", self.show_guide)
        for path in map(guides.page_path, guides.GUIDES):
            opener = partial(self._open_guides, guides.address_of(path))
            help_menu.addAction(literal(guides.title_of(path)), opener)
        help_menu.addSeparator()
        help_menu.addAction(_("Check this computer…"), self.check_computer)

    def check_computer(self) -> None:
        dialogs.ask(DoctorDialog(self))

    def show_guide(self) -> None:
        """Open the guides at the place that is about the page in front."""
        topic = self.workspace.topic if self.workspace else guides.Topic.START
        self._open_guides(topic.address)

    def _open_guides(self, address: str) -> None:
        self.guides = self.guides or GuideWindow()
        self.guides.open(address)

    def _close_guides(self) -> None:
        if self.guides:
            self.guides.close()
            self.guides.deleteLater()
        self.guides = None

    def _may_leave(self) -> bool:
        """Whether the project may be closed. The user is asked if work is in progress."""
        question = _("Work is still in progress. Stop it?")
        busy = self.workspace and self.workspace.busy
        return not busy or dialogs.confirm(self, question, _("Stop"))

    def _open(
        self, path: Path, opener: Callable[[Path], Project | None] | None = None
    ) -> Workspace | None:
        """Open a project. If that fails, the project that was open stays open."""
        old = self.workspace
        if old and not opener and old.project.path.resolve() == path.resolve():
            return old
        if not self._may_leave():
            return None
        try:
            project = opener(path) if opener else open_asking(self, path)
        except Problem as problem:
            dialogs.tell(self, str(problem))
            return None
        if project is None:
            return None
        preferences.add_recent(path)
        self._show(project)
        if old:
            old.project.close()
        return self.workspace

    def open_project(self, path: Path) -> None:
        self._open(path)

    def set_password(self) -> None:
        advice = _(
            "The project and its backups are encrypted with this password. If you lose it, they "
            "cannot be recovered. Leave both boxes empty for no password."
        )
        if not self.workspace or (new := ask_password(self, advice, new=True)) is None:
            return
        old = self.workspace.project

        def reopen(path: Path) -> Project:
            try:
                left = wait_for(self, partial(protection.change_password, path, old.password, new))
            except Problem as problem:
                dialogs.tell(self, str(problem))
                return Project(path, password=old.password)
            if left:
                names = ", ".join(map(str, left))
                dialogs.tell(
                    self,
                    _(
                        "These backups could not be read, and stay as they were: {names}",
                        names=names,
                    ),
                )
            return Project(path, password=new)

        if self.close_project():
            self._open(old.path, reopen)

    def restore(self, why: str = "") -> None:
        if not self.workspace:
            return
        old = self.workspace.project
        if (backup := choose_backup(self, old.path, why)) and self.close_project():
            try:
                wait_for(self, partial(protection.restore, old.path, backup))
            except Problem as problem:
                dialogs.tell(self, str(problem))
            self._open(old.path, partial(open_asking, self, password=old.password))

    def open_sample(self) -> None:
        path = home() / f"Sample{SUFFIX}"
        self._open(path, None if path.exists() else create_sample)

    def _open_for_studies(self, path: Path) -> Workspace | None:
        create = partial(Project.create, schema=built_in("cemr"))
        if workspace := self._open(path, None if path.exists() else create):
            workspace.go_to(workspace.extract)
        return workspace

    def just_extract(self) -> None:
        self._open_for_studies(home() / f"Extractions{SUFFIX}")

    def open_sample_study(self) -> None:
        """Begin the sample study, or go on with it if it has been begun."""
        workspace = self._open_for_studies(sample_study_path())
        if workspace and not (workspace.extract.study or workspace.busy):
            workspace.extract.start_sample()

    def _choose(self) -> None:
        if path := dialogs.open_file(self, _("Bingli project"), SUFFIX, tasks.SUFFIX):
            self.open_project(path)

    def _new(self) -> None:
        dialog = SchemaDialog(self)
        kinds = {SUFFIX: _("Bingli project")}
        if dialog.exec() and (
            path := dialogs.save_file(self, _("New project"), _("corpus"), kinds)
        ):
            self._open(path, partial(Project.create, schema=dialog.schema))
        dialog.deleteLater()

    def close_project(self) -> bool:
        old = self.workspace
        if not self._may_leave():
            return False
        if old:
            self._show(None)
            old.project.close()
        return True

    def switch_language(self, chosen: Language) -> None:
        old = self.workspace
        if not self._may_leave():
            return
        self._close_guides()
        use_language(chosen)
        preferences.remember("language", chosen.value)
        self._show(old.project if old else None)
        if old and self.workspace:
            self.workspace.take_over(old)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.close_project())
        if event.isAccepted():
            self._close_guides()
