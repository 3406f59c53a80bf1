"""How a challenger was grown: its pruning, its out-of-bag error or its early stopping."""

from typing import Any

from app.analyses.analysis import Analysis, NoOptions
from app.analyses.challenger.subject import ChallengerOnData
from app.challengers.tree import Node
from app.charts.chart import ACCENT, OBSERVED, Chart, axis, chart, line, plain, points
from app.errors import counted
from app.result import Notice, Result, Table, heading, result_of, show, table_of_columns, table_of_rows

_LONGEST_LABEL = 34
_PATH = [
    heading("leaves", "Leaves", "count"),
    heading("complexity", "Complexity", "varied"),
    heading("training", "Training"),
    heading("cross_validated", "Cross-validated"),
    heading("is_chosen", "Chosen", "text"),
]


def growth(subject: ChallengerOnData, options: NoOptions) -> Result:
    """A tree's rules and pruning, a forest's out-of-bag error, or the held-out error of each round of boosting."""
    challenger = subject.challenger
    if challenger.options.kind == "tree":
        return _tree(subject)
    errors, trees, notices = challenger.errors, challenger.trees, []
    change = f"from {show(errors[0])} with no trees to {show(errors[trees])}"
    if challenger.options.kind == "boosting":
        label = "Held-out"
        conclusion = (
            f"Boosting did best after {counted(trees, 'round')} on policies held out of the training rows: their "
            f"mean deviance went {change}. That many rounds were then grown on all the training rows."
        )
        if trees == len(errors) - 1:
            notices.append(Notice(code="not_stopped", message="It was still improving at its last round. Allow more."))
    else:
        label = "Out-of-bag"
        conclusion = f"Over {counted(trees, 'tree')}, the out-of-bag mean deviance went {change}."
    figures = {
        heading("trees", "Trees", "count"): trees,
        heading("error", f"{label} mean deviance"): errors[trees],
        heading("change", "Against no trees", "change"): errors[trees] / errors[0] - 1 if errors[0] else None,
    }
    return result_of(conclusion, figures, {"errors": errors_table(label, errors)}, notices)


def errors_table(label: str, errors: list[float]) -> Table:
    columns = {heading("trees", "Trees", "count"): range(len(errors)), heading("error", "Mean deviance"): errors}
    return table_of_columns(f"{label} deviance", columns).folded()


def errors_chart(table: Table, trees: int) -> Chart:
    errors = table.values("error")
    traces = [line(table.title, table.values("trees"), errors), points("Chosen", [trees], [errors[trees]], OBSERVED)]
    return chart(table.title, traces, axis("Trees"), axis("Mean deviance", hoverformat=",.6~r"))


def _tree(subject: ChallengerOnData) -> Result:
    nodes, subtrees = subject.challenger.nodes, subject.challenger.subtrees
    rates = [node.rate for node in nodes if node.is_leaf]
    columns = [
        heading("outline", "Rule", "text"),
        heading("rule", "Own rule", "text", shown=False),
        heading("parent", "Parent", "count", shown=False),
        heading("weight", subject.volume_name, "amount"),
        heading("observed", "Actual"),
        heading("rate", "Rate", shown=False),
        heading("leaf_rate", "Leaf's rate"),
    ]
    rows = [
        {**dict(node), "outline": outline, "leaf_rate": node.rate if node.is_leaf else None}
        for node, outline in zip(nodes, _outlines(nodes), strict=True)
    ]
    note = "A leaf's rate is drawn toward the average by about one claim's worth, so that none is zero."
    tables = {
        "tree": table_of_rows("Rules", columns, rows, note),
        "pruning": table_of_rows("Pruning", _PATH, map(dict, subtrees), "Errors are mean deviances.").folded(),
    }
    conclusion = (
        f"Pruning keeps {len(rates)} of {subtrees[-1].leaves} leaves, with rates from {show(min(rates))} to "
        f"{show(max(rates))}."
        if len(rates) > 1
        else "No split is worth keeping, so the tree gives every row the average rate."
    )
    return result_of(conclusion, {heading("leaves", "Leaves", "count", shown=False): len(rates)}, tables)


def _outlines(nodes: list[Node]) -> list[str]:
    """Each rule indented under its parent, with spaces that a page does not collapse."""
    outlines, indents = [nodes[0].rule], [""]
    for place, node in enumerate(nodes[1:], 1):
        assert node.parent is not None
        is_first = node.parent == place - 1
        outlines.append(f"{indents[node.parent]}{'├' if is_first else '└'}\u00a0{node.rule}")
        indents.append(indents[node.parent] + ("│\u2003" if is_first else "\u2002\u2003"))
    return outlines


def draw(result: Result) -> list[Chart]:
    if "tree" not in result.tables:
        return [errors_chart(result.tables["errors"], int(str(result.summary["trees"])))]
    path, chosen = result.tables["pruning"], result.tables["pruning"].where("is_chosen", True)
    traces = [
        line("Training", path.values("leaves"), path.values("training"), OBSERVED),
        line("Cross-validated", path.values("leaves"), path.values("cross_validated"), ACCENT),
        points("Chosen", chosen.values("leaves"), chosen.values("cross_validated"), "var(--text)"),
    ]
    return [_tree_chart(result.tables["tree"]), chart("Pruning", traces, axis("Leaves"), axis("Mean deviance"))]


def _tree_chart(table: Table) -> Chart:
    """Every leaf has the same height, so that a small segment can still be read."""
    rules, rates = table.values("rule"), table.values("rate")
    short = [rule if len(rule) <= _LONGEST_LABEL else f"{rule[: _LONGEST_LABEL - 1]}…" for rule in rules]
    trace: dict[str, Any] = {
        "type": "icicle",
        "ids": [f"node {place}" for place in range(len(rules))],
        "parents": ["" if parent is None else f"node {parent}" for parent in table.values("parent")],
        "labels": [f"{plain(rule)} → {show(rate)}" for rule, rate in zip(short, rates, strict=True)],
        "hovertext": [plain(rule) for rule in rules],
        "hoverinfo": "text",
        "sort": False,
        "textposition": "middle left",
        "textfont": {"color": "#1a212b", "size": 12},
        "tiling": {"pad": 0},
        "leaf": {"opacity": 1},
        "marker": {"colors": rates, "cmid": rates[0], "colorscale": [[0, "#6fa8ee"], [0.5, "#f1f2f4"], [1, "#f0a73a"]]},
    }
    layout = {"margin": {"l": 10, "r": 10, "t": 26, "b": 6}}
    return Chart("The tree and its rates. Click a branch to enlarge it", {"data": [trace], "layout": layout})


GROWTH = Analysis("growth", "Growth", NoOptions, growth, draw)
