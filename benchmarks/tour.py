"""A visit to every route and page of a server, each timed."""

import re
from pathlib import Path
from typing import Any

from benchmarks.books import FACTORS, FREQUENCY, PURE_PREMIUM, SEVERITY, USUAL_TERMS, terms
from benchmarks.measuring import timed
from benchmarks.running import Server

Times = dict[str, float]
_PASSWORD = "only for this timing"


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
            "date": "start_date",
        }
        write("PUT", "/datasets/{id}/roles", raw, roles)
        write("POST", "/datasets/{id}/prepare/suggest", raw, {"kind": "cap"})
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
        override = {"kind": "override", "table": FACTORS[0], "relativities": {"L001": 1.3}, "reason": "Timing"}
        write("POST", "/plans/{id}/edits", plan, override)
        write("POST", "/plans/{id}/departures", plan)
        write("POST", "/models/suggest", body=FREQUENCY | {"dataset": dataset})
        write("POST", "/models/{id}/zones", models[0], {"column": FACTORS[-1], "zones": 8})
        challengers, trend = self._make_challengers(models), self._make_trend(dataset, plan)
        for kind, id in (("datasets", raw), ("models", simple), ("plans", plan), ("trends", trend)):
            copy = write("POST", f"/{kind}/{{id}}/copy", id)
            write("PATCH", f"/{kind}/{{id}}", copy, {"name": "Copy"})
            write("DELETE", f"/{kind}/{{id}}", copy)
        job = self.server.call("GET", f"/datasets/{dataset}/preview", headers={"Prefer": "respond-async"})["id"]
        write("DELETE", "/jobs/{id}", job)
        self.ids = {"datasets": [dataset, raw], "models": models, "plans": [plan], "jobs": [job]}
        self.ids |= {"challengers": challengers, "trends": [trend]}

    def _make_challengers(self, models: list[str]) -> list[str]:
        boosted = self.write("POST", "/challengers", body={"model": models[0]})
        trees = [self.write("POST", "/challengers", body={"model": models[3], "kind": "tree"}) for _ in range(2)]
        self.write("DELETE", "/challengers/{id}", trees[1])
        self.write("POST", "/challengers/{id}/predict", boosted, {"rows": [self.row]})
        self.send_file("/challengers/{id}/score", boosted)
        return [boosted, trees[0]]

    def _make_trend(self, dataset: str, plan: str) -> str:
        trend = self.write("POST", "/trends", body={"dataset": dataset, "measure": "frequency"})
        self.write("POST", "/trends/{id}/edits", trend, {"horizon": 6})
        self.write("POST", "/trends/{id}/apply", trend, {"effective": "2026-01-01", "plan": plan})
        return str(trend)

    def manage_accounts(self) -> None:
        """Last, since from the first account on every request needs a token."""
        write, client = self.write, self.server.client
        write("POST", "/accounts", body={"name": "timer", "password": _PASSWORD, "role": "administrator"})
        client.post("/sign-in", data={"name": "timer", "password": _PASSWORD}).raise_for_status()
        other = write("POST", "/accounts", body={"name": "other", "password": _PASSWORD})
        write("PATCH", "/accounts/{id}", other, {"role": "viewer"})
        write("DELETE", "/accounts/{id}", other)
        write("DELETE", "/tokens/{id}", write("POST", "/tokens", body={"name": "Timing"}))
        write("PUT", "/me/password", body={"current": _PASSWORD, "password": _PASSWORD.upper()})

    def read_everything(self, routes: list[str]) -> None:
        """On the first object to which each applies."""
        given = {"proposal": "?goal=frequency", "compare": "?model={}&model={}".format(*self.ids["models"][::2])}
        given["factor"] = "?effective=2026-01-01"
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
        waiting = ["/datasets", "/models", "/plans", f"/models/{ids[0]}", f"/plans/{ids[1]}", "/explore", "/trends"]
        wanted = {*ids, self.ids["datasets"][0], self.ids["challengers"][0], self.ids["trends"][0]}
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
