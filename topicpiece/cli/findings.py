"""The commands that only read a finished run. They import torch only where an option needs it."""

from __future__ import annotations

import logging
from argparse import Namespace

from topicpiece.analyses import analysis
from topicpiece.analyses import documents as typical
from topicpiece.analyses.finding import Finding
from topicpiece.cli.options import given_device
from topicpiece.cli.paths import check_suffixes
from topicpiece.output import tables
from topicpiece.run import layout
from topicpiece.run.run import Run
from topicpiece.support.errors import InputError
from topicpiece.support.export import write_table
from topicpiece.support.options import options_of

log = logging.getLogger(__name__)

_PRINTED_CHARACTERS = 200


def analyse(options: Namespace) -> None:
    function = analysis(options.analysis)
    given = {name: getattr(options, name) for name in options_of(function, after=1)}
    if "documents" in given and options.run.is_file():
        raise InputError(
            f"{options.run} is a file. Name the run's folder, and give a table from transform with "
            "--documents."
        )
    _show(function(_load(options), **given), options)


def documents(options: Namespace) -> None:
    if (options.random, options.draw_seed, options.codes) != (None, None, None):
        from topicpiece.cli import codes

        codes.documents(options)
        return
    outs = [options.out] if options.out else []
    check_suffixes(outs, (*tables.SUFFIXES, ".parquet"))
    layout.check_not_stored(outs, options.run)
    run, out = _load(options), options.out
    table = typical.documents(run, options.topic, options.top, options.where, options.date_format)
    if not out:
        print(typical.for_reading(run, table, _PRINTED_CHARACTERS, options.where).as_text())
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    if out.suffix.lower() in (".csv", ".parquet"):
        write_table(table, out)
    else:
        typical.for_reading(run, table, where=options.where).write(out)
    log.info("Wrote %s", out)


def methods(options: Namespace) -> None:
    from topicpiece.analyses import methods as described

    print(described.methods(Run.load(options.run)))


def _load(options: Namespace) -> Run:
    return Run.load(options.run, given_device(options))


def _show(finding: Finding, options: Namespace) -> None:
    """Print the table, or write it and the figure to the files of `--out`."""

    check_suffixes(options.out, (*tables.SUFFIXES, *tables.FIGURE_SUFFIXES))
    layout.check_not_stored(options.out, options.run)
    drawings = [
        p.with_suffix("") for p in options.out if p.suffix.lower() in tables.FIGURE_SUFFIXES
    ]
    for path in options.out:
        path.parent.mkdir(parents=True, exist_ok=True)
        if finding.drawn and path.suffix.lower() == ".csv" and path.with_suffix("") in drawings:
            finding.drawn().write(path)
        elif path.suffix.lower() in tables.SUFFIXES:
            finding.table().write(path)
        else:
            from topicpiece.output.figures import write_figure  # matplotlib is slow to import

            write_figure(finding.figure(), path)
        log.info("Wrote %s", path)
    if not options.out:
        print(finding.table().as_text())
