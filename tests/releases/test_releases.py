"""A program written against a release keeps working: each snapshot here must still be met."""

import json
import re
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RELEASES = {path.stem: json.loads(path.read_text()) for path in sorted(HERE.glob("*.json"))}
INTENDED = (
    # Intervals were too narrow: a table's for few answers, and those of masks on the side of bad cases.
    r"/(rank|report) labels.csv .*/ranking/\d/(low|high|best_rank|worst_rank) ",
    r"/(rank|report) .*/ranking/\d/(low|high) ",
    # Flags that take more than they did.
    r"/dissensus (report|compare)/--candidate/1 was False and is True",
    r"/dissensus fuse/--level/\d was .*nominal",
)


@pytest.fixture(scope="module")
def today():
    return runpy.run_path(str(HERE / "snapshot.py"))["snapshot"]()


def losses(then, now, place=""):
    """Where `now` lacks or changes something that `then` had. New keys are no loss."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from losses(value, now[key], f"{place}/{key}") if key in now else [f"{place}/{key} is gone"]
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for n, pair in enumerate(zip(then, now, strict=True)):
            yield from losses(*pair, f"{place}/{n}")
    elif now != (pytest.approx(then, rel=1e-6, nan_ok=True) if isinstance(then, float) else then):
        yield f"{place} was {then!r} and is {now!r}"


def still_callable(then, now):
    """Whether every call that fitted `then` fits `now`, with the same defaults."""
    positional = [one for one in then if one[1].startswith("POSITIONAL")]
    # A default may become None, which stands for the old one unless the data says otherwise.
    now = [next((old for old in then if old[:2] == one[:2] and one[2] == "None"), one) for one in now]
    added = [one for one in now if one not in then]
    return (
        now[: len(positional)] == positional
        and all(one in now for one in then)
        and all(default is not None or kind.startswith("VAR") for _, kind, default in added)
    )


@pytest.mark.parametrize("release", RELEASES)
def test_names_and_parameters_stay(release, today):
    then = RELEASES[release]
    for name, parameters in then["calls"].items():
        assert still_callable(parameters, today["calls"][name]), name
    for owner, members in then["members"].items():
        for name, parameters in members.items():
            now = today["members"][owner][name]
            assert now is None if parameters is None else still_callable(parameters, now), (owner, name)


@pytest.mark.parametrize("part", ["flags", "values", "commands"])
@pytest.mark.parametrize("release", RELEASES)
def test_flags_and_results_stay(release, part, today):
    lost = losses(RELEASES[release][part], today[part])
    assert [loss for loss in lost if not re.match("|".join(INTENDED), loss)] == []


def test_a_break_is_noticed():
    assert len(list(losses({"a": 1.0, "b": [1], "c": "x"}, {"a": 1.1, "b": [1, 2], "d": "x"}))) == 3
    first = ["a", "POSITIONAL_OR_KEYWORD", None]
    assert not still_callable([first], [first, ["b", "KEYWORD_ONLY", None]])
    assert not still_callable([first], [["b", "POSITIONAL_OR_KEYWORD", "0"], first])
