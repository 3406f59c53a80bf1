import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event, Thread

import pytest

from app import admission, memory
from app.admission import one_turn, reserve
from app.errors import Conflict
from app.settings import Limits


@pytest.fixture(autouse=True)
def _budget():
    admission.use(Limits(work_bytes=1000))
    yield
    admission.use(Limits())


def all_end(*works):
    ended = []
    threads = [Thread(target=lambda work=work: ended.append(one_turn()(work)()), daemon=True) for work in works]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(10)
    return len(ended) == len(works)


def test_work_under_way_stays_within_the_budget():
    held, totals = [], []

    @one_turn()
    def work(size):
        reserve(size, "This")
        held.append(size)
        time.sleep(0.005)
        totals.append(sum(held.copy()))
        held.remove(size)

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(work, [100, 900, 400, 300, 600, 1000] * 8))
    assert max(totals) == 1000


def test_work_that_all_wants_more_does_not_deadlock():
    together = Barrier(3)

    def work():
        reserve(300, "This")
        together.wait()
        with one_turn():
            reserve(1000, "This")

    assert all_end(work, work, work)


def test_work_that_others_need_from_the_cache_does_not_wait_for_them():
    admitted, computing = Event(), Event()

    def compute():
        computing.set()
        reserve(900, "This")

    def first():
        admitted.wait()
        memory.remember("admission", "shared", compute)

    def second():
        reserve(900, "This")
        admitted.set()
        computing.wait()
        memory.remember("admission", "shared", compute)

    assert all_end(first, second)
    memory.forget("admission")


def test_light_work_passes_and_requests_cannot_take_every_thread(monkeypatch):
    monkeypatch.setattr(admission, "MOST_WAITING_REQUESTS", 0)
    with one_turn(), ThreadPoolExecutor(1) as pool:
        reserve(1000, "This")
        pool.submit(one_turn()(reserve), 5, "This").result(10)
        with pytest.raises(Conflict):
            pool.submit(one_turn()(reserve), 500, "This").result(10)


def test_a_container_limits_the_default(monkeypatch, tmp_path):
    (tmp_path / "memory.max").write_text("1000\n")
    monkeypatch.setattr(admission, "_CONTAINER_LIMITS", [tmp_path / "memory.max"])
    assert admission._budget_of(Limits()) == 600
