"""Keep one tab's project saved, without ever overwriting what another tab saved."""

from threading import Lock

from epidash.notices import InputError, quoted
from epidash.project.record import Project
from epidash.project.store.projects import Projects, Saved


class Autosave:
    def __init__(self, projects: Projects) -> None:
        self.projects = projects
        self.saved: Saved | None = None
        """None until the first change, so that a look at the opening example leaves nothing."""
        self.unsaved: Project | None = None
        self.warning = ""
        # After a quick second click, two runs of one session overlap.
        self._lock = Lock()

    def follow(self, saved: Saved | None) -> None:
        """Save later changes to this project. With None, the next change starts a new one."""
        with self._lock:
            self.saved, self.unsaved, self.warning = saved, None, ""

    def start(self, project: Project, name: str) -> None:
        """Save as a new project, which leaves the last one as it was."""
        with self._lock:
            self.saved, self.warning = None, ""
            self._try_to_save(project, name)

    def save(self, project: Project) -> None:
        with self._lock:
            self._try_to_save(project, project.data.name)

    def dismiss_warning(self) -> None:
        self.warning = ""

    def _try_to_save(self, project: Project, name: str) -> None:
        try:
            self.saved = self._save(project, name)
        except InputError as error:
            self.unsaved = project
            self.warning = f"Your latest changes are not saved yet. {error}"
        else:
            if self.unsaved is not None:
                self.unsaved, self.warning = None, ""

    def _save(self, project: Project, name: str) -> Saved:
        if self.saved is None:
            return self.projects.create(project, name)
        if saved := self.projects.save(self.saved, project):
            return saved
        copy = self.projects.create(project, f"{self.saved.name} (this tab)")
        self.unsaved = None
        self.warning = (
            f"{quoted(self.saved.name)} was changed or deleted in another tab. So that nothing is "
            f"overwritten, this tab now works on a copy, {quoted(copy.name)}."
        )
        return copy
