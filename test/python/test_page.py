"""The HTML page, in a real browser."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import amp_mlir
from browser_support import DOWN, END, ENTER, RIGHT, UP, find_browser, open_browser

ROOT = Path(__file__).parents[2]
DATA = re.compile(r'(?<=application/json">).*?(?=</script>)')
T = "tensor<8x8xf32>"
ONES = np.ones((8, 8), np.float32)
RANDOM = np.random.default_rng(0).standard_normal((8, 8), np.float32)


def quote(name):
    """An MLIR string of any bytes."""
    raw = name if isinstance(name, bytes) else name.encode()
    return '"' + "".join(f"\\{byte:02X}" for byte in raw) + '"'


def product(result, left, right, name):
    return (
        f"{result} = linalg.matmul ins({left}, {right} : {T}, {T}) outs(%zeros : {T}) -> {T}"
        f" loc({quote(name)})"
    )


def function(lines, result):
    body = "\n".join(lines)
    return f"""
    func.func @main(%x: {T}, %w: {T} {{amp.frozen}}) -> {T} {{
      %zeros = arith.constant dense<0.0> : {T}
      {body}
      return {result} : {T}
    }}"""


def chain(names):
    lines = [product(f"%v{i + 1}", f"%v{i}" if i else "%x", "%w", n) for i, n in enumerate(names)]
    return function(lines, f"%v{len(names)}")


LAYERS = function(
    [
        product("%a", "%x", "%w", "first"),
        product("%b", "%a", "%w", "second"),
        f'%c = math.exp %b : {T} loc("growth")',
    ],
    "%c",
)


@pytest.fixture
def write_page(tmp_path):
    def write_page(model, *arguments, type="bf16", **options):
        path = tmp_path / "page.html"
        return path, amp_mlir.compare(model, [arguments], type, html=path, **options)

    return write_page


def read_data(path):
    return json.loads(DATA.search(path.read_text())[0])


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    folder = find_browser()
    if folder is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "AMP_BROWSER_DIR holds no browser; ./dev test installs one"
        )
    with open_browser(folder, tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def browser(firefox):
    """Checks that a test's page has no script error, and loads nothing."""
    start = firefox.log.stat().st_size
    yield firefox
    assert firefox.text("#failure") == ""
    assert firefox.evaluate("performance.getEntriesByType('resource').length") == 0
    assert not [request for request in firefox.proxy.requests if "127.0.0.1" in request]
    assert not re.findall(rb"JavaScript \w+: file:.*", firefox.log.read_bytes()[start:])


def get_pixels(browser):
    return browser.evaluate("document.getElementById('graph').toDataURL()")


def get_tiles(browser):
    return dict(zip(browser.texts(".tile dt"), browser.texts(".tile .value"), strict=True))


def test_graph_is_that_of_the_compiled_model(write_page):
    data = read_data(write_page(LAYERS, RANDOM, RANDOM / 8)[0])
    assert [(node["kind"], node["precision"], node["from"]) for node in data["nodes"]] == [
        ("argument", "wide", []),
        ("cast", "mixed", [0]),
        ("op", "narrow", [1]),
        ("op", "mixed", [2]),
        ("op", "wide", [3]),
        ("result", "wide", [4]),
    ]
    # The cast has the location of the first product, but not its reason or figures.
    reasons = {entry["node"]: entry["reason"] for entry in data["decisions"]}
    assert reasons == {2: "allowed", 3: "allowed", 4: "denied"}
    figures = {entry["location"]: entry["node"] for entry in data["figures"]}
    assert figures.items() >= {"first": 2, "second": 3, "growth": 4}.items()


def test_ops_in_regions_have_nodes(write_page):
    loop = [
        "%c0 = arith.constant 0 : index",
        "%c1 = arith.constant 1 : index",
        "%c3 = arith.constant 3 : index",
        f"%r = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %x) -> {T} {{",
        product("%p", "%h", "%w", "step"),
        f"scf.yield %p : {T}",
        "}",
    ]
    data = read_data(write_page(function(loop, "%r"), RANDOM, RANDOM)[0])
    nodes = data["nodes"]
    assert all(node["from"] == [index] for index, node in enumerate(nodes[1:]))
    (step,) = (index for index, node in enumerate(nodes) if node["op"] == "dnn.matmul")
    assert nodes[nodes[step]["parent"]]["op"] == "scf.for"
    assert [entry["node"] for entry in data["figures"] if entry["location"] == "step"] == [step]


@pytest.mark.parametrize("names", [("q", "k", "v"), ("same",) * 3])
def test_merged_matmuls_share_a_node(write_page, names):
    lines = []
    for i, name in enumerate(names):
        weights = str((RANDOM + i).tolist())
        lines += [f"%w{i} = arith.constant dense<{weights}> : {T}"]
        lines += [product(f"%p{i}", "%x", f"%w{i}", name)]
    lines += [product("%s", "%p0", "%p1", "scores"), product("%y", "%s", "%p2", "mix")]
    data = read_data(write_page(function(lines, "%y"), RANDOM, RANDOM)[0])
    (merged,) = (i for i, node in enumerate(data["nodes"]) if "8x24" in str(node["results"]))
    assert [entry["node"] for entry in data["figures"] if entry["location"] in names] == [
        merged
    ] * 3


def test_every_reason_has_words():
    reasons = re.findall(r'return "([\w-]+)";', (ROOT / "lib/Precision/Reason.cpp").read_text())
    script = (ROOT / "lib/Accuracy/Page/details.js").read_text()
    assert set(reasons) - set(re.findall(r'^  "?([\w-]+)"?: "', script, re.MULTILINE)) == {"none"}


def test_summary_and_reasons(browser, write_page):
    path, comparison = write_page(LAYERS, RANDOM, RANDOM / 8)
    browser.open(path)
    assert browser.text("#graph-size") == "6 nodes, 5 edges"
    tiles = get_tiles(browser)
    assert tiles.items() >= {"Type": "bf16", "Narrow FLOPs": "100%", "Casts": "1"}.items()
    assert tiles["First overflow"] == "none"
    assert float(tiles["Relative error"]) == pytest.approx(
        comparison.results[0].relative_error, rel=0.05
    )

    browser.search("growth")
    assert browser.text("#location") == "growth"
    assert browser.text(".reason").startswith("denied. Its class keeps it in f32")
    browser.press("#graph", UP)
    assert browser.text("#location") == "second"
    assert browser.text(".reason").startswith("allowed. It is a contraction")
    browser.press("#graph", UP + UP)
    assert browser.text("#details h2").startswith("cast f32 → bf16")


def test_views_share_the_selection(browser, write_page):
    browser.open(write_page(LAYERS, RANDOM, RANDOM / 8)[0])
    browser.click("#columns :nth-child(1) > button")
    assert browser.texts("#rows .row > :first-child") == list("012345")
    browser.click("#rows > :nth-child(3)")
    assert browser.text("#location") == "first"
    cursor = "document.querySelector('.cursor').offsetLeft"
    pixels, position = get_pixels(browser), browser.evaluate(cursor)
    browser.press("figure canvas", RIGHT)
    assert browser.text("[aria-selected=true] > :nth-child(3)") == "second"
    assert get_pixels(browser) != pixels
    assert browser.evaluate(cursor) > position
    browser.press("#scroller", DOWN)
    assert browser.text("#location") == "growth"
    browser.drag("figure canvas", (20, 0), (20, 0))
    assert browser.text("#location") == "second"
    browser.click("#columns :nth-child(1) > button")
    assert browser.texts("#rows .row > :first-child") == list("543210")

    # Six layers, 60 pixels apart, are centred, and then dragged down by one.
    browser.click("#zoom-fit")
    browser.drag("#graph", (0, -30), (0, -30))
    assert browser.text("#location") == "first"
    browser.drag("#graph", (0, 30), (0, 90))
    assert browser.text("#location") == "first"
    browser.drag("#graph", (0, -30), (0, -30))
    assert browser.text("#details h2").startswith("cast")

    light = get_pixels(browser)
    browser.click("#theme")
    assert get_pixels(browser) != light


def test_convolutions_show_their_reorders(browser, write_page, export):
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3), torch.nn.ReLU(), torch.nn.Conv2d(8, 8, 3))
    image = torch.randn(1, 3, 8, 8)
    path = export(model.eval(), image)
    browser.open(write_page(path, image.numpy())[0])
    labels = browser.texts("#rows .row > :nth-child(2)")
    assert {"reorder f32 → bf16", "convolution+relu"} <= set(labels)


@pytest.mark.parametrize("value", [1e3, 1e38, np.inf, np.nan, 0])
def test_overflows_and_values_that_are_not_finite(browser, write_page, value):
    model = chain(["first", "second", "third"])
    browser.open(write_page(model, ONES * np.float32(value), ONES * 4, type="f16")[0])
    tiles = get_tiles(browser)
    if value == 1e3:
        # 32,000 fits, and 1,024,000 does not.
        assert (tiles["First overflow"], tiles["Relative error"]) == ("matmul", "∞")
        assert browser.text("#location") == "second"
    elif value != 1e38:
        assert (tiles["First overflow"], tiles["Relative error"]) == ("none", "0")
    browser.search("third")
    shown = browser.text("main") + browser.text("#summary")
    assert not re.search("undefined|null|Infinity", shown)
    assert ("no finite values" in shown) == (value not in (1e3, 0))


def test_a_model_without_ops(browser, write_page):
    browser.open(write_page(function([], "%x"), RANDOM, RANDOM, type="f32")[0])
    assert browser.text("#graph-size") == "2 nodes, 1 edge"
    assert browser.text("#charts").startswith("No op was measured")


def test_names_stay_text(browser, write_page, tmp_path):
    image = f"http://127.0.0.1:{browser.proxy.server_port}/image"
    names = [
        "</script><script>document.title = 'ran'</script>",
        "<!--<script>",
        f"<img src='{image}' onerror=\"document.title = 'ran'\">",
        "--> ]]> &amp; \\u003c \\ ` ${1} {{script}} {{data}}",
        "line\u2028and\u2029paragraph\nand\0zero",
        "__proto__",
        b"not \xff UTF-8",
        "long" * 50_000 + "end",
    ]
    source = tmp_path / "<b>model&lt;.mlir"
    source.write_text(chain(names))
    browser.open(write_page(source, RANDOM, RANDOM / 3)[0])
    browser.search("matmul")
    shown = []
    for _ in names:
        shown.append(browser.text("#location"))
        browser.press("#search", ENTER)
    assert shown[:-1] == [*names[:-2], "not \ufffd UTF-8"]
    assert len(shown[-1]) <= 400
    assert shown[-1].endswith("longend")
    assert set(names[:-2]) <= set(browser.texts("#rows .row > :nth-child(3)"))
    assert "<b>model&lt;" in browser.text("h1")
    assert "<b>" in browser.evaluate("document.title")
    assert browser.evaluate("[document.scripts.length, document.images.length]") == [2, 0]


def test_only_the_pages_own_script_runs(firefox, write_page):
    path, _ = write_page(LAYERS, RANDOM, RANDOM / 8)
    image = f"<img src='http://127.0.0.1:{firefox.proxy.server_port}/image'>"
    extra = f"{image}<script>document.title = 'ran'</script></body>"
    path.write_text(path.read_text().replace("</body>", extra))
    firefox.open(path)
    assert firefox.evaluate("document.title").endswith("amp-mlir")
    assert not [request for request in firefox.proxy.requests if "127.0.0.1" in request]


def lengthen(path, count):
    """Repeats the first product of a page of LAYERS, since compiling thousands is slow."""
    data = read_data(path)
    node = data["nodes"][2]
    (figures,) = (entry for entry in data["figures"] if entry["node"] == 2)
    (decision,) = (entry for entry in data["decisions"] if entry["node"] == 2)
    data.update(nodes=data["nodes"][:2], figures=[], decisions=[])
    for index in range(2, count + 2):
        name = {"location": f"layer.{index - 2}.", "places": []}
        # Every fourth also reads a residual, and every tenth a shared value.
        skips = {index - 4} if index % 4 == 0 else set()
        skips |= {1} if index % 10 == 0 else set()
        data["nodes"].append(node | name | {"from": [index - 1, *skips]})
        data["figures"].append(figures | name | {"node": index, "share": 1 / count})
        data["decisions"].append(decision | {"node": index})
    path.write_text(DATA.sub(lambda _: json.dumps(data).replace("<", "\\u003c"), path.read_text()))


def test_five_thousand_ops(browser, write_page):
    path, _ = write_page(LAYERS, RANDOM, RANDOM / 8)
    lengthen(path, 5000)
    browser.open(path)
    assert browser.text("#graph-size") == "5,002 nodes, 6,751 edges"
    assert browser.evaluate("document.querySelectorAll('*').length") < 1000
    browser.click("#zoom-fit")
    browser.click("#columns :nth-child(1) > button")
    browser.press("#scroller", END)
    assert browser.text("#location") == "layer.4999."
    browser.search("layer.4321.")
    assert browser.text("#matches") == "1 found"
    browser.press("#graph", DOWN)
    assert browser.text("#location") == "layer.4322."
    assert browser.text(".reason").startswith("allowed")
