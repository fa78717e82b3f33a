"""`python -m benchmarks [NAME...] --data FOLDER`."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

import torch

from benchmarks import (
    added,
    against_script,
    at_once,
    baselines,
    billion,
    calibration,
    chance,
    cleaning,
    coded,
    command,
    default_speed,
    embedded,
    embedding,
    experiment,
    keywords,
    large_runs,
    names,
    planted_effects,
    probabilities,
    published,
    quality,
    reading,
    row_updates,
    sampling,
    scale,
    served,
    short_texts,
    stages,
    table_two,
    training,
    trust,
    uniqueness,
    updates,
)
from benchmarks.corpora import Corpora
from topicpiece.settings import DEVICES
from topicpiece.support.devices import choose_device, device_name

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(training.throughput, training.epoch, published.to_quality, training.wide),
        *(row_updates.row_updates, stages.counting, stages.coherence, stages.recovery),
        *(command.command, command.whole_fit, quality.un, uniqueness.uniqueness),
        *(scale.scale, scale.scale_100, scale.ten_million, billion.billion),
        *(against_script.against_script, default_speed.one_pass),
        *(trust.trust, trust.elsewhere, trust.defaults, trust.topic_count),
        *(trust.trust_short, short_texts.short_texts),
        *(names.titles, names.xi, names.pixels, names.human_labels),
        *(planted_effects.coverage, large_runs.large_runs, embedding.embedding),
        *(experiment.shuffled_treatments, experiment.across_seeds, chance.weak_topics),
        *(calibration.calibration, calibration.rerankers),
        *(probabilities.missing_articles, probabilities.quotable),
        *(coded.coded_shares, coded.coded_effects),
        *(updates.new_themes, updates.by_year),
        *(baselines.baselines, baselines.sawetm, table_two.table_two, table_two.figure_two),
        *(keywords.keyword_classes, keywords.keyword_trends, added.added_topics),
        added.added_to_un,
        embedded.embedded,
        *(sampling.sweeps, sampling.sources, cleaning.cleaning, reading.reading),
        *(served.served, at_once.at_once),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Prints Markdown tables.")
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--data", type=Path, default=os.environ.get("TOPICPIECE_DATA"))
    parser.add_argument("--device", choices=DEVICES, default="auto")
    options = parser.parse_args()
    if options.data is None:
        parser.error("name the folder of corpora with --data or TOPICPIECE_DATA")
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    device, corpora = choose_device(options.device), Corpora(options.data)
    processor = torch.cpu.get_capabilities().get("cpu_name", "a CPU")
    threads = torch.get_num_threads()
    print(f"{device_name(device)}; {processor}, {threads} threads; torch {torch.__version__}")
    for name in options.names or BENCHMARKS:
        BENCHMARKS[name](corpora, device)


if __name__ == "__main__":
    main()
