"""Many users at once, and input past the limits, against a server that the test starts on loopback."""

import gzip
import random
import resource
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.measuring import peak_gigabytes
from benchmarks.running import running_server
from tests.policies import FREQUENCY, policies

ROW = {"area": "South", "age": 25, "value": 12_000}
SPECS = [FREQUENCY, FREQUENCY | {"family": "tweedie", "power": 1.5, "response": "claim_amount"}]
VIEWS = ["relativities", "lift", "deviance", "actual-expected", "residuals"]


@pytest.mark.parametrize(("users", "seconds"), [(6, 3), pytest.param(20, 120, marks=pytest.mark.long)])
def test_many_users_get_the_answers_that_one_does(monkeypatch, tmp_path, users, seconds):
    monkeypatch.setenv("RATECRAFT_CACHE_BYTES", str(100 * 2**20))
    policies(20_000).to_csv(file := tmp_path / "book.csv", index=False)
    with running_server() as server:
        dataset = server.upload(file)

        def review(dataset, spec, view):
            model = server.fit(dataset, spec)
            plan = server.call("POST", "/plans", json={"models": [model["id"]]})["id"]
            server.client.get(f"/models/{model['id']}/{view}").raise_for_status()
            answers = [
                model["fit"]["deviance"],
                server.call("GET", f"/models/{model['id']}/lift")["summary"]["gini"],
                server.call("POST", f"/plans/{plan}/quote", json={"rows": [ROW]})["rows"][0]["rate"],
            ]
            server.call("DELETE", f"/plans/{plan}")
            server.call("DELETE", f"/models/{model['id']}")
            return answers

        alone, end = [review(dataset, spec, "lift") for spec in SPECS], time.monotonic() + seconds

        def user(seed):
            choose, reviews = random.Random(seed), 0
            while time.monotonic() < end and reviews < 1000:
                own, which = server.upload(file) if choose.random() < 0.3 else None, choose.randrange(len(SPECS))
                assert review(own or dataset, SPECS[which], choose.choice(VIEWS)) == pytest.approx(
                    alone[which], rel=1e-9
                )
                if own:
                    server.call("DELETE", f"/datasets/{own}")
                reviews += 1
            return reviews

        with ThreadPoolExecutor(users) as pool:
            reviews = sum(pool.map(user, range(users)))
        peak = peak_gigabytes(server.process_id)
    print(f"{reviews} reviews, peak {peak:.2f} GB")
    assert reviews >= users
    assert not peak > 1.5


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Only Linux can cap another process's memory.")
def test_input_past_the_limits_is_refused_under_a_memory_cap(monkeypatch, tmp_path):
    monkeypatch.setenv("RATECRAFT_MAX_FILE_BYTES", str(20 * 2**20))
    monkeypatch.setenv("RATECRAFT_MAX_ROWS", "100000")
    block = b"1,2\n" * 2**20
    (tmp_path / "gzip").write_bytes(gzip.compress(b"a,b\n") + gzip.compress(block) * 2000)
    with zipfile.ZipFile(tmp_path / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("book.csv", b"a,b\n" + block * 20)
    (tmp_path / "long").write_bytes(b"a,b\n" + block)
    (tmp_path / "wide").write_text("\n".join(",".join(f"{row}{n}" for n in range(3000)) for row in ("c", "1", "2")))
    (tmp_path / "large").write_bytes(b"a,b\n" + block * 6)
    policies(200).to_csv(tmp_path / "good", index=False)
    with running_server() as server:
        resource.prlimit(server.process_id, resource.RLIMIT_DATA, (3 * 2**30, 3 * 2**30))
        before = peak_gigabytes(server.process_id)
        for name in ("gzip", "zip", "long", "wide", "large"):
            reply = server.client.post("/api/v1/datasets", files={"file": (tmp_path / name).read_bytes()})
            assert reply.status_code == (413 if name == "large" else 422), name
            assert "limit" in reply.text
        assert peak_gigabytes(server.process_id) - before < 0.3
        assert server.fit(server.upload(tmp_path / "good"), FREQUENCY)["fit"]["rows"] == 200
