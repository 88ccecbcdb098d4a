"""Finds who answered what in a long or a wide table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dissensus.data.cells import Table, cell_text, heading_key, heading_rank
from dissensus.data.label_text import (
    JOIN,
    label_number,
    label_order,
    label_text,
    split_labels,
    warn_of_spellings,
)
from dissensus.runtime.errors import DissensusError, check_choice, listed, warn

_ROW_NUMBERS = re.compile(r"|unnamed\d+|index|no|nr|row")
_LOOKS_MISSING = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "-", "."}
_REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "date", "time", "timestamp"}
_VERDICTS = {"gold", "goldlabel", "truth", "groundtruth", "consensus", "majority", "total", "mean", "average"}
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average"}
_LONG_CURE = "Name the columns with --item-column, --rater-column and --label-column (item=, rater=, label=)"

#: The names of an item and a rater, and the cell that holds the answer.
Entry = tuple[str, str, str]


@dataclass(frozen=True)
class Answers:
    """One row of positions (item, rater, label) in `triples` for each label given."""

    items: tuple[str, ...]
    raters: tuple[str, ...]
    labels: tuple[str, ...]
    triples: NDArray[np.int64]


def _only(table: Table, role: str, taken: Sequence[int | None]) -> int | None:
    """The column for `role`. Among several, only the role's own name settles the choice."""
    found = table.candidates(role, without=taken)
    if len(found) > 1 and not heading_key(table.header[found[0]]).startswith(role):
        columns = [table.column(n) for n in found]
        # An id beside a name splits the rows in the same way, so either will do.
        groups = {len(set(column)) for column in columns} | {len(set(zip(*columns, strict=True)))}
        if role == "label" or len(groups) > 1:
            raise DissensusError(
                f"{table.source}: the {role} could be in any of the columns "
                f"{listed(repr(table.header[n]) for n in found)}. Choose with --{role}-column ({role}=)."
            )
    return table.find(role, without=taken)


def _long_entries(table: Table, named: dict[str, int | None]) -> Iterator[Entry]:
    columns = dict(named)
    for role in ("rater", "label", "item"):
        if columns[role] is None:
            columns[role] = _only(table, role, list(columns.values()))
    unknown = [role for role, position in columns.items() if position is None]
    spare = [n for n, heading in enumerate(table.header) if n not in columns.values()]
    if len(unknown) == len(spare) == 1:
        columns[unknown.pop()] = spare[0]
    positions = [position for position in columns.values() if position is not None]
    if unknown or len(set(positions)) < 3:
        raise DissensusError(
            f"{table.source} has no column of its own for the {' or the '.join(unknown or columns)}. "
            f"It has: {listed(table.header)}. {_LONG_CURE}, or give --layout wide if each column is a rater."
        )
    header = [table.header[n] for n in positions]
    short = set(table.short)
    for row, cells in enumerate(table.rows):
        item, rater, label = entry = [cells[n] for n in positions]
        if entry == header or not any(entry):
            continue
        if not item or not rater:
            raise DissensusError(
                f"{table.where(row)} has no {'rater' if item else 'item'} in the column "
                f"{header[bool(item)]!r}. Fill the cell, or delete the row."
            )
        if not label and table.lines[row] in short:
            raise DissensusError(f"{table.where(row)} ends before its label. Complete it, or delete it.")
        yield item, rater, label


def _item_column(table: Table, raters: list[int]) -> int | None:
    """The column of a wide table that names the items, or None if the rows are only numbered."""
    if (found := _only(table, "item", raters)) is not None:
        return found
    if 0 in raters:
        return None
    first = table.column(0)
    if _ROW_NUMBERS.fullmatch(heading_key(table.header[0])):
        return 0
    others = {label_text(cell) for row in table.rows for cell in row[1:]}
    given = [label_text(cell) for cell in first if cell]
    foreign = sum(cell not in others for cell in given)
    if len(set(given)) == len(first) and 2 * foreign > len(first) and len(table.header) > 2:
        return 0
    if raters or not foreign or (len(set(given)) < len(given) and 2 * foreign < len(given)):
        return None
    raise DissensusError(
        f"{table.source}: it is not clear whether the column {table.header[0]!r} names items or is a rater. "
        f"If each row is one answer: {_LONG_CURE}. If each column is a rater, give --item-column or --raters."
    )


def _rater_columns(
    table: Table, item: int | None, separator: str | None, missing: set[str], sure: bool
) -> list[int]:
    """The other columns of a wide table, checked to hold answers to one question."""
    values = {
        n: {label_text(label) for cell in set(table.column(n)) for label in split_labels(cell, separator)}
        - missing
        for n in range(len(table.header))
        if n != item and not (n == 0 and _ROW_NUMBERS.fullmatch(heading_key(table.header[0])))
    }
    remarks = [n for n in values if heading_key(table.header[n]) in _REMARKS]
    if remarks:
        warn(f"{table.source}: left out, as no rater: {listed(repr(table.header[n]) for n in remarks)}.")
    values = {n: labels for n, labels in values.items() if n not in remarks and (labels or table.header[n])}
    users = Counter(label.casefold() for labels in values.values() for label in {*map(str.casefold, labels)})
    common = sum(count > 1 for count in users.values())
    # Continuous scores seldom coincide, so there a column's own values say nothing.
    numbers = [[label_number(label) for label in labels] for labels in values.values()]
    scores = all(None not in own and any(number and number % 1 for number in own) for own in numbers)
    cure = "List the raters' columns with --raters (raters=)"
    for n, labels in values.items():
        heading = table.header[n]
        if not heading:
            raise DissensusError(f"{table.source}: column {n + 1} has no heading. Give it the rater's name.")
        own = sum(users[label.casefold()] == 1 for label in labels)
        if not scores and ((own == len(labels) > 0 and (common or own > 1)) or own > max(5, 2 * common)):
            doubt = (
                f"{table.source}: the column {heading!r} holds other values ({listed(sorted(labels), 3)}) "
                f"than the rest, so it may be no rater. {cure}."
            )
            # On a scale of numbers, a rater may well use values that no other does.
            if not sure and any(label_number(label) is None for label in users):
                raise DissensusError(f"{doubt} If each row is one answer: {_LONG_CURE}.")
            warn(doubt)
        if heading_key(heading) in _VERDICTS:
            warn(f"{table.source}: the column {heading!r} counts as a rater. {cure} to leave it out.")
    return list(values)


def _wide_entries(
    table: Table,
    item: int | None,
    raters: Sequence[str] | None,
    separator: str | None,
    missing: set[str],
    *,
    sure: bool,
) -> Iterator[Entry]:
    columns = [] if raters is None else [table.named(name) for name in raters]
    known = item is not None or bool(table.candidates("item")) or not table.header[0]
    if not (sure or known) and all(heading in table.column(n) for n, heading in enumerate(table.header) if n):
        raise DissensusError(
            f"{table.source} seems to have no header: it starts with {listed(table.header, 5)}. Add a line "
            "such as item,rater,label; or give --layout wide if those are the raters' names."
        )
    if item is None:
        item = _item_column(table, columns)
    if raters is None:
        columns = _rater_columns(table, item, separator, missing, sure)
    names = [table.header[n] for n in columns]
    if not sure and (repeated := [name for name, times in Counter(names).items() if times > 1]):
        raise DissensusError(
            f"{table.source}: several columns are headed {listed(repeated)}. Rename them, or give "
            "--layout wide if they are repeated ratings by one rater."
        )
    if table.short:
        warn(f"{table.source}: lines {listed(table.short, 5)} end early; their last raters give no answer.")
    seen: dict[str, int] = {}
    for row, cells in enumerate(table.rows):
        if tuple(cells) == table.header and item is not None:
            continue
        name = str(row + 1) if item is None else cells[item]
        if not name:
            raise DissensusError(f"{table.where(row)} names no item. Fill the cell, or delete the row.")
        if seen.setdefault(name, row) != row and not sure:
            raise DissensusError(
                f"{table.where(row)} repeats the item {name!r} of line {table.lines[seen[name]]}. If each "
                f"row is one answer: {_LONG_CURE}. If these are repeated ratings, give --layout wide."
            )
        yield from ((name, rater, cells[n]) for rater, n in zip(names, columns, strict=True))


def _collect(source: str, entries: Iterable[Entry], separator: str | None, missing: set[str]) -> Answers:
    items: dict[str, int] = {}
    raters: dict[str, int] = {}
    labels: dict[str, int] = {}
    meanings: dict[str, list[int]] = {}
    flat: list[int] = []
    for item, rater, cell in entries:
        if cell not in meanings:
            given = dict.fromkeys(map(label_text, [] if cell in missing else split_labels(cell, separator)))
            meanings[cell] = [labels.setdefault(text, len(labels)) for text in given if text not in missing]
        place = items.setdefault(item, len(items)), raters.setdefault(rater, len(raters))
        for label in meanings[cell]:
            flat += (*place, label)
    if not flat:
        raise DissensusError(f"{source} holds no answers. Give a row for each, or a column for each rater.")
    triples = np.array(flat, np.int64).reshape(-1, 3)
    ordered = sorted(labels, key=label_order)
    triples[:, 2] = np.argsort([labels[text] for text in ordered])[triples[:, 2]]
    active, triples[:, 1] = np.unique(triples[:, 1], return_inverse=True)
    names = list(raters)
    if len(active) < len(names):
        idle = sorted(set(range(len(names))) - set(active.tolist()))
        warn(f"{source}: these raters gave no answer, and are left out: {listed(names[n] for n in idle)}.")
    for what, texts in {"labels": ordered, "raters": names, "items": list(items)}.items():
        warn_of_spellings(source, what, texts)
    return Answers(tuple(items), tuple(names[n] for n in active), tuple(ordered), triples)


def _without_summary(table: Table) -> Table:
    """The table without the rows of totals or means that close it."""
    end = len(table.rows)
    while end > 1 and heading_key(name := table.rows[end - 1][0]) in _SUMMARIES:
        if any(row[0] == name for row in table.rows[: end - 1]):
            break
        end -= 1
        warn(f"{table.where(end)}: the row {name!r} is left out, as a summary. Rename it if it is an item.")
    return replace(table, rows=table.rows[:end])


def _is_long(table: Table, named: dict[str, int | None]) -> bool:
    if named["rater"] is not None or named["label"] is not None:
        return True
    if table.candidates("label") or "rater" in map(heading_key, table.header):
        return True
    # "expert" may head the raters' names, or be one. Only in the first case do the items repeat.
    item = table.find("item")
    return (
        bool(table.candidates("rater")) and item is not None and len({*table.column(item)}) < len(table.rows)
    )


def table_answers(
    table: Table,
    *,
    layout: str | None = None,
    item: str | None = None,
    rater: str | None = None,
    label: str | None = None,
    raters: Sequence[str] | None = None,
    separator: str | None = None,
    missing: str | Iterable[str] = (),
) -> Answers:
    """The answers in a table."""
    if layout is not None:
        check_choice("layout", layout, ("long", "wide"))
    if not table.rows:
        raise DissensusError(f"{table.source} has no rows under its header. Give a table of answers.")
    table = _without_summary(table)
    headings = {"item": item, "rater": rater, "label": label}
    named = {role: None if heading is None else table.named(heading) for role, heading in headings.items()}
    chosen = None if raters is None else [*map(cell_text, [raters] if isinstance(raters, str) else raters)]
    absent = {label_text(cell_text(text)) for text in ([missing] if isinstance(missing, str) else missing)}
    long = layout == "long" or (layout is None and _is_long(table, named))
    if long and layout is None and chosen and rater is None and set(chosen) <= set(table.header):
        long = False
    entries: Iterable[Entry]
    if long:
        entries = list(_long_entries(table, named))
        if chosen is not None:
            known = dict.fromkeys(entry[1] for entry in entries)
            kept = {check_choice("rater", name, known) for name in chosen}
            entries = [entry for entry in entries if entry[1] in kept]
    else:
        if rater is not None or label is not None:
            raise DissensusError("A wide table has no rater or label column. List its raters with --raters.")
        entries = _wide_entries(table, named["item"], chosen, separator, absent, sure=layout is not None)
    answers = _collect(table.source, entries, separator, absent)
    if not long and (doubtful := sorted(_LOOKS_MISSING.intersection(answers.labels))):
        warn(
            f"{table.source}: {doubtful[0]!r} counts as a label. If it means no answer, give it as --missing."
        )
    return answers


def _frame_cell(value: Any) -> str:
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return JOIN.join(map(cell_text, value))
    return cell_text(value)


def frame_answers(frame: Any, **options: Any) -> Answers:
    """The answers in a DataFrame. Its index names the items unless a column does."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise DissensusError(f"Expected a DataFrame, not {type(frame).__name__}. For a file, use read_votes.")
    if frame.columns.nlevels > 1:
        raise DissensusError("The DataFrame has several levels of columns. Keep one, with the raters' names.")
    header = [cell_text(name) for name in frame.columns]
    columns = [frame.iloc[:, n] for n in range(len(header))]
    index = frame.index
    has_items = options.get("item") is not None or any(heading_rank(h, "item") is not None for h in header)
    plain = index.nlevels == 1 and index.name is None
    numbered = plain and index.dtype.kind in "iu"
    if not plain:
        header = [cell_text(name) for name in index.names] + header
        columns = [index.get_level_values(n).to_series() for n in range(index.nlevels)] + columns
    elif not has_items and not (numbered and any(heading_rank(h, "label") is not None for h in header)):
        header, columns = ["", *header], [index.to_series(), *columns]
    cells = [
        ["" if gap else _frame_cell(value) for value, gap in zip(column.tolist(), column.isna(), strict=True)]
        for column in columns
    ]
    if not plain and index.nlevels == 1 and not has_items and heading_rank(header[0], "rater") is None:
        options["item"] = header[0]
    table = Table("The DataFrame", tuple(header), list(zip(*cells, strict=True)), range(1, len(frame) + 1))
    return table_answers(table, **options)
