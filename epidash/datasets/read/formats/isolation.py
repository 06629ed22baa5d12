"""Read a file in a process that can be ended.

calamine and ReadStat copy a shared text into every cell that uses it, before they can be asked its
size. And calamine aborts its process when memory runs out.
"""

import json
import pickle
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from epidash.core.errors import InputError
from epidash.core.progress import checkpoint
from epidash.datasets.read import limits

_WORKER = Path(__file__).with_name("file_worker.py")
_POLL_SECONDS = 0.05


@contextmanager
def in_worker(task: str, file: IO[bytes], **arguments: Any) -> Iterator[Iterator[Any]]:
    """What `task` of file_worker.py yields for a file on disk. Leaving the block ends the process.

    The process moves the file's position behind Python's buffer, so do not read it here afterwards.
    """
    file.flush()
    process = psutil.Popen(
        [sys.executable, "-P", str(_WORKER), json.dumps([task, arguments])],
        stdin=file,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    pipes = ThreadPoolExecutor(1)

    def receive() -> Any:
        size = int.from_bytes(process.stdout.read(8))
        limits.check_room(text=size)
        packed = process.stdout.read(size)
        if not size or len(packed) < size:
            raise InputError(
                "It is damaged, or too large to open in the memory that is left.", code="too_large"
            )
        return pickle.loads(packed)

    def replies() -> Iterator[Any]:
        while True:
            pending = pipes.submit(receive)
            while wait([pending], _POLL_SECONDS).not_done:
                checkpoint()
                _check_memory(limits.memory_used(process))
            if (reply := pending.result()) is None:
                return
            if isinstance(reply, Exception):
                raise reply
            checkpoint()
            yield reply

    try:
        yield replies()
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        pipes.shutdown()
        process.stdout.close()
        process.wait()


def _check_memory(used: int) -> None:
    if used > limits.MOST_WORKER_BYTES:
        raise limits.too_large(f"takes over {limits.MOST_WORKER_BYTES / 1e9:g} GB to unpack")
    if used > limits.memory_left():
        raise limits.short_of_memory()
