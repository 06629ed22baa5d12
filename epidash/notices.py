"""The two ways epidash speaks about a user's data: it refuses, or it remarks."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError


class InputError(ValueError):
    """A user's mistake. The message names the column, what was found and what to do."""

    def __init__(self, message: str, *, code: str = "input", column: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.column = column


class Record(BaseModel):
    """Frozen, plain JSON data: safe to use as a cache key and to store."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")


class Request(Record):
    """A record that users fill in, so a bad field is an InputError."""

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise InputError(
                f"{type(self).__name__} is not valid. {'; '.join(problems)}."
            ) from None

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        return type(self)(**{**dict(self), **changes})


class Notice(Record):
    """A remark that travels with a result. A `question` blocks its column until it is settled."""

    code: str
    message: str
    level: Literal["info", "warning", "question"] = "warning"
    column: str | None = None


def quoted(text: object) -> str:
    """A user's name or value, set off from the message around it."""
    return f"“{text}”"


def listed(items: list[str] | tuple[str, ...], most: int = 6) -> str:
    """`a, b and c`, cut short when the list is long."""
    if len(items) > most:
        return f"{', '.join(items[: most - 1])} and {len(items) - most + 1:,} more"
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
