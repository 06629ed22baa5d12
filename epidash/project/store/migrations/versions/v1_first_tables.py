"""Projects, their tables, links and the audit log."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "projects",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, nullable=False, index=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("saved_at", sa.Double, nullable=False),
        sa.Column("used_at", sa.Double, nullable=False),
        sa.Column("data_name", sa.Text, nullable=False),
        sa.Column("data_rows", sa.BigInteger, nullable=False),
        sa.Column("models", sa.Integer, nullable=False),
        sa.Column("document", sa.Text, nullable=False),
    )
    op.create_table(
        "project_tables",
        sa.Column("project_id", sa.Text, _belongs_to("projects"), primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("parquet", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "links",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("project_id", sa.Text, _belongs_to("projects"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "link_recipients",
        sa.Column("link_id", sa.Text, _belongs_to("links"), primary_key=True),
        sa.Column("address", sa.Text, primary_key=True),
    )
    op.create_table(
        "audit_log",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("project_id", sa.Text),
        sa.Column("detail", sa.Text, nullable=False),
        sa.Index("ix_audit_log_actor_action", "actor", "action"),
    )


def _belongs_to(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
