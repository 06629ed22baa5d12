import pytest
import sqlalchemy as sa

import epidash as ed
from tests.datasets.sources.claims import CLAIMS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("claims [2020]")
    CLAIMS.to_parquet(folder / "whole.parquet")
    (folder / "parts").mkdir()
    for name, part in CLAIMS.groupby(CLAIMS.index % 2):
        part.to_csv(folder / "parts" / f"{name}.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def in_postgres(new_postgres_database):
    url = sa.make_url(new_postgres_database()).set(drivername="postgresql+psycopg")
    engine = sa.create_engine(url)
    CLAIMS.to_sql("claims", engine, index=False)
    engine.dispose()
    return ed.Source(
        location=url.set(drivername="postgres").render_as_string(False), table="claims"
    )


@pytest.fixture(params=["Parquet", "CSV folder", "PostgreSQL"])
def source(request, folder):
    if request.param == "PostgreSQL":
        return request.getfixturevalue("in_postgres")
    return ed.Source(
        location=str(folder / ("whole.parquet" if request.param == "Parquet" else "parts"))
    )
