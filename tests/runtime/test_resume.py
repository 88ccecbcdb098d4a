import pytest

from dissensus.runtime.execution import running
from dissensus.runtime.resume import run_resumably


def test_only_unfinished_changed_or_damaged_results_are_computed(tmp_path):
    calls = []

    def square(number):
        if number == 3 and calls == [1, 2]:
            calls.clear()
            raise KeyboardInterrupt
        calls.append(number)
        return {"square": number**2}

    def run(numbers, power=2):
        keys = [{"number": number, "power": power} for number in numbers]
        with running(1, resume=tmp_path):
            return [
                r["square"] for r in run_resumably(square, [(n,) for n in numbers], keys, dict[str, int], "")
            ]

    with pytest.raises(KeyboardInterrupt):
        run([1, 2, 3])
    assert (run([1, 2, 3]), calls) == ([1, 4, 9], [3])
    for path in tmp_path.iterdir():
        path.write_text(path.read_text().replace('"square": 4', '"square": 5'))
    assert (run([1, 2, 3]), calls) == ([1, 4, 9], [3, 2])
    assert (run([1], power=3), calls) == ([1], [3, 2, 1])
