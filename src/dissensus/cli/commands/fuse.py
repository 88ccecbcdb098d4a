"""``dissensus fuse``."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import dissensus as ds
from dissensus.cli.command import AsJson, OutputFolder, check_folder, command, file_stems, save
from dissensus.cli.console import say, say_table
from dissensus.cli.reading import Reading, reading_options, reading_record
from dissensus.cli.scoring import say_summary
from dissensus.cli.tabular import Tabular, load_votes, names_table, table_options
from dissensus.runtime.inputs import file_identity, tracked_inputs
from dissensus.runtime.serialize import csv_text, frame_csv, frame_records, json_text

if TYPE_CHECKING:
    from dissensus.analysis.fusion.fusion import Fusing
    from dissensus.analysis.fusion.study import Images

Record = dict[str, Any]
#: The names and contents of files, each made when it is asked for.
Files = Generator[tuple[str, Any], None, None]

_MOST_ROWS = 40


def _csv(rows: list[Record]) -> str:
    header = list(dict.fromkeys(name for row in rows for name in row))
    return csv_text(header, (map(row.get, header) for row in rows))


def _rater_files(record: Record) -> Files:
    yield "raters.csv", _csv(record["raters"])
    if record["cohen_kappa"] is not None:
        names = [row["rater"] for row in record["raters"]]
        rows = ([name, *row] for name, row in zip(names, record["cohen_kappa"], strict=True))
        yield "cohen_kappa.csv", csv_text(["rater", *names], rows)


def _fuse_table(votes: "ds.Votes", options: "Fusing", level: str, body: Record) -> Files:
    from dissensus.analysis.fusion.study import fusion_record

    fusion = ds.fuse(votes, **vars(options))
    body |= fusion_record(fusion, level) | {"summary": fusion.summary, "labels": fusion.labels.to_dict()}
    labels = ["|".join(label) if isinstance(label, tuple) else label for label in fusion.labels]
    rows = (
        [item, label, *row]
        for (item, *row), label in zip(fusion.probability.itertuples(name=None), labels, strict=True)
    )
    yield "fused.csv", csv_text(["item", "label", *(f"p({label})" for label in votes.labels)], rows)
    yield from _rater_files(body)


def _label_names(study: "ds.Study", output: Path) -> Files:
    """Name the fused labels, unless the file that does so there is the input's own."""
    from dissensus.io.label_names import DATASET, dataset_text

    kinds = {part.labels.stored() for part in study.parts if len(part.structures) > 1}
    read = (there := file_identity(output / DATASET)) and there in map(file_identity, tracked_inputs())
    if len(kinds) == 1 and not read and (text := dataset_text(kinds.pop())):
        yield DATASET, text


def _fuse_study(
    study: "ds.Study", options: "Fusing", level: str, images: "Images | None", body: Record
) -> Files:
    from dissensus.analysis.fusion.study import combine_fusion, fused_parts

    records, several = {}, len(study.parts) > 1
    cases, parts = file_stems(study), {part.name: part for part in study.parts}
    stored = (name for part in study.parts for name in part.labels.stored().names)
    stems = file_stems(dict.fromkeys([*study.structures, *stored]))
    for name, record, made in fused_parts(study, options, level, images):
        records[name], part = record, parts[name]
        place = [cases[part.case]] if name == part.case else [cases[part.case], stems[part.structures[0]]]
        for kind, ending, content in made:
            folder, _, label = kind.partition("/")
            path = (
                "/".join([folder, *(place if several else ()), *([stems[label]] if label else ())]) + ending
            )
            record.setdefault("files", []).append(path)
            yield path, content
    result = combine_fusion(records, study, options)
    body |= result.to_dict() | {
        "summary": result.summary,
        "structures": frame_records(result.structure_frame()),
    }
    if study.labelled:
        yield "by_structure.csv", frame_csv(result.by_structure)
    if several:
        body["case_table"] = frame_records(result.to_frame())
        yield "cases.csv", frame_csv(result.to_frame())
        yield (
            "raters.csv",
            _csv([{"case": case, **row} for case in records for row in records[case]["raters"]]),
        )
    else:
        yield from _rater_files(body)


def _say_rows(rows: list[Record]) -> None:
    # In a sparse volume, specificities differ only from the fifth decimal on.
    cells = ([f"{v:.6f}" if isinstance(v, float) else v for v in row.values()] for row in rows[:_MOST_ROWS])
    say()
    say_table([name.replace("_", " ") for name in rows[0]], cells)
    if len(rows) > _MOST_ROWS:
        say(f"... and {len(rows) - _MOST_ROWS:,} more. Use -o or --json for all.")


def _say_outcome(body: Record) -> None:
    from dissensus.analysis.agreement.reliability import COEFFICIENTS

    say_summary(body["summary"])
    if by_structure := body.get("structures", [])[1:]:
        _say_rows(body["structures"])
        say("Dice is the raters' mean against the fused structure.")
    if "cases" in body:
        _say_rows(body["case_table"])
    else:
        if not by_structure:
            unit = "items" if "labels" in body else "pixels"
            _say_rows([{"label": label, unit: f"{count:,}"} for label, count in body["counts"].items()])
        rows = [{"reliability": title, "": body[name]} for name, title in COEFFICIENTS.items()]
        if len(body["raters"]) == 2:
            rows.append({"reliability": "Cohen's kappa", "": body["cohen_kappa"][0][1]})
        if body["agreement"] is None:
            say("\nNo item has two answers, so there is no agreement to measure.")
        else:
            _say_rows([row for row in rows if row[""] is not None])
    if body["raters"]:
        _say_rows(body["raters"])


@command(resumes=True, reading=reading_options, table=table_options)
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
    probabilities: Annotated[
        bool,
        typer.Option("--probabilities", help="Write a probability for each label, however many there are."),
    ] = False,
) -> None:
    """Combine the raters' masks or labels into one, and measure how well they agree."""
    from dissensus.analysis.fusion.fusion import Fusing
    from dissensus.analysis.fusion.study import Images
    from dissensus.io.mask_writer import mask_bytes

    check_folder(output)
    options, body = Fusing(method, ties, max_iterations), dict[str, Any]()
    data: ds.Study | ds.Votes
    if names_table(paths, reading, table):
        data, usual = load_votes(paths, reading, table), "dawid-skene"
        made = _fuse_table(data, options, level, body)
    else:
        data, usual = ds.read_study(paths, **reading), "staple"
        made = _fuse_study(data, options, level, Images(mask_bytes, probabilities) if output else None, body)
    parameters = {
        "method": method or usual,
        "ties": ties,
        "max_iterations": max_iterations,
        "level": level,
        **table,
    }

    def document() -> str:
        return json_text("fusion", parameters, body | reading_record(data, reading))

    def files(folder: Path) -> Files:
        yield from made
        yield from _label_names(data, folder) if isinstance(data, ds.Study) else ()
        yield "fusion.json", document()

    with closing(made):
        if output is None:
            list(made)
        else:
            save(output, files(output))
    if as_json:
        say(document().rstrip())
    else:
        _say_outcome(body)


def register(app: typer.Typer) -> None:
    """Add the command."""
    app.command()(fuse)
