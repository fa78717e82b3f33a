"""A fitted model's documents, its report, and a table and a figure for each analysis."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from topicpiece.analyses import ANALYSES, analysis
from topicpiece.analyses import documents as typical
from topicpiece.analyses.codes import documents as coded
from topicpiece.analyses.codes.evaluation import evaluate
from topicpiece.analyses.methods import methods
from topicpiece.estimator.fitted import Fitted
from topicpiece.inputs.python import as_documents
from topicpiece.knowledge.llm.asking import open_llm
from topicpiece.pipeline import publish
from topicpiece.pipeline.curate import with_report
from topicpiece.pipeline.evaluate import evaluate_model
from topicpiece.pipeline.transform import tables_of, with_texts
from topicpiece.report.notebook import Report
from topicpiece.run.documents import attributes_of
from topicpiece.run.run import Run, load_topics
from topicpiece.run.sources import Sources
from topicpiece.server.serving import Server
from topicpiece.support import console
from topicpiece.support.devices import choose_device
from topicpiece.support.errors import InputError
from topicpiece.support.files import expanded
from topicpiece.topics.checks import Checks


class Findings(Fitted):
    _server: Server | None = None

    def document_table(
        self,
        X: Any = None,
        *,
        embeddings: Any = None,
        metadata: Any = None,
        vocabulary: Any = None,
        with_text: bool = False,
    ) -> pd.DataFrame:
        """The content of `documents.parquet`, or the same for new documents, given as to `fit`.

        It has a row for each document, with its metadata, its shares as `topic_0` and so on, its
        `main_topic` and `main_title`, and its `novelty`. `with_text` adds its `text`.
        """
        run, device = self._fitted, self.device
        if X is None:
            tables, sources = run.document_tables(), run.sources
        else:
            documents = self._documents(X, vocabulary, metadata)
            given = documents, self._embeddings(embeddings), choose_device(device)
            tables, sources = tables_of(run.model, run.results, *given), Sources.of(documents, True)
        return _frame(with_texts(tables, sources) if with_text else tables)

    def evaluate(
        self,
        codes: Any = None,
        second: Any = None,
        *,
        measures: Sequence[str] = (),
        labels: str | None = None,
        held_out: Any = None,
        metadata: Any = None,
        embeddings: Any = None,
        reference: Any = None,
        llm: str | None = None,
        llm_url: str | None = None,
    ) -> dict[str, Any]:
        """The scores, as `topicpiece evaluate --json` gives them, or how well codes are predicted.

        Args:
            codes: people's, as a coded sheet or a column. The result is then the tables `codes`
                and `confusion`.
            second: another coder's, for a table of their `agreement` too.
            measures: further ones, such as `["npmi@15", "td@25"]`.
            labels: a column of the fit's metadata, for purity, NMI and F1.
            held_out: texts to score in place of the fit's test rows.
            metadata: the columns of `held_out`, with the labels.
            embeddings: your own, of `held_out`.
            reference: texts to count coherence on.
            llm: the language model for `word_intrusion` and `topic_intrusion`.
            llm_url: its server, if it has one.
        """
        run, device = self._fitted, choose_device(self.device)
        checks = Checks(
            None if reference is None else as_documents(reference),
            measures=[measures] if isinstance(measures, str) else tuple(measures),
            labels=labels,
            held_out=None if held_out is None else self._documents(held_out, None, metadata),
            llm=open_llm(llm, llm_url, device),
        )
        if codes is not None:
            if checks != Checks():
                raise InputError(
                    "codes takes no other measure beside it. Ask for those separately."
                )
            return {t.name: t.as_arrow().to_pandas() for t in evaluate(run, codes, second)}
        checks = replace(checks, embeddings=self._embeddings(embeddings))
        given = run.model.record.settings.recovery, device, checks, run.columns, run.sources
        with console.progress(self.verbose):
            results = evaluate_model(run.model, run.data, *given)
        return {**results.metrics, "topics": results.topics}

    def documents(
        self,
        topic: int | str | None = None,
        top: int = 20,
        where: str | None = None,
        *,
        date_format: str | None = None,
        random: int | None = None,
        seed: int | None = None,
        codes: Any = None,
    ) -> pd.DataFrame:
        """The `top` most typical distinct texts of the `topic` with this number, or of each.

        `topic="none"` gives those that fit no topic. `where` is a condition on the metadata, such
        as `rating <= 2`. `date_format` is as for `prevalence`.

        `random` gives a sheet of that many texts to code instead, drawn with `seed`. It keeps the
        `codes` of an earlier sheet. `codes` alone gives every text's predicted code.
        """
        if any(option is not None for option in (random, seed, codes)):
            filters = {"topic": topic, "where": where, "date_format": date_format}
            return _frame(coded.documents(self._fitted, random, seed, codes, **filters))
        return typical.documents(self._fitted, topic, top, where, date_format).to_pandas()

    def methods(self) -> str:
        """A paragraph on this model for a paper, its references, and how to fit it again."""
        return methods(self._fitted)

    def report(
        self,
        by: str | int | Sequence[str | int] | None = None,
        *,
        period: str | None = None,
        date_format: str | None = None,
        cluster: str | int | None = None,
        formula: str | None = None,
    ) -> Report:
        """The interactive report, which a notebook shows. Its `save` writes it to a file.

        `by` names columns of the metadata, and `period`, `date_format` and `cluster` are as for
        `prevalence`. With a `formula` the report shows its `effects`.
        """
        options: dict[str, Any] = {"by": [by] if isinstance(by, str | int) else by}
        options |= {"period": period, "date_format": date_format}
        options |= {"cluster": cluster, "formula": formula}
        return Report(publish.report_page(with_report(self._fitted, options)))

    def open(self, path: str | Path | None = None, *, port: int = 0) -> Server:
        """Serve the page in which you read, mend and code the texts. A notebook shows it.

        Edits and codes go to the run folder at `path`, to which the model is first saved if there
        is none. By default it is the folder that the model was last loaded from or saved to. The
        model follows the page's edits, until you change it here. The result has the page's
        `address`, on 127.0.0.1 and `port` or any free one. Its `close` stops it, as does the next
        call of this.
        """
        held, folder = self._fitted, self._folder if path is None else expanded(path).absolute()
        if folder is None:
            raise InputError('The page saves your work in a folder. Name one: open("run").')
        if not folder.exists():
            publish.save(held, folder, overwrite=False)
        stored, results = load_topics(folder)
        if (stored.mark, results.topics) != (held.model.mark, held.results.topics):
            raise InputError(
                f"{folder} has other topics than this model. To open those, use TopicModel.load. "
                "To replace them, first save this model there with overwrite=True."
            )
        self._folder = folder

        def follow(run: Run) -> None:
            nonlocal held
            if self._run is held:
                self._hold(held := run)

        if self._server:
            self._server.close()
        self._server = Server(folder, choose_device(self.device), port, framed=True, follow=follow)
        return self._server


def add_analyses(owner: type) -> None:
    for name in ANALYSES:
        # `topics` would be too like `topics_`.
        _add_method(owner, "topic_table" if name == "topics" else name, analysis(name), _table)
        _add_method(owner, f"plot_{name}", analysis(name), _figure)


def _add_method(
    owner: type, name: str, function: Callable[..., Any], result: Callable[..., Any]
) -> None:
    """An analysis as a method: `self` takes the run's place, and `result`'s docstring leads."""

    def method(self: Fitted, *arguments: Any, **options: Any) -> Any:
        return result(function(self._fitted, *arguments, **options))

    run, *others = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in (run.replace(name="self"), *others)]
    vars(method)["__signature__"] = inspect.Signature(bare)
    method.__name__, method.__qualname__ = name, f"{owner.__name__}.{name}"
    method.__doc__ = f"{result.__doc__} {inspect.getdoc(function)}"
    setattr(owner, name, method)


def _frame(parts: Iterable[pa.Table]) -> pd.DataFrame:
    table = pa.concat_tables(parts)
    frame = table.to_pandas()
    frame.attrs.update(attributes_of(table.schema))
    return frame


def _table(finding: Any) -> pd.DataFrame:
    """As a DataFrame."""
    return finding.table().as_arrow().to_pandas()


def _figure(finding: Any) -> Any:
    """As a matplotlib figure."""
    return finding.figure()
