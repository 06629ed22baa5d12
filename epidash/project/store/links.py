"""Published briefings and shared copies. Each is fixed when it is made, and can be revoked."""

import io
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from epidash.notices import InputError
from epidash.present.text import printable
from epidash.project.archive import project_file, read_project
from epidash.project.store import audit
from epidash.project.store.projects import Projects, Saved, new_id
from epidash.project.store.schema import links, projects, recipients

Kind = Literal["published", "shared"]


@dataclass(frozen=True)
class Link:
    id: str
    made_at: float
    waiting: tuple[str, ...]
    """The colleagues who have yet to take their copy."""


@dataclass(frozen=True)
class Offer:
    id: str
    sender: str
    name: str


class Links:
    """What one signed-in user may do with links."""

    def __init__(self, own: Projects) -> None:
        self._own, self._user, self._transaction = own, own.owner, own.database.transaction

    def publish(self, project_id: str, html: str) -> str:
        return self._make(project_id, "published", html.encode(), ())

    def share(self, project_id: str, colleagues: Sequence[str]) -> str:
        _, project = self._own.load(project_id)
        return self._make(
            project_id, "shared", project_file(project.without_earlier_results()), colleagues
        )

    def of_project(self, project_id: str, kind: Kind) -> list[Link]:
        query = (
            sa.select(links.c.id, links.c.made_at, recipients.c.address)
            .select_from(links.join(projects).outerjoin(recipients))
            .where(projects.c.id == project_id, projects.c.owner == self._user)
            .where(links.c.kind == kind)
            .order_by(links.c.made_at.desc(), recipients.c.address)
        )
        with self._transaction() as connection:
            rows = connection.execute(query).all()
        return [
            Link(link_id, made_at, tuple(r.address for r in rows if r.id == link_id and r.address))
            for link_id, made_at in {row.id: row.made_at for row in rows}.items()
        ]

    def revoke(self, link_id: str) -> None:
        owned = sa.select(projects.c.id).where(projects.c.owner == self._user)
        removal = links.delete().where(links.c.id == link_id, links.c.project_id.in_(owned))
        with self._transaction() as connection:
            project_id = connection.scalar(removal.returning(links.c.project_id))
            if project_id is None:
                raise dead_link()
            audit.record(connection, self._user, "revoked", project_id, _label(link_id))
        self._own.database.erase_deleted()

    def briefing(self, link_id: str) -> str:
        query = links.select().where(links.c.id == printable(link_id), links.c.kind == "published")
        with self._transaction() as connection:
            row = connection.execute(query).first()
            if row is None:
                raise dead_link()
            audit.record(connection, self._user, "read", row.project_id, _label(link_id))
        return bytes(row.content).decode()

    def offers(self) -> list[Offer]:
        query = self._offered(links.c.id, projects.c.owner, projects.c.name)
        with self._transaction() as connection:
            return [Offer(*row) for row in connection.execute(query.order_by(links.c.made_at))]

    def accept(self, link_id: str) -> Saved:
        """Take the copy, which from then on is this user's own."""
        query = self._offered(links.c.content, links.c.project_id, projects.c.name)
        with self._transaction() as connection:
            row = connection.execute(query.where(links.c.id == link_id)).first()
            if row is None:
                raise dead_link()
            audit.record(connection, self._user, "took a copy", row.project_id, _label(link_id))
        saved = self._own.create(read_project(io.BytesIO(row.content)), row.name)
        self.dismiss(link_id)
        return saved

    def dismiss(self, link_id: str) -> None:
        """Once nobody is waiting for a shared copy, its rows are not kept."""
        listed = recipients.c.link_id == link_id
        with self._transaction() as connection:
            removal = recipients.delete().where(listed, recipients.c.address == self._user)
            if connection.execute(removal).rowcount:
                connection.execute(
                    links.delete().where(links.c.id == link_id, ~sa.exists().where(listed))
                )
        self._own.database.erase_deleted()

    def _offered(self, *columns: sa.Column) -> sa.Select:
        joined = links.join(projects).join(recipients)
        return sa.select(*columns).select_from(joined).where(recipients.c.address == self._user)

    def _make(self, project_id: str, kind: Kind, content: bytes, colleagues: Sequence[str]) -> str:
        link_id = new_id()
        with self._transaction() as connection:
            self._own.require(connection, project_id)
            connection.execute(
                links.insert().values(
                    id=link_id,
                    project_id=project_id,
                    kind=kind,
                    made_at=time.time(),
                    content=content,
                )
            )
            for address in colleagues:
                connection.execute(recipients.insert().values(link_id=link_id, address=address))
            detail = " ".join([_label(link_id), *colleagues])
            audit.record(connection, self._user, kind, project_id, detail)
        return link_id


def dead_link() -> InputError:
    return InputError("This link does not work. It was revoked or used, or is for somebody else.")


def _label(link_id: str) -> str:
    """Enough to tell links apart in the log, and too little to open one."""
    return f"link {link_id[:8]}"
