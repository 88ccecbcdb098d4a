"""What a release offers its users: names, parameters, flags, and the results of a few programs.

At a release, run ``python tests/releases/snapshot.py > tests/releases/COMMIT.json``. Never rewrite one.
"""

import contextlib
import csv
import inspect
import json
import tempfile
import warnings
from pathlib import Path

import numpy as np
import typer.main
from PIL import Image
from typer.testing import CliRunner

import dissensus as ds
from dissensus.cli.app import app

COMMANDS = [
    "inspect study",
    "tree study --radius 1 --groups 3 --distances",
    "consensus study/case0 --candidate model --radius 1",
    "consensus maps/case0 --label each --radius 1",
    "lattice study/case0 --top 6 --rules 2 --agree all --disagree ann,bo --contested 2",
    "lattice labels.csv --top 4 --rules 2 --matrix",
    "compare study --candidate model",
    "compare maps/case0/model.png maps/case0/ann.png --label each --score all",
    "compare maps --candidate model --label 2 --score hd95",
    "fuse study",
    "fuse maps/case0 --label each --method staple",
    "fuse labels.csv --method dawid-skene",
    "rank study --reference ann --error-rate 0.01",
    "rank study",
    "rank labels.csv --reference ann",
    "binarize study/case0/ann.png --window 5",
    "report study --candidate model --reference ann --csv out",
    "report study/case1 --radius 1 --csv out",
    "report labels.csv --reference ann --csv out",
]
#: Sentences may be reworded, and the version moves on.
FREE = {"summary", "text", "findings", "version", "warnings", "read_as"}


def parameters(function):
    return [
        [one.name, one.kind.name, None if one.default is one.empty else repr(one.default)]
        for one in inspect.signature(function).parameters.values()
    ]


def members(thing):
    """The public attributes of a class or an object, with the parameters of those that are methods."""
    kind = thing if inspect.isclass(thing) else type(thing)
    names = {*dir(thing), *getattr(kind, "__dataclass_fields__", ())} - set(dir(Exception))
    return {
        name: parameters(member) if inspect.isroutine(member) and not hasattr(member, "attrname") else None
        for name in sorted(names)
        if not name.startswith("_")
        for member in [getattr(kind, name, None)]
    }


def flags(group, prefix="dissensus"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from flags(command, f"{prefix} {name}")
        else:
            yield (
                f"{prefix} {name}",
                {
                    flag: [one.required, one.multiple, str(one.default)]
                    for one in command.params
                    for flag in (*one.opts, *one.secondary_opts)
                },
            )


def write_inputs():
    y, x = np.indices((40, 90))
    for case in range(4):
        for n, rater in enumerate(["ann", "bo", "cy", "model"]):
            disc = np.hypot(y - 14 - 3 * case - n % 2, x - 16 - 9 * case - n) < 7 + case + n * case % 3
            bar = (abs(y - 8 - 6 * case) < 3 + n) & (abs(x - 72 + n) < 9)
            for folder, values in ("study", 255 * disc), ("maps", np.where(bar, 2, disc)):
                Path(folder, f"case{case}").mkdir(parents=True, exist_ok=True)
                Image.fromarray(values.astype(np.uint8)).save(f"{folder}/case{case}/{rater}.png")
    rows = [[item, *("xyz"[(item + (item % step == 0)) % 3] for step in (11, 4, 5))] for item in range(12)]
    Path("labels.csv").write_text("\n".join(",".join(map(str, row)) for row in [["item,ann,bo,cy"], *rows]))


def run(command):
    """The command's JSON, and the files that it writes, with the header of each table."""
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        words = [scratch if word == "out" else word for word in command.split()]
        output = f"{scratch}/report.html" if words[0] == "report" else scratch
        done = CliRunner().invoke(app, [*words, "-o", output, "--json"], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        files = {
            path.relative_to(scratch).as_posix(): (
                dict.fromkeys(next(csv.reader(path.read_text().splitlines())))
                if path.suffix == ".csv"
                else {}
            )
            for path in sorted(Path(scratch).rglob("*.*"))
        }
    # PNG bytes, and so their checksums, change with the version of zlib.
    kept = json.loads(done.stdout, object_hook=lambda o: {k: o[k] for k in o if k not in {*FREE, "sha256"}})
    return {"json": kept, "files": files}


def results():
    study, maps = ds.read_study("study"), ds.read_study("maps", label="each")
    masks, votes = study["case0"], ds.read_votes("labels.csv")
    tree, lattice = ds.ultrametric_tree(study.pooled(), radius=1), ds.concept_lattice(votes)
    return {
        "study": study,
        "label maps": maps["case1"],
        "votes": votes,
        "tree": tree,
        "placement": tree.place(masks["ann"]),
        "membership": ds.consensus(masks).membership(masks["bo"]),
        "separability": ds.separability(tree, study.pooled().cases),
        "filing": ds.check_filing(study.pooled()),
        "comparison": ds.compare(masks["model"], masks["ann"], (2, 0.5)),
        "human range": ds.human_range(study, "model", score="assd"),
        "ranking": ds.rank(study, reference=["ann", "bo"]),
        "imperfect reference": ds.imperfect_reference(study, "ann", 0.01),
        "fusion": ds.fuse(masks),
        "fusion of label maps": ds.fuse(maps["case1"], "staple"),
        "reliability": ds.reliability(votes),
        "reliability of label maps": ds.reliability(maps["case1"]),
        "concept": lattice[1],
        "rule": lattice.rules(top=1, min_confidence=0.5)[0],
        "agreement": lattice.agreement(),
        "split": lattice.disagreements()[0],
        "report": ds.make_report(study, candidate="model"),
    }


def values(result):
    found = {name: getattr(result, name) for name, call in members(result).items() if call is None}
    simple = (int, float, str, tuple)
    return {
        name: value
        for name, value in found.items()
        if name not in FREE and isinstance(value, simple) and "object at" not in repr(value)
    }


def snapshot():
    exported = {name: getattr(ds, name) for name in ds.__all__ if not name.startswith("_")}
    built = [name for name in exported if name in ("Masks", "Study", "Context") or name.islower()]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), warnings.catch_warnings():
        warnings.simplefilter("ignore", ds.DissensusWarning)
        write_inputs()
        found = results()
        taken = {
            "calls": {name: parameters(exported[name]) for name in built},
            "members": {
                name: members(thing)
                for name, thing in (exported | found).items()
                if not inspect.isroutine(thing)
            },
            "flags": dict(flags(typer.main.get_command(app))),
            "values": {name: values(result) for name, result in found.items()},
            "commands": {command: run(command) for command in COMMANDS},
        }
    return json.loads(json.dumps(taken, default=repr))


if __name__ == "__main__":
    parts = (
        f'"{part}": {{\n' + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in lines.items()) + "}"
        for part, lines in snapshot().items()
    )
    print("{" + ",\n".join(parts) + "}")
