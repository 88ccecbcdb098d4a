"""``dissensus fuse``."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer

import dissensus as ds
from dissensus.cli.command import AsJson, OutputFolder, check_folder, command
from dissensus.cli.console import note, say, say_table
from dissensus.cli.reading import Reading, reading_options, reading_record
from dissensus.cli.tabular import Tabular, load_votes, names_table, table_options
from dissensus.core.errors import DissensusError, check_choice, listed, warn

if TYPE_CHECKING:
    from dissensus import Fusion, Masks, Study, Votes

Record = dict[str, Any]
Analyse = Callable[["Votes"], tuple["Fusion", Record]]
#: The names and contents of files, each made when it is asked for.
Files = Generator[tuple[str, Any], None, None]

_MOST_ROWS = 40
_COEFFICIENTS = {
    "agreement": "agreement",
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
}


def _analyse(options: Record, level: str, votes: "Votes") -> tuple["Fusion", Record]:
    from dissensus.evaluation.fusion_records import fusion_record

    fusion = ds.fuse(votes, **options)
    return fusion, fusion_record(fusion, ds.reliability(votes, level=level))


def _csv(rows: list[Record]) -> str:
    from dissensus.core.text import csv_text

    return csv_text(list(rows[0]), (row.values() for row in rows))


def _rater_files(record: Record) -> dict[str, Any]:
    from dissensus.core.text import csv_text

    files = {"raters.csv": _csv(record["raters"])}
    if record["cohen_kappa"] is not None:
        names = [row["rater"] for row in record["raters"]]
        rows = ([name, *row] for name, row in zip(names, record["cohen_kappa"].tolist(), strict=True))
        files["cohen_kappa.csv"] = csv_text(["rater", *names], rows)
    return files


def _fuse_table(votes: "Votes", analyse: Analyse, body: Record) -> Files:
    from dissensus.core.text import csv_text

    fusion, record = analyse(votes)
    labels = ["|".join(label) if isinstance(label, tuple) else label for label in fusion.labels]
    rows = (
        [item, label, *row]
        for (item, *row), label in zip(fusion.probability.itertuples(name=None), labels, strict=True)
    )
    body |= record | {"labels": fusion.labels.to_dict()}
    yield "fused.csv", csv_text(["item", "label", *(f"p({label})" for label in votes.labels)], rows)
    yield from _rater_files(record).items()


def _fuse_case(analyse: Analyse, masks: "Masks") -> tuple["Fusion", Record] | None:
    return analyse(ds.Votes.from_masks(masks)) if len(masks) > 1 else None


def _images(fusion: "Fusion", suffix: str) -> Files:
    import numpy as np

    from dissensus.io.mask_writer import mask_file

    like = fusion.votes.masks
    assert like is not None
    yield mask_file(f"fused{suffix}", fusion.labels, like=like)
    yield mask_file(f"probability{suffix}", fusion._probability_map(np.float32), like=like)


def _file_stems(cases: Iterable[str]) -> dict[str, str]:
    """A safe file name for each case, distinct even where the file system ignores case."""
    stems: dict[str, str] = {}
    taken = set()
    for case in cases:
        stem = "".join(c if c.isalnum() or c in " .-_" else quote(c, "", errors="replace") for c in case)
        stem = stem[:60].lstrip(".") or "_"
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        stems[case] = stem
    return stems


def _case_rows(cases: dict[str, Record]) -> list[Record]:
    columns = (*_COEFFICIENTS, "tied", "iterations", "converged")
    return [
        {"case": case, "raters": len(record["raters"]), **{name: record[name] for name in columns}}
        for case, record in cases.items()
    ]


def _fuse_study(study: "Study", analyse: Analyse, body: Record, *, images: bool) -> Files:
    from dissensus.evaluation.fusion_records import mean_rater_records

    if all(len(study.raters_of(case)) < 2 for case in study):
        raise DissensusError(
            f"Fusion needs two raters of one case, but found only one for {listed(study.cases, 4)}. "
            "Add another, or check the layout with `dissensus inspect`."
        )
    cases, stems = {}, _file_stems(study)
    for case, outcome in zip(study, study.map(partial(_fuse_case, analyse), label="Fusing"), strict=True):
        if outcome is None:
            continue
        fusion, cases[case] = outcome
        for name, content in _images(fusion, f"/{stems[case]}" if len(study) > 1 else "") if images else ():
            cases[case].setdefault("files", []).append(name)
            yield name, content
    if len(study) == 1:
        (record,) = cases.values()
        body |= record
        yield from _rater_files(record).items()
        return
    if lone := [case for case in study if case not in cases]:
        warn(f"These cases have one rater, and are not fused: {listed(lone)}.")
    raters = None if study.slots else mean_rater_records(cases.values())
    body |= {"cases": cases, "raters": raters, "not_fused": lone}
    yield "cases.csv", _csv(_case_rows(cases))
    yield "raters.csv", _csv([{"case": case, **row} for case in cases for row in cases[case]["raters"]])


def _save(output: Path, files: Files) -> None:
    """Write the files as they are made, so that no case waits in memory."""
    from dissensus.io.output import write_files

    written = []

    def placed() -> Iterator[tuple[Path, Any]]:
        for name, content in files:
            written.append("".join(name.partition("/")[:2]))
            yield output / name, content

    write_files(placed())
    note(f"Wrote to {output}: {listed(dict.fromkeys(written))}")


def _say_rows(rows: list[Record]) -> None:
    # In a sparse volume, specificities differ only from the fifth decimal on.
    cells = ([f"{v:.6f}" if isinstance(v, float) else v for v in row.values()] for row in rows[:_MOST_ROWS])
    say_table([name.replace("_", " ") for name in rows[0]], cells)
    if len(rows) > _MOST_ROWS:
        say(f"... and {len(rows) - _MOST_ROWS:,} more. Use -o or --json for all.")


def _say_outcome(body: Record, method: str) -> None:
    if "cases" in body:
        say(f"Fused {len(body['cases']):,} cases by {method}.")
        _say_rows(_case_rows(body["cases"]))
    else:
        ending = "converged in" if body["converged"] else "not converged after"
        rounds = f", {ending} {body['iterations']:,} iterations" if body["iterations"] else ""
        say(f"Fused {len(body['raters']):,} raters by {method}{rounds}. Ties: {body['tied']:,}.")
        unit = "items" if "labels" in body else "pixels"
        _say_rows([{"label": label, unit: f"{count:,}"} for label, count in body["counts"].items()])
        say()
        rows = [{"reliability": title, "": body[name]} for name, title in _COEFFICIENTS.items()]
        if len(body["raters"]) == 2:
            rows.append({"reliability": "Cohen's kappa", "": float(body["cohen_kappa"][0, 1])})
        if body["agreement"] is None:
            say("No item has two answers, so there is no agreement to measure.")
        else:
            _say_rows([row for row in rows if row[""] is not None])
    say()
    if body["raters"] is None:
        say("The raters are slots, not the same people from case to case, so they have no means.")
    else:
        _say_rows(body["raters"])


@command(reading=reading_options, table=table_options)
def fuse(
    paths: Annotated[list[Path], typer.Argument(help="One case's masks, a study, or a table of labels.")],
    reading: Reading,
    table: Tabular,
    output: OutputFolder = None,
    as_json: AsJson = False,
    method: Annotated[
        str | None,
        typer.Option(help="majority, strong, weak, staple (default for masks) or dawid-skene (for tables)."),
    ] = None,
    ties: Annotated[
        str | None, typer.Option(help="The label that wins a tie. By default the first, or background.")
    ] = None,
    level: Annotated[
        str, typer.Option(help="The scale of Krippendorff's alpha: nominal, ordinal, interval or ratio.")
    ] = "nominal",
    max_iterations: Annotated[int, typer.Option(help="The most rounds of STAPLE or Dawid-Skene.")] = 10_000,
) -> None:
    """Combine the raters' masks or labels into one, and measure how well they agree."""
    from dissensus.core.text import json_text
    from dissensus.evaluation.fusion import METHODS

    check_folder(output)
    tabular = names_table(paths, table)
    method = check_choice("method", method or ("dawid-skene" if tabular else "staple"), METHODS)
    options = {"method": method, "ties": ties, "max_iterations": max_iterations}
    analyse = partial(_analyse, options, level)
    body: Record = {}
    source = {}
    if tabular:
        made = _fuse_table(load_votes(paths, reading, table), analyse, body)
    else:
        study = ds.read_study(paths, **reading)
        made = _fuse_study(study, analyse, body, images=output is not None)
        source = reading_record(study, reading)

    def document() -> str:
        return json_text("fusion", {**options, "level": level, **table}, body | source)

    def files() -> Files:
        yield from made
        yield "fusion.json", document()

    with closing(made):
        if output is None:
            list(made)
        else:
            _save(output, files())
    if as_json:
        say(document().rstrip())
    else:
        _say_outcome(body, method)


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(fuse)
