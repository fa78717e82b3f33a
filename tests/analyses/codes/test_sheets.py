"""A sheet's life between the draw and the results."""

import copy
import json
import pickle
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

from tests.planted import TITLES
from tests.warned import may_warn
from topicpiece import InputError, TopicModel, TopicWarning
from topicpiece.analyses.codes import draw

HERE = Path(__file__).parent


def test_every_text_and_every_pair_is_as_likely():
    samples = np.zeros((2000, 30))
    for seed, sample in enumerate(samples):
        sample[draw.drawn(30, 6, seed)] = 1
    together = samples.T @ samples
    assert stats.chisquare(together.diagonal()).pvalue > 0.001
    assert stats.chisquare(together[np.triu_indices(30, 1)]).pvalue > 0.001
    assert draw.lots(np.array([0]), 0)[0] == 0xE220A8397B1DCDAF  # SplitMix64's first from 0


def test_a_larger_draw_and_a_larger_corpus_keep_the_order(on_disk):
    whole = draw.drawn(1000, 1000, 7)
    assert sorted(whole) == list(range(1000))
    assert draw.drawn(1000, 50, 7).tolist() == whole[:50].tolist()
    assert draw.drawn(600, 50, 7).tolist() == whole[whole < 600][:50].tolist()
    assert draw.place_of(whole[49], 1000, 7) == 50


def test_the_sheet_is_blind_and_its_texts_stay_text(folder, frame, cli, tmp_path):
    cli("documents", folder, "--random", 9999, "--out", tmp_path / "all.csv")
    found = pd.read_csv(tmp_path / "all.csv", keep_default_na=False)
    assert list(found) == ["row", "text", "code", "draw"]
    assert found["draw"].is_monotonic_increasing
    found = found.set_index("row").sort_index()
    assert found["text"].tolist() == [*frame["text"][:-1], "'=1+1"]
    assert found["code"].tolist() == [""] * 480 + ["(empty)", "", ""]


def _untidy(sheet):
    codes = [f" {c.upper()}\u00a0" if n % 7 == 0 else c for n, c in enumerate(sheet["code"])]
    codes[20:40] = [f"{unicodedata.normalize('NFD', code)}." for code in sheet["code"][20:40]]
    return sheet.assign(code=codes, row=1.0 * sheet["row"]).rename(columns=str.title)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("sorted.xlsx", lambda s, p: s.sort_values("code").to_excel(p, index=False)),
        ("european.csv", lambda s, p: s.to_csv(p, sep=";", encoding="cp1252", index=False)),
        ("unicode.txt", lambda s, p: s.to_csv(p, sep="\t", encoding="utf-16", index=False)),
        ("untidy.csv", lambda s, p: _untidy(s).to_csv(p)),
        ("bare.parquet", lambda s, p: s[["draw", "code", "row"]].to_parquet(p)),
    ],
)
def test_a_round_trip_changes_nothing(name, save, model, sheet, tmp_path):
    sheet["code"] = sheet["code"].replace("Music", "Mélodie")
    save(sheet, tmp_path / name)
    assert_frame_equal(model.prevalence(codes=tmp_path / name), model.prevalence(codes=sheet))


def test_a_workbook_may_begin_with_the_codebook(model, sheet, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"code": TITLES, "means": "about it"}).to_excel(book, sheet_name="codebook")
        sheet.to_excel(book, sheet_name="texts")
    with pytest.warns(TopicWarning, match="skipped 'codebook'"):
        assert_frame_equal(model.prevalence(codes=path), model.prevalence(codes=sheet))


def test_numbers_are_codes_in_their_order(model, sheet):
    sheet["code"] = [[10, "3", 3.0, "3.0 ", "-1"][n % 5] for n in range(150)]
    assert model.prevalence(codes=sheet)["label"].tolist() == ["-1", "3", "10"]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_no_command_writes_over_codes(kind, folder, sheet, cli, tmp_path):
    coded, texts, out = (tmp_path / f"{name}.{kind}" for name in ("coded", "texts", "out"))
    getattr(sheet, f"to_{kind}")(coded)
    getattr(sheet[["text", "code"]][:9], f"to_{kind}")(texts)
    assert "would be lost" in cli("transform", folder, texts, "--out", coded, status=2).errors
    for _ in range(2):  # its own table has `row` and the input's `code`, and is no sheet
        cli("transform", folder, texts, "--out", out)


def test_extending_keeps_codes_and_notes(model, folder, sheet, cli, tmp_path):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    sheet["code"] = sheet["code"].replace("Music", "+music")
    sheet.assign(note=sheet["row"].astype(str) + "?").sort_values("row").to_csv(old, index=False)
    for option in ("--random", "--top"):
        assert "would be lost" in cli("documents", folder, option, 9, "--out", old, status=2).errors
    cli("documents", folder, "--random", 200, "--codes", old, "--out", new)
    found = pd.read_csv(new)
    assert found["row"].tolist() == model.documents(random=200, seed=3)["row"].tolist()
    assert found["note"][:150].tolist() == [f"{row}?" for row in sheet["row"]]
    assert "'+music" in found["code"].values
    assert_frame_equal(model.prevalence(codes=new), model.prevalence(codes=sheet))
    with pytest.warns(TopicWarning, match="50 coded texts"):
        model.documents(random=100, codes=sheet)
    with pytest.raises(InputError, match="has the seed 3"):
        model.documents(random=200, seed=4, codes=sheet)


def test_blanks_never_bias_in_silence(model, sheet):
    unfinished = sheet.assign(code=sheet["code"].where(sheet.index < 100))
    assert_frame_equal(model.prevalence(codes=unfinished), model.prevalence(codes=sheet[:100]))
    with pytest.raises(InputError, match="Sort the sheet by 'draw'"):
        model.prevalence(codes=sheet.replace({"code": {"Music": " "}}))
    sheet.loc[[4, 9], "code"] = None
    with pytest.warns(TopicWarning, match="no code for 2 of the first 150"):
        found = model.prevalence(codes=sheet).set_index("label")
    assert found.loc["(skipped)", ["coded", "group_coded", "group_total"]].tolist() == [2, 150, 483]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s.drop(index=5), "lacks 1 of the first 149"),
        (lambda s: s[s["code"] != "Music"], "not the drawn sample"),
        (lambda s: pd.concat([s, s[:1]]), "more than once"),
        (lambda s: s.assign(row=np.sort(s["row"])), "sorted without the others"),
        (lambda s: s.assign(row=s["row"] + 400), "another run's"),
        (lambda s: s.assign(row=s["row"].where(s.index > 0)), "no whole number"),
        (lambda s: s.assign(draw=s["draw"].where(s.index > 0)), "no stamp"),
        (lambda s: s.assign(draw=s["draw"].str.replace("v1", "v2")), "Upgrade"),
        (lambda s: s.assign(draw=s["draw"].str.replace("1-3-", "1-4-")), "different seeds"),
        (lambda s: s.assign(code=None), "0 texts have a code"),
        (lambda s: s.replace({"code": {"Music": "#NAME?"}}), "took it for a formula"),
        (lambda s: s.drop(columns="code"), "no column 'code'"),
        (lambda s: "them", "neither a sheet"),
        (lambda s: "id", "over 300 different codes"),
    ],
)
def test_a_wrong_sheet_is_refused_with_the_reason(change, message, model, sheet):
    with pytest.raises(InputError, match=message):
        model.prevalence(codes=change(sheet))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s.assign(code_2="Music"), "not 'code_2'"),
        (lambda s: s.assign(coder="Ann", coder2="Music"), "not 'coder2'"),
        (lambda s: s.assign(code=["Music, Farming", *s["code"][1:]]), "counts as one code"),
        (lambda s: s.replace({"code": {"Music": "????"}}), "lost its letters"),
    ],
)
def test_a_likely_slip_is_named(change, message, model, sheet):
    with pytest.warns(TopicWarning, match=message):
        model.prevalence(codes=change(sheet))


def test_rows_and_codes_alone_must_still_be_a_draw(model, sheet):
    with pytest.warns(TopicWarning, match="lost its column 'draw'"):
        found = model.prevalence(codes=sheet[["row", "code"]].sort_values("row"))
        with pytest.raises(InputError, match="not the drawn sample"):
            model.prevalence(codes=sheet[["row", "code"]].assign(row=range(150)))
    assert_frame_equal(found, model.prevalence(codes=sheet))


def test_a_sheet_belongs_to_the_texts_and_not_to_the_topics(model, frame, sheet):
    edited = copy.copy(model).merge_topics(0, 1).drop_topic(2)
    assert edited.documents(random=150, seed=3)["draw"].equals(sheet["draw"])
    other = TopicModel(2, refits=0).fit(frame["text"][::-1])
    for same in (edited, pickle.loads(pickle.dumps(model))):
        assert same.prevalence(codes=sheet)["share"].sum() == pytest.approx(1, abs=0.01)
    for wrong in (other, pickle.loads(pickle.dumps(other))):
        with pytest.raises(InputError, match="another run's"):
            wrong.prevalence(codes=sheet)


def test_an_update_asks_for_its_part_of_the_sample(model, frame, sheet):
    new = frame[:120]
    later = copy.copy(model).partial_fit(new["text"] + " tide", metadata=new.drop(columns="text"))
    with pytest.raises(InputError, match="has gained texts") as refusal:
        later.prevalence(codes=sheet)
    count = int(str(refusal.value).split("random=")[1].split()[0])
    extended = later.documents(random=count, codes=sheet)
    assert extended["code"].isna().equals(extended["row"] >= len(frame))
    assert extended["code"].count() == 150
    assert (later.prevalence(codes=extended.fillna("Music"))["group_coded"] == count).all()


def test_a_run_without_texts_says_where_they_are(frame, cli, tmp_path):
    frame[:480].to_csv(tmp_path / "texts.csv", index=False)
    run, path = tmp_path / "run", tmp_path / "sheet.csv"
    cli("fit", tmp_path / "texts.csv", "--out", run, "--topics", 4, "--no-text", "--refits", 0)
    cli("documents", run, "--random", 100, "--out", path)
    drawn = pd.read_csv(path)
    assert list(drawn) == ["row", "source_row", "source_id", "code", "draw"]
    drawn["code"] = frame.set_index("id")["theme"][drawn["source_id"]].to_numpy()
    drawn.to_csv(path)
    scores = json.loads(cli("evaluate", run, "--codes", path, "--json").output)["codes"]
    assert np.mean([code["recall"] for code in scores]) > 0.6


@may_warn("Under 10 coded")
def test_paragraphs_are_drawn_singly_and_cluster_by_record(frame, cli, tmp_path):
    records = frame[:480].groupby(np.arange(480) // 8)
    joined = records.agg({"text": "\n\n".join, "side": "first", "theme": "first"})
    joined.to_csv(tmp_path / "texts.csv", index=False)
    run, path = tmp_path / "run", tmp_path / "sheet.csv"
    options = "--topics", 4, "--split", "paragraphs", "--refits", 0
    cli("fit", tmp_path / "texts.csv", "--out", run, *options)
    cli("documents", run, "--random", 100, "--out", path)
    pd.read_csv(path).assign(code=lambda s: frame["theme"].to_numpy()[s["row"]]).to_csv(path)
    output = cli("effects", run, "--codes", path, "--formula", "side").output
    assert "480 texts, of which 100 are coded, in 60 clusters by record" in output
    assert "whole records" in cli("prevalence", run, "--codes", "theme", status=2).errors


def test_the_commands_write_tables_and_figures(folder, sheet, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sheet.replace({"code": {"Café": "Music"}}).to_csv("a.csv")
    given = folder, "--codes", "a.csv"
    assert "more would halve" in cli("prevalence", *given).output
    cli("prevalence", *given, "--by", "side", "--out", "sides.svg", "sides.csv")
    cli("prevalence", *given, "--by", "year", "--period", "decade", "--out", "decades.svg")
    cli("effects", *given, "--formula", "side", "--out", "sides.tex", "effects.svg")
    cli("effects", *given, "--formula", "year", "--trend", "year", "--out", "trend.svg", "t.csv")
    assert " ".join(pd.read_csv("t.csv")) == "label year share low high"
    assert "kappa" in cli("evaluate", *given, "a.csv", "--out", "scores").output
    assert (
        " ".join(pd.read_csv("sides.csv"))
        == "side label share low high coded group_coded group_total"
    )
    assert len([*Path().glob("*.svg"), *Path("scores").glob("*.csv")]) == 7
    assert pd.read_csv("scores/codes.csv")["label"].tolist() == sorted(TITLES)
    for wrong, message in (
        (("prevalence", *given, "--out", "a.csv"), "would replace the input"),
        (("prevalence", *given, "--topics", 1), "no --topics beside --codes"),
        (("effects", *given), "need a --formula"),
        (("effects", *given, "--formula", "year ~ topics"), "no outcome on its left"),
        (("documents", *given, "--where", "year > 1", "--out", "b.csv"), "Leave out --where"),
        (("documents", folder, "--random", 5), "Name a file"),
        (("documents", folder, "--random", 0, "--out", "b.csv"), "at least 1"),
        (("documents", folder, "--seed", 1, "--out", "b.csv"), "Add --random"),
        (("documents", *given, "--topic", 1, "--out", "b.csv"), "Leave out --topic"),
    ):
        assert message in cli(*wrong, status=2).errors


def test_a_sheet_of_version_1_is_still_the_draw():
    model = TopicModel.load(HERE.parents[1] / "run/samples/format-1-admixture")
    stored = pd.read_csv(path := HERE / "samples/format-1.csv")
    assert_frame_equal(model.documents(random=24, codes=path), stored, check_dtype=False)
    assert model.prevalence(codes=path)["group_coded"].tolist() == [24, 24]
