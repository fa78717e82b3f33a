"""What `documents` and `evaluate` do when they are about people's codes."""

from __future__ import annotations

import json
import logging
from argparse import Namespace

from topicpiece.analyses.codes import documents as coded
from topicpiece.analyses.codes import evaluation
from topicpiece.run import layout
from topicpiece.run.run import Run
from topicpiece.support.errors import InputError
from topicpiece.support.export import check_table_path, write_tables

log = logging.getLogger(__name__)


def documents(options: Namespace) -> None:
    if not (out := options.out):
        raise InputError("This table is too long to print. Name a file, as in --out sheet.csv.")
    check_table_path(out)
    layout.check_not_stored([out], options.run)
    given = options.random, options.draw_seed, options.codes
    filters = {"topic": options.topic, "where": options.where, "date_format": options.date_format}
    write_tables(coded.documents(Run.load(options.run), *given, **filters), out)
    log.info("Wrote %s", out)


def evaluate(options: Namespace) -> None:
    if len(options.codes) > 2:
        raise InputError("--codes takes one coder's sheet, or two. Compare more in pairs.")
    if any(map(vars(options).get, ("labels", "held_out", "measures", "llm", "data.path"))):
        raise InputError("--codes takes no other measure beside it. Ask for those separately.")
    if (out := options.out) and out.is_file():
        raise InputError(f"{out} is a file. Name a folder for the tables.")
    tables = evaluation.evaluate(Run.load(options.run), *options.codes)
    if out:
        out.mkdir(parents=True, exist_ok=True)
        for table in tables:
            table.save(out)
    if options.json:
        print(json.dumps({table.name: table.as_arrow().to_pylist() for table in tables}))
    else:
        print("\n\n".join(evaluation.for_reading(table).as_text() for table in tables))
