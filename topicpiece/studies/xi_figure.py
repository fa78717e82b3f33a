"""IntTM's Figure 2, from the tables `xi` and `xi_groups`."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from topicpiece.output.figures import Figure
from topicpiece.output.tables import Table
from topicpiece.studies.statistics import ALL, CHANCE

_MARKERS = "os^Dv<>p"


def xi_figure(lines: Table, groups: Table) -> Figure:
    """A row of panels for each task, and a column for each source."""
    panels: dict[tuple[str, str, str], list[tuple[str, float, float]]] = defaultdict(list)
    for task, who, source, model, corpus, xi, _, mean, *_ in groups.rows:
        if corpus != ALL:
            panels[task, who, source].append((model, xi, mean))
    fits = {tuple(row[:3]): row[5:7] for row in lines.rows if row[3] == ALL}
    tasks = sorted({place[:2] for place in panels}, reverse=True)
    sources = sorted({place[2] for place in panels}, reverse=True)
    models = sorted({model for points in panels.values() for model, _, _ in points})
    figure = Figure((1 + 4 * len(sources), 0.8 + 3 * len(tasks)), layout="constrained")
    every = figure.subplots(len(tasks), len(sources), squeeze=False, sharex=True, sharey=True)
    legend = {}
    for (task, who, source), points in panels.items():
        axes = every[tasks.index((task, who)), sources.index(source)]
        values = sorted({xi for _, xi, _ in points})
        boxes = [[mean for _, xi, mean in points if xi == value] for value in values]
        plain = {"manage_ticks": False, "showfliers": False, "medianprops": {"color": "black"}}
        axes.boxplot(boxes, positions=values, widths=0.16, **plain)
        for model, xi, mean in points:
            number = models.index(model)
            aside = 0.12 * ((number + 0.5) / len(models) - 0.5)
            style = f"C{number % 10}{_MARKERS[number % len(_MARKERS)]}"
            (legend[model],) = axes.plot(xi + aside, mean, style, alpha=0.7)
        if fit := fits.get((task, who, source)):
            (legend["regression"],) = axes.plot(values, fit[0] + fit[1] * np.array(values), "C3")
        legend["chance"] = axes.axhline(CHANCE[task], color="grey", linestyle=":")
        axes.set(xticks=values, ylim=(-0.04, 1.04))
        title = f"{task} intrusion, source: {source}\n{who}"
        axes.set_title(title, loc="left", fontsize="small", parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supylabel("share of intruders found", fontsize="medium")
    for axes in every[-1]:
        axes.set_xlabel("xi")
    drawn = figure.legend(legend.values(), legend, loc="outside lower left", frameon=False, ncols=3)
    for text in drawn.get_texts():
        text.set_parse_math(False)
    return figure
