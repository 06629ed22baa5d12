"""A Spark cluster of two workers, on loopback, gives the tables that DuckDB and PostgreSQL give."""

import os
import time
from contextlib import ExitStack
from urllib.parse import urlencode

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import epidash as ed
from epidash.core.progress import watched
from epidash.datasets.sources.connection import opened
from epidash.datasets.sources.extraction import size_of
from tests.browser.driver import free_port, running
from tests.datasets.sources.claims import CLAIMS, CODED, RATES, RECIPE, RULES
from tests.server.parts import program

pytestmark = [pytest.mark.validation, pytest.mark.xdist_group("one cluster")]
RECIPES = {name: RECIPE.replace(where=rule) for name, rule in RULES.items()} | {
    "codes": CODED,
    "rates": RATES,
    "rows": ed.Extract(columns=[name for name in CLAIMS if name != "stay"], counted=False),
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Yields its address."""
    pyspark = pytest.importorskip("pyspark", reason="make validate installs it")
    program("java")
    home, folder, port = pyspark.__path__[0], tmp_path_factory.mktemp("spark"), free_port()
    master = f"spark://127.0.0.1:{port}"

    def daemon(name, own_port, *arguments):
        command = [f"{home}/bin/spark-class", f"org.apache.spark.deploy.{name}"]
        place = ["--host", "127.0.0.1", "--port", str(own_port), "--webui-port", "0"]
        return running([*command, *place, *arguments], own_port)

    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        for name in [name for name in os.environ if name.startswith("SPARK_")]:
            patch.delenv(name)
        patch.setenv("SPARK_HOME", home)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_DIRS", str(folder))
        stack.enter_context(daemon("master.Master", port))
        for worker in ("first", "second"):
            size = ["--cores", "1", "--memory", "1g", "--work-dir", folder / worker]
            stack.enter_context(daemon("worker.Worker", free_port(), *size, master))
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.sql.warehouse.dir": folder / "warehouse",
            "spark.sql.shuffle.partitions": 2,
            # No query starts until both workers are there.
            "spark.cores.max": 2,
            "spark.scheduler.minRegisteredResourcesRatio": 1,
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
        }
        stack.callback(lambda: pyspark.sql.SparkSession.active().stop())
        yield f"{master}?{urlencode(settings)}"


@pytest.fixture(scope="module")
def in_spark(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("claims")
    table = pa.Table.from_pandas(CLAIMS)
    # Here a missing age is NaN, and in the other engines' tables it is null.
    table = table.set_column(
        table.column_names.index("age"), "age", pa.array(CLAIMS.age.to_numpy())
    )
    for start in range(0, len(table), 1_000):
        parquet.write_table(
            table[start : start + 1_000], folder / f"{start}.parquet", version="2.4"
        )
    return ed.Source(location=cluster, table=str(folder))


def table_from(source, recipe):
    frame = ed.extract(source, recipe).frame
    return frame.sort_values(list(frame), ignore_index=True)


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_the_three_engines_give_the_same_table(in_spark, in_postgres, folder, recipe):
    expected = table_from(folder / "whole.parquet", recipe)
    for source in (in_spark, in_postgres):
        # Engines add up person-time in different orders.
        pd.testing.assert_frame_equal(table_from(source, recipe), expected, rtol=1e-12, atol=0)


def test_a_table_in_the_catalogue_is_read_and_the_users_session_is_left_alone(in_spark):
    from pyspark.sql import SparkSession

    expected = size_of(in_spark, RECIPE)
    own = SparkSession.active()
    own.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    own.read.parquet(in_spark.table).write.saveAsTable("claims")
    assert size_of(ed.Source(location="spark://", table="default.claims"), RECIPE) == expected
    assert own.conf.get("spark.sql.session.timeZone") == "Asia/Tokyo"
    assert own.table("claims").count() == expected.chosen == len(CLAIMS)
    driver_and_workers = own.sparkContext._jsc.sc().statusTracker().getExecutorInfos()
    assert len(driver_and_workers) == 3
    with pytest.raises(ed.InputError, match="could not be read"):
        size_of(in_spark.replace(table="gone"), RECIPE)
    with pytest.raises(ed.InputError, match="another Spark cluster"):
        size_of(in_spark.replace(location=f"spark://127.0.0.1:{free_port()}"), RECIPE)


def test_a_long_query_can_be_left(in_spark):
    class Left(BaseException):
        pass

    def leave(_):
        if time.monotonic() > start + 3:
            raise Left

    with pytest.raises(Left), opened(in_spark) as engine, watched(leave):
        endless = engine.backend.sql(f"SELECT max(id % 7) AS n FROM range({10**15})")
        start = time.monotonic()
        engine.run(endless)
    assert ed.extract(in_spark, RECIPE).frame.people.sum() == len(CLAIMS)


def test_an_application_that_spark_has_ended_is_started_again(in_spark):
    with opened(in_spark) as engine:
        engine.session.sparkContext._jsc.sc().stop()
    assert size_of(in_spark, RECIPE).chosen == len(CLAIMS)
