"""Where projects, links and the audit log are kept: SQLite, or PostgreSQL for a team."""
