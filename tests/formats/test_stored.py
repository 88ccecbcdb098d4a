"""What a release stored must open in every later one. The folders here are never rewritten."""

import json
import shutil
from pathlib import Path

import pytest

import dissensus as ds
from dissensus.report import case

FORMAT_1 = Path(__file__).with_name("1")


def test_a_saved_tree_opens_whole():
    saved = json.loads((FORMAT_1 / "tree.json").read_text())
    tree = ds.read_tree(FORMAT_1 / "tree.json", masks=ds.read_masks(FORMAT_1 / "study"))
    assert list(tree.names) == saved["names"]
    assert tree.linkage[:, 2].tolist() == [merge["height"] for merge in saved["merges"]]
    assert tree.consensus().heterogeneity == saved["merges"][-1]["cost"]


def test_a_resume_folder_is_reused_and_the_report_keeps_its_keys(cli, tmp_path, monkeypatch):
    kept = shutil.copytree(FORMAT_1 / "resume", tmp_path / "resume")
    monkeypatch.setattr(
        case, "disagreement_case", lambda *_, **__: pytest.fail("a stored case was measured again")
    )
    roles = ["--candidate", "cy", "--reference", "ann"]
    found = cli.json("report", FORMAT_1 / "study", *roles, "--resume", kept, "-o", tmp_path / "report.html")
    saved = json.loads((FORMAT_1 / "report.json").read_text())
    assert saved.keys() <= found.keys()
    for table in ("cases", "raters", "scores"):
        for before, now in zip(saved[table], found[table], strict=True):
            assert {key: now[key] for key in before} == pytest.approx(before)
