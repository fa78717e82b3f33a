from topicpiece.report import page

ASSETS = {
    "main.html": '<style>$style</style><p id="out"></p><!--$data--><script>$script</script>',
    "main.js": 'import {\n  one,\n} from "./parts/one.js";\nimport { two } from "./two.js";\n'
    'const own = "main";\nout.textContent = [own, one(), two, window.loads];\n',
    "parts/one.js": 'import { two } from "../two.js";\n'
    'const own = two + "+one";\nexport function one() {\n  return own;\n}\n',
    "two.js": 'window.loads = (window.loads ?? 0) + 1;\nexport const two = "two";\n',
    "main.css": '@import "./parts/base.css";\np { color: rgb(0, 0, 2); }\n',
    "parts/base.css": "p { color: rgb(0, 0, 1); width: 90px; }\n",
}


def test_files_are_joined_once_in_order_and_keep_their_own_names(monkeypatch, open_page, tmp_path):
    monkeypatch.setattr(page, "asset", ASSETS.get)
    page.write_page("main", {}, tmp_path / "page.html")
    out = open_page(tmp_path / "page.html").locator("#out")
    assert out.inner_text() == "main,two+one,two,1"
    assert out.evaluate("p => [getComputedStyle(p).color, p.offsetWidth]") == ["rgb(0, 0, 2)", 90]


def test_the_accessibility_check_finds_a_planted_fault(open_page, barriers, tmp_path):
    (tmp_path / "page.html").write_text('<html lang="en"><title>T</title><input id="bare">')
    assert barriers(open_page(tmp_path / "page.html")) == [("label", ["#bare"])]
