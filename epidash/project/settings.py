"""Settings, all read from the environment. docs/hosting.md lists them."""

import ipaddress
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import platformdirs

from epidash.notices import InputError, listed

LOCAL_USER = "local"
"""The owner of every project where nobody signs in. No e-mail address can equal it."""

_SIGN_IN = (
    "EPIDASH_URL",
    "EPIDASH_ALLOWED",
    "EPIDASH_OIDC_METADATA_URL",
    "EPIDASH_OIDC_CLIENT_ID",
    "EPIDASH_OIDC_CLIENT_SECRET",
    "EPIDASH_COOKIE_SECRET",
)
_SHORTEST_SECRET = 32
_ADDRESS = re.compile(r"[!-?A-~]+@([a-z0-9-]+(?:\.[a-z0-9-]+)*)", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Hosting:
    """A team server's settings."""

    url: str
    allowed: frozenset[str]
    """Addresses and domains, in lower case."""
    session_hours: float
    auth: Mapping[str, str] = field(repr=False)
    """What Streamlit needs for `st.login`."""

    def allows(self, address: str) -> bool:
        match = _ADDRESS.fullmatch(address)
        return match is not None and not self.allowed.isdisjoint(
            {address.lower(), match[1].lower()}
        )

    def admit(self, claims: Mapping[str, Any]) -> str:
        """The address of whoever signed in with these claims, or an InputError with the reason."""
        if not claims.get("is_logged_in"):
            raise InputError("Sign in to continue.", code="signed_out")
        if time.time() > claims.get("iat", 0) + 3600 * self.session_hours:
            raise InputError("Your sign-in has expired. Your work is saved.", code="signed_out")
        address = str(claims.get("email", ""))
        if claims.get("email_verified") not in (True, "true"):
            raise InputError("Your sign-in provider has not verified your e-mail address.")
        if not self.allows(address):
            raise InputError(f"{address} may not use this server. Ask whoever runs it for access.")
        return address.lower()


def hosting() -> Hosting | None:
    """None for a single local user. Settings that are only partly given are refused."""
    missing = [name for name in _SIGN_IN if not os.environ.get(name, "").strip()]
    if len(missing) == len(_SIGN_IN):
        return None
    if missing:
        raise InputError(f"Sign-in is only partly set up. Set {listed(missing)}.")
    url, allowed, metadata_url, client_id, client_secret, cookie_secret = (
        os.environ[name].strip() for name in _SIGN_IN
    )
    if len(cookie_secret) < _SHORTEST_SECRET:
        raise InputError(f"EPIDASH_COOKIE_SECRET needs {_SHORTEST_SECRET} characters or more.")
    hours = os.environ.get("EPIDASH_SESSION_HOURS", "12")
    if not re.fullmatch(r"\d*\.?\d+", hours) or float(hours) == 0:
        raise InputError("EPIDASH_SESSION_HOURS must be a number above zero.")
    origin = _origin(url)
    return Hosting(
        url=origin,
        allowed=frozenset(entry.lstrip("@") for entry in split_addresses(allowed)),
        session_hours=float(hours),
        auth={
            "redirect_uri": f"{origin}/oauth2callback",
            "server_metadata_url": metadata_url,
            "client_id": client_id,
            "client_secret": client_secret,
            "cookie_secret": cookie_secret,
        },
    )


def split_addresses(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^\s,;]+", text.lower())))


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def database_url() -> str:
    folder = os.environ.get("EPIDASH_DATA_DIR") or platformdirs.user_data_dir("epidash", False)
    return os.environ.get("EPIDASH_DATABASE_URL") or f"sqlite:///{Path(folder, 'projects.db')}"


def _origin(url: str) -> str:
    """As a browser writes it, since sign-in compares the two."""
    parts = urlsplit(url.lower())
    is_private = parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname))
    if not (is_private and parts.hostname) or parts.path.strip("/") or parts.query:
        raise InputError(
            "EPIDASH_URL must be an https address with no path, such as https://epidash.example.org."
        )
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"
