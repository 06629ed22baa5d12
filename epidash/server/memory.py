"""Give memory back to the system once a project or a tab has been closed."""

import ctypes
import gc
import platform
from typing import Any

import pyarrow as pa
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx


def forget_uploads() -> None:
    """Streamlit keeps every file that a session was given, for as long as the session lasts."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


def forget_closed_sessions() -> None:
    """Streamlit drops a closed session, with its data, only when another one comes or goes."""
    manager: Any = Runtime.instance()._session_mgr
    with manager._storage_lock:
        closed = manager._session_storage._cache.expire()
    for _, info in closed:
        info.session.shutdown()
        info.session.session_state.clear()


def release_unused() -> None:
    """Arrow and the C library both keep freed memory for later."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
