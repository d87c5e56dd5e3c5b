"""Runs the examples of the README and the manual, and follows their links."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from torch import nn

import amp_mlir
import amp_mlir.torch
from amp_mlir.torch._importer import registry
from amp_mlir.torch._importer.ops import contraction

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
TOOL_COMMAND = re.compile(
    r"^(?:\$ )?(?:\./dev run )?(amp-(?:opt|run|compile) (?:.*\\\n)*.*)", re.MULTILINE
)
TINY_BERT = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_attention_heads": 2,
    "num_hidden_layers": 1,
    "vocab_size": 32,
}


def list_examples(page):
    for language, text in BLOCK.findall(page.read_text()):
        if language in ("python", "yaml"):
            yield language, text
        elif language in ("sh", ""):
            yield from (("sh", command) for command in TOOL_COMMAND.findall(text))


class Network(nn.Module):
    """Has the modules that the examples name."""

    def __init__(self):
        super().__init__()
        block = nn.Sequential()
        block.conv1, block.bn1 = nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4)
        self.layer1 = nn.Sequential(block)
        self.layer4 = nn.Sequential(nn.ReLU(), nn.Flatten())
        self.classifier = nn.Linear(16, 4)

    def forward(self, x):
        return self.classifier(self.layer4(self.layer1(x)))


class Encoder(nn.Embedding):
    def forward(self, ids, mask):
        return super().forward(ids) * mask[..., None]


def write_files(model, samples):
    amp_mlir.torch.export(model.eval(), (samples[0],), "model.mlir")
    np.save("x.npy", samples[0])
    np.save("samples.npy", samples)
    Path("images").mkdir()
    for index, sample in enumerate(samples):
        np.save(f"images/{index}.npy", sample)
    Path("examples").symlink_to(ROOT / "examples")


def make_names(example, samples):
    """What an example takes for granted."""
    model, x, y = Network(), samples[0], torch.tensor([0, 3])
    ids = torch.ones(2, 3, dtype=torch.long)
    names = {
        "amp_mlir": amp_mlir,
        "torch": torch,
        "model": model,
        "optimizer": torch.optim.SGD(model.parameters(), 0.01),
        "loss_fn": nn.functional.cross_entropy,
        "x": x,
        "y": y,
        "first_batch": x,
        "loader": [(x, y)],
        "batches": [(x, y)],
        "samples": samples,
        "weights": np.ones((16, 4), np.float32),
        "a": np.ones((2, 16), np.float32),
        "w": np.ones((16, 4), np.float32),
        "b": np.ones(4, np.float32),
        "linear": model.classifier,
        "encoder": Encoder(4, 4),
        "ids": ids,
        "mask": ids.clone(),
    }
    if "regression_step" in example:
        names |= {"x": torch.randn(64, 16), "truth": torch.randn(16, 4)}
    if "amp_mlir.tune(model" in example:
        model.eval()
    if ".generate(" in example:
        config = transformers.GPT2Config(n_embd=16, n_head=2, n_layer=1, vocab_size=32)
        names |= {"model": transformers.GPT2LMHeadModel(config).eval(), "prompt": {"inputs": ids}}
    if "@translates" in example:
        names |= vars(contraction)
    return names


@pytest.fixture
def tiny_downloads(monkeypatch):
    def tokenize(sentences, **options):
        return {"input_ids": torch.ones(len(sentences), 5, dtype=torch.long)}

    def load_model(name):
        return transformers.BertModel(transformers.BertConfig(**TINY_BERT)).eval()

    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", load_model)
    monkeypatch.setattr(transformers.AutoTokenizer, "from_pretrained", lambda name: tokenize)


def check_policy(text):
    """Saves a policy under the name that its page uses, and checks that it is read."""
    path = Path("formats.yaml" if "formats:" in text else "policy.yaml")
    path.write_text(text)
    # No one model has every op that the examples select.
    module = Path("part.mlir")
    module.write_text("module attributes {amp.part_of} {}")
    subprocess.run(["amp-opt", module, f"--amp-mixed-precision=policy={path}"], check=True)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(list_examples(page))], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch, tiny_downloads):
    monkeypatch.chdir(tmp_path)
    # The example of a translation registers it here, and not with the importer.
    monkeypatch.setattr(registry, "TRANSLATIONS", {})
    torch.compiler.reset()
    samples = torch.randn(4, 2, 3, 4, 4)
    write_files(Network(), samples)
    names = {}
    for language, example in list_examples(page):
        print(example)
        if language == "sh":
            subprocess.run(["bash", "-ec", example], check=True)
        elif language == "yaml":
            check_policy(example)
        else:
            names |= make_names(example, samples)
            exec(compile(example, str(page), "exec"), names)


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_lead_somewhere():
    broken = []
    for page in [*PAGES, *(ROOT / "docs" / "reference").glob("*.md")]:
        prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert not broken
