"""Whatever befalls the server, nothing acknowledged is lost and nothing partial is visible."""

import random
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx2
import pytest

from tests.policies import FREQUENCY, policies
from tests.proof.server import Server

BOOK = policies(5000).to_csv(index=False).encode()
ROWS = {"rows": [{"area": "South", "age": 40, "value": 9000}]}


class User:
    """Repeats three kinds of work, and remembers what the server acknowledged."""

    def __init__(self, api):
        self.book = api.upload(BOOK)
        self.model = api.fit(self.book)
        self.rate = self.predict(api, self.model["id"])
        self.plan = api.post("/plans", {"models": [self.model["id"]]})
        self.datasets, self.models, self.inspected = {self.book["id"]}, {self.model["id"]}, set()
        self.edits = 0
        self.work = (self.upload, self.fit, self.edit)

    def upload(self, api):
        self.datasets.add(api.upload(BOOK)["id"])

    def fit(self, api):
        self.models.add(api.fit(self.book)["id"])

    def edit(self, api):
        body = {"kind": "override", "table": "area", "relativities": {"South": 2 + self.edits}, "reason": "Test"}
        api.post(f"/plans/{self.plan['id']}/edits", body, 200)
        self.edits += 1

    def predict(self, api, id):
        return api.post(f"/models/{id}/predict", ROWS, 200)["rows"][0]["rate"]

    def check(self, api, unanswered):
        """Of each kind, `unanswered` requests may have been stored without a reply. Those must be whole too."""
        datasets, models = ({each["id"] for each in api.get(path)} for path in ("/datasets", "/models"))
        for acknowledged, stored in ((self.datasets, datasets), (self.models, models)):
            assert acknowledged <= stored
            assert len(stored - acknowledged) <= unanswered
        for id in datasets - self.inspected:
            assert api.get(f"/datasets/{id}")["content_hash"] == self.book["content_hash"]
            assert api.get(f"/datasets/{id}/reading")["file_name"] == "book.csv"
            assert api.get(f"/datasets/{id}/preview")["tables"] == self.preview(api)
        for id in models - self.inspected:
            assert self.predict(api, id) == pytest.approx(self.rate, rel=1e-9)
        path = f"/plans/{self.plan['id']}"
        edits = api.get(path)["revision"] - self.plan["revision"]
        assert self.edits <= edits <= self.edits + unanswered
        if edits:
            areas = {"rows": [ROWS["rows"][0] | {"area": area} for area in ("South", "North")]}
            south, north = api.post(f"{path}/quote", areas, 200)["rows"]
            assert south["rate"] / north["rate"] == pytest.approx(1 + edits)
        self.datasets, self.models, self.edits, self.inspected = datasets, models, edits, datasets | models

    def preview(self, api):
        return api.get(f"/datasets/{self.book['id']}/preview")["tables"]


def until_killed(work, api):
    with suppress(httpx2.TransportError):
        while True:
            work(api)


@pytest.mark.parametrize("kills", [2, pytest.param(50, marks=pytest.mark.long)])
def test_kills_lose_nothing(settings, api, kills):
    moments, user = random.Random(kills), User(api)
    for _ in range(kills):
        with ThreadPoolExecutor(3) as pool, Server(settings.data_dir) as server:
            user.check(server.api, unanswered=1)
            # A first fit loads libraries, and would take up every moment.
            user.fit(server.api)
            busy = [pool.submit(until_killed, work, server.api) for work in user.work]
            time.sleep(moments.uniform(0.05, 0.8))
            server.kill()
            for each in busy:
                each.result()
    user.inspected = set()
    user.check(api, unanswered=1)
    assert min(len(user.datasets), len(user.models), user.edits) >= kills // 5
    print(f"\n{kills} kills: {len(user.datasets)} datasets, {len(user.models)} models and {user.edits} edits, whole")


@contextmanager
def size_limit(server, _):
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (20_000, limits[1]))
    yield
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)


@contextmanager
def filler(_, disk):
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(9 << 20))
    yield
    (disk / "filler").unlink()


@pytest.fixture
def disk(fill, tmp_path):
    if fill is not filler:
        yield tmp_path
        return
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", tmp_path], check=False).returncode:
        pytest.skip("Mounting a small disk is not allowed here.")
    yield tmp_path
    subprocess.run(["umount", tmp_path], check=True)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Needs Linux")
@pytest.mark.parametrize("fill", [size_limit, pytest.param(filler, marks=pytest.mark.long)])
def test_a_full_disk_is_explained_and_loses_nothing(disk, fill):
    with Server(disk / "data", TMPDIR=str(disk)) as server:
        api, user = server.api, User(server.api)
        user.edit(api)
        user.check(api, unanswered=0)
        with fill(server, disk):
            # The larger upload fails while it is still being received.
            refusals = [api.upload(content, status=507) for content in (BOOK, BOOK * 8)]
            refusals += [api.post("/models", FREQUENCY | {"dataset": user.book["id"]}, 507)]
            refusals += [api.post(f"/plans/{user.plan['id']}/undo", status=507)]
            assert all("disk is full" in each["cause"] for each in refusals)
            user.inspected = set()
            user.check(api, unanswered=0)
        assert {each.name for each in (disk / "data" / "datasets").iterdir()} == user.datasets
        for work in user.work:
            work(api)
    with Server(disk / "data") as server:
        user.inspected = set()
        user.check(server.api, unanswered=0)
