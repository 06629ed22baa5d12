"""A table on a Spark cluster."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

import ibis
import pyarrow as pa

from epidash.core.errors import InputError
from epidash.datasets.sources.engine import Engine, cancellable

# Spark's own web page would show each query, with its values, to the whole network.
_DEFAULTS = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
_starting = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class SparkEngine(Engine):
    session: Any

    def run(self, query: ibis.Table) -> pa.Table:
        sql = self.backend.compile(query)
        # Ibis goes through pandas, which rounds long whole numbers beside a missing one.
        found = _as_job(self.session, lambda: self.session.sql(sql).toArrow())
        return found.cast(query.schema().to_pyarrow())


def _as_job(session: Any, work: Callable[[], Any]) -> Any:
    context, tag = session.sparkContext, f"epidash-{uuid4()}"

    def tagged() -> Any:
        context.addJobTag(tag)  # For this thread alone
        return work()

    return cancellable(tagged, partial(context.cancelJobsWithTag, tag))


def spark_engine(location: str, table: str) -> Engine:
    """`table` is a name in the cluster's catalogue, or the path of Parquet files that it reads."""
    # A session of its own keeps our settings from anyone else's queries. It is never stopped, since
    # that would stop all the others too.
    session = _shared_session(location).newSession()
    session.conf.set("spark.sql.variable.substitute", "false")
    backend = ibis.pyspark.connect(session)
    read = partial(session.read.parquet, mergeSchema=True) if "/" in table else session.table
    # Even finding the columns waits for a free worker.
    _as_job(session, lambda: read(table).createTempView("source"))
    return SparkEngine(backend, backend.table("source"), session=session)


def _shared_session(location: str) -> Any:
    from pyspark.sql import SparkSession

    address = urlsplit(location)
    master = f"spark://{address.netloc}" if address.netloc else None
    settings: dict[str, Any] = {**_DEFAULTS, **dict(parse_qsl(address.query))}
    with _starting:
        builder = SparkSession.builder.config(map=settings)
        running = _running_session()
        session = running or (builder.master(master) if master else builder).getOrCreate()
    if master not in (None, session.sparkContext.master):
        raise InputError(
            "This source is on another Spark cluster than the one in use, and a program can use "
            "only one. Name the same cluster in every source, and restart.",
            code="source",
        )
    return session


def _running_session() -> Any:
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    try:
        session = SparkSession.active()
    except PySparkRuntimeError:
        return None
    # Spark ends an application whose cluster has gone, and its Python side does not notice.
    if session._jsparkSession.sparkContext().isStopped():
        session.stop()
        return None
    return session
