"""The tables and the plot of `benchmarks.retrieval`."""

from matplotlib.figure import Figure

from benchmarks.tables import table

OURS = "arcrec"


def fastest(results):
    """{(case, k, target): {family: its fastest result}}"""
    groups = {}
    for result in results:
        group = groups.setdefault((result["case"], result["k"], result["target"]), {})
        rival = group.setdefault(result["family"], result)
        if result["microseconds"] < rival["microseconds"]:
            group[result["family"]] = result
    return groups


def tables(results):
    approximate = fastest(result for result in results if result["target"] < 1)
    exact = fastest(result for result in results if result["target"] == 1)
    return f"{_table(approximate)}\n\n{_table(exact)}"


def _table(groups):
    families = _families(groups)
    rows = []
    for (case, k, target), group in groups.items():
        times = {family: result["microseconds"] for family, result in group.items()}
        cells = [f"{times[family]:,.1f}" if family in times else "" for family in families]
        lead = min(time for family, time in times.items() if family != OURS) / times[OURS]
        rows.append([case, k, target, f"{group[OURS]['recall']:.3f}", *cells, f"{lead:.1f}x"])
    return table(["Model", "k", "Recall", "arcrec's recall", *families, "Lead"], rows)


def _families(groups):
    return list(dict.fromkeys(family for group in groups.values() for family in group))


def plot(results, path):
    """One panel for each recall: every family's time, by model."""
    groups = fastest(result for result in results if result["target"] < 1)
    targets = sorted({target for _, _, target in groups})
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    panels = figure.subplots(1, len(targets), sharex=True, sharey=True)
    for panel, target in zip(panels, targets, strict=True):
        for family, marker in zip(_families(groups), "osD^vP", strict=False):
            points = [
                (group[family]["microseconds"], f"{case}, k = {k}")
                for (case, k, own), group in groups.items()
                if own == target and family in group
            ]
            size = 80 if family == OURS else 30
            panel.scatter(*zip(*points, strict=True), size, label=family, marker=marker, zorder=2)
        panel.set(title=f"Recall {target}", xlabel="Microseconds a query", xscale="log")
        panel.xaxis.set_major_formatter("{x:g}")
        panel.grid(which="both", alpha=0.3)
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.savefig(path, dpi=110)
