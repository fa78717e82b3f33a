"""Coding in the page, against the commands that draw and read a sheet."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.report.pages import Client, RefusedError, names
from tests.warned import may_warn
from topicpiece import TopicModel


def sheet_of(run):
    return pd.read_csv(run / "codes.csv", keep_default_na=False, dtype={"code": str})


@pytest.mark.slow
def test_a_sample_is_coded_by_keyboard(posts_copy, serve, visit, barriers):
    model, page = TopicModel.load(posts_copy), visit(f"{serve(posts_copy).address}#code")
    drawn = model.documents(random=400)
    expect(page.locator("#sample")).to_be_focused()
    shown = page.inner_text("body")
    assert drawn.text[0] in shown
    assert not any(word in shown for word in (*model.titles_, "Land", "NPMI"))
    page.keyboard.type("farm\nother\nf\no; f\n")
    given = ["farm", "other", "farm", "other; farm"]
    for text in drawn.text[4:26]:
        expect(page.locator("#sample")).to_have_text(text)
        given.append("farm" if "wheat" in text else "other")
        page.keyboard.press("1" if "wheat" in text else "2")
    page.keyboard.press("ArrowRight")  # which cannot pass over a text
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("<b>é\n")
    given[-1] = "<b>é"
    expect(page.locator("#coded .name")).to_have_count(3)
    assert page.inner_text("#code-place") == "Text 27"

    sheet = sheet_of(posts_copy)
    assert sheet.code.tolist() == given + [""] * 374
    assert sheet.drop(columns="code").values.tolist() == drawn[["row", "draw"]].values.tolist()
    shares = model.prevalence(codes=posts_copy / "codes.csv").set_index("label")
    assert page.locator("#coded .value").all_text_contents() == [
        "{share:.1%} ({low:.1%} to {high:.1%})".format(**shares.loc[code])
        for code in names(page, "coded")
    ]
    assert barriers(page) == []

    Client(page.url.split("#")[0]).code(26, "elsewhere")
    page.keyboard.press("1")
    expect(page.locator("#code-state")).to_contain_text("Not saved. Text 27 was coded 'elsewhere'")
    assert page.inner_text("#code-place") == "Text 27"
    page.reload()
    expect(page.locator("#sample")).to_have_text(drawn.text[27])
    page.keyboard.type("7\n1\n")  # once a code is a number, a digit means itself
    expect(page.locator("#code-state")).to_have_text("Saved, up to text 29.")
    assert sheet_of(posts_copy).code[26:30].tolist() == ["elsewhere", "7", "1", ""]


def test_two_servers_and_a_spreadsheet_lose_no_code(posts_copy, serve):
    (posts_copy / "run.json").chmod(0o600)
    first, second = (Client(serve(posts_copy).address) for _ in range(2))
    second("sheet", place=None)
    first.code(0, "NA")
    second.code(1, " +1 ;; 007 ")
    assert (posts_copy / "codes.csv").stat().st_mode & 0o777 == 0o600
    assert list(sheet_of(posts_copy)) == ["row", "code", "draw"]  # no text outlasts --no-text
    sheet = sheet_of(posts_copy).assign(note="mine")
    sheet.loc[2, "code"] = "typed"
    sheet[::-1].to_csv(posts_copy / "codes.csv", index=False)
    with pytest.raises(RefusedError, match="was coded 'typed' elsewhere"):
        first.code(2, "late")
    with pytest.raises(RefusedError, match="cannot have #N/A"):
        first.code(3, "#N/A")
    first.code(1, "=1", was="+1; 007")
    assert second("sheet", place=None)["codes"][:4] == ["NA", "=1", "typed", None]
    assert sheet_of(posts_copy).loc[1, ["code", "note"]].tolist() == ["'=1", "mine"]
    assert len(first("sheet", place=390)["codes"]) == 540


@may_warn("")
def test_the_sheet_outlasts_edits_updates_and_new_fits(posts_copy, posts, serve):
    client, model = Client(serve(posts_copy).address), TopicModel.load(posts_copy)
    for place in range(4):
        client.code(place, f"code {place}")
    before = sheet_of(posts_copy)[:4].set_index("row").code
    model.drop_topic(0).partial_fit(posts.text[:300], metadata=posts[:300].drop(columns="text"))
    model.save(posts_copy, overwrite=True)
    sheet = client("sheet", place=None)
    client.code(sheet["place"], "new")
    after = sheet_of(posts_copy).set_index("row").code
    assert after[before.index].equals(before)
    assert sheet["place"] < 4 and after.index[sheet["place"]] >= len(posts)

    kept = (posts_copy / "codes.csv").read_bytes()
    TopicModel(2, refits=0, epochs=1).fit(posts.text[100:]).save(posts_copy, overwrite=True)
    with pytest.raises(RefusedError, match=r"another run's.*move that one away"):
        client.code(9, "lost")
    assert (posts_copy / "codes.csv").read_bytes() == kept
