"""Every REST route, page and command, on a small and a large book, slowest first."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.books import FACTORS, FREQUENCY, PURE_PREMIUM, SEVERITY, USUAL_TERMS, full_book, terms
from benchmarks.running import RATECRAFT, Server, running_server, timed

SIZES = (10_000, 1_000_000)
_SHOWN = 25
Times = dict[str, float]


class Tour:
    """Calls each write once, in an order that makes what later ones need, and then every read."""

    def __init__(self, server: Server, file: Path, row: dict[str, Any]) -> None:
        self.server, self.file, self.row = server, file, row
        self.times: Times = {}
        self.ids: dict[str, list[str]] = {}

    def write(self, method: str, route: str, id: str = "", body: Any = None, **more: Any) -> Any:
        seconds, reply = timed(self.server.call, method, route.replace("{id}", id), json=body, **more)
        self.times.setdefault(f"{method} {route}", seconds)
        return reply.get("id") if isinstance(reply, dict) else reply

    def send_file(self, route: str, id: str = "", content: bytes | None = None) -> Any:
        return self.write("POST", route, id, files={"file": ("book", content or self.file.read_bytes())})

    def make_things(self) -> None:
        write, split = self.write, {"steps": [{"kind": "split"}]}
        raw = self.send_file("/datasets")
        write("POST", "/datasets/sample")
        write("POST", "/datasets/rows", body={"rows": [self.row] * 100})
        roles = {
            "exposure": "exposure",
            "claim_count": "claim_count",
            "claim_amount": "claim_amount",
            "premium": "premium",
        }
        write("PUT", "/datasets/{id}/roles", raw, roles)
        write("POST", "/datasets/{id}/prepare/preview", raw, split)
        dataset = write("POST", "/datasets/{id}/prepare", raw, split)
        write("POST", "/datasets/{id}/replay", raw, {"like": dataset})
        write("POST", "/datasets/{id}/reading", raw, {})
        targets = (
            FREQUENCY,
            SEVERITY,
            PURE_PREMIUM,
            {"family": "binomial", "response": "renewed"},
            SEVERITY | {"family": "lognormal"},
        )
        models = [
            write("POST", "/models", body=target | {"dataset": dataset, "terms": USUAL_TERMS}) for target in targets
        ]
        simple = write(
            "POST", "/models", body=PURE_PREMIUM | {"dataset": dataset, "terms": terms("factor", *FACTORS[:4])}
        )
        edited = write("POST", "/models/{id}/edits", models[0], {"kind": "drop_term", "term": FACTORS[0]})
        write("POST", "/models/{id}/undo", edited)
        write("POST", "/models/{id}/restore", edited)
        write("PUT", "/models/{id}/note", edited, {"note": "Simpler"})
        write("POST", "/models/{id}/openings", edited, {"reason": "Timing"})
        write("POST", "/models/{id}/predict", edited, {"rows": [self.row]})
        self.send_file("/models/{id}/score", edited)
        write("POST", "/plans/premiums", body={"dataset": dataset})
        current = write("POST", "/plans", body={"models": [simple]})
        del self.times["POST /plans"]
        plan = write("POST", "/plans", body={"models": models[:2], "balance": True})
        book = self.server.call("GET", f"/plans/{plan}")["plan"]["book"]
        write("PUT", "/plans/{id}/basis", plan, {"book": book, "current": current})
        for route in ("/plans/{id}/edits/preview", "/plans/{id}/edits"):
            write("POST", route, plan, {"kind": "balance", "to": "current"})
        write("POST", "/plans/{id}/undo", plan)
        write("POST", "/plans/{id}/quote", plan, {"rows": [self.row]})
        self.send_file("/plans/{id}/score", plan)
        self.send_file(
            "/plans/import", content=self.server.client.get(f"/api/v1/plans/{plan}/export?format=csv").content
        )
        write("POST", "/plans/{id}/lock", current)
        for kind, id in (("datasets", raw), ("models", simple), ("plans", plan)):
            copy = write("POST", f"/{kind}/{{id}}/copy", id)
            write("PATCH", f"/{kind}/{{id}}", copy, {"name": "Copy"})
            write("DELETE", f"/{kind}/{{id}}", copy)
        job = self.server.call("GET", f"/datasets/{dataset}/preview", headers={"Prefer": "respond-async"})["id"]
        write("DELETE", "/jobs/{id}", job)
        self.ids = {"datasets": [dataset, raw], "models": models, "plans": [plan], "jobs": [job]}

    def read_everything(self, routes: list[str]) -> None:
        """On the first object to which each applies."""
        given = {"proposal": "?goal=frequency", "compare": "?model={}&model={}".format(*self.ids["models"][::2])}
        for route in routes:
            query = "" if route.startswith("/plans") else given.get(route.rsplit("/", 1)[1], "")
            for id in self.ids.get(route.split("/")[1], [""]):
                url = f"/api/v1{route.replace('{id}', id)}{query}"
                seconds, reply = timed(self.server.client.get, url)
                if reply.is_success:
                    self.times[f"GET {route}"] = seconds
                    self.times[f"again GET {route}"] = timed(self.server.client.get, url)[0]
                    break

    def visit_pages(self) -> None:
        """Follows links from the lists, with a copy's cold caches. A page is timed to its first paint."""
        ids = [self.server.call("POST", f"/{kind}/{self.ids[kind][0]}/copy")["id"] for kind in ("models", "plans")]
        waiting = ["/datasets", "/models", "/plans", f"/models/{ids[0]}", f"/plans/{ids[1]}", "/explore"]
        wanted = {*ids, self.ids["datasets"][0]}
        while waiting:
            url = waiting.pop()
            name = "page " + re.sub(r"\b[0-9a-f]{12}\b", "{id}", url.split("?")[0])
            if name in self.times:
                continue
            self.times[name], reply = timed(self.server.client.get, url)
            pages = [reply.raise_for_status().text]
            for text in pages:
                pages += [self.server.client.get(job).text for job in re.findall(r'hx-get="(/jobs/\w+)"', text)]
            links = [
                link.replace("&amp;", "&") for link in re.findall(r'href="(/(?!api/|static/)[^"]+)"', "".join(pages))
            ]
            waiting += [link for link in links if set(re.findall(r"\b[0-9a-f]{12}\b", link)) <= wanted]


def _commands(file: Path) -> Iterator[tuple[str, float]]:
    spec, model = file.with_name("spec.json"), file.with_name("model.json")
    spec.write_text(json.dumps(FREQUENCY | {"terms": USUAL_TERMS}))
    for command in (
        ["--help"],
        ["fit", file, spec, "--save", model],
        ["score", model, file, "-o", file.with_name("rated.csv")],
    ):
        yield (
            f"ratecraft {command[0]}",
            timed(subprocess.run, [*RATECRAFT, *command], check=True, capture_output=True)[0],
        )


def _times_for(rows: int) -> Times:
    book = full_book(rows).assign(
        renewed=lambda book: (book["score_1"] > 0) * 1, year=lambda book: 2020 + book.index % 5
    )
    with TemporaryDirectory() as folder, running_server() as server:
        book.to_parquet(file := Path(folder, "book.parquet"))
        paths = server.client.get("/openapi.json").json()["paths"]
        routes = [f"{method.upper()} {path.removeprefix('/api/v1')}" for path in paths for method in paths[path]]
        tour = Tour(server, file, json.loads(book.head(1).to_json(orient="records"))[0])
        tour.make_things()
        tour.read_everything([route[4:] for route in routes if route.startswith("GET")])
        tour.visit_pages()
        if missed := [route for route in routes if route not in tour.times]:
            print(f"Not timed: {', '.join(missed)}", file=sys.stderr)
        return tour.times | dict(_commands(file)) | {"start to first page": server.seconds_to_first_page}


def main() -> None:
    small, large = map(_times_for, SIZES)
    kinds = {
        "REST": ("GET", "POST", "PUT", "PATCH", "DELETE"),
        "REST, seen again": ("again",),
        "First paint": ("page",),
        "Commands": ("ratecraft", "start"),
    }
    for title, starts in kinds.items():
        names = sorted((name for name in large if name.startswith(starts)), key=lambda name: -large[name])
        print(f"{f'{title}: the slowest of {len(names)}':56}" + "".join(f"{rows:>11,}" for rows in SIZES))
        for name in names[: _SHOWN if title == "REST" else 6]:
            print(f"  {name:54}{small.get(name, float('nan')):9.3f} s{large[name]:9.3f} s")
