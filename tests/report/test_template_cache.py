import dissensus as ds


def test_the_page_is_the_same_from_a_fresh_a_damaged_and_an_unwritable_cache(tmp_path, monkeypatch):
    report = ds.make_report({"ann": [[1, 1, 0, 0]], "bo": [[1, 0, 0, 0]]}, boundaries=False)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    page, kept = report.to_html(), [*tmp_path.glob("*.jinja")]
    assert kept
    assert report.to_html() == page
    for path in kept:
        path.write_bytes(path.read_bytes()[:30])
    assert report.to_html() == page
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(kept[0] / "below a file"))
    assert report.to_html() == page
