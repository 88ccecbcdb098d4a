"""Spot checks, with a reference standing in for the person: order, intervals, verdicts and fusion."""

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

import dissensus as ds
from benchmarks.harness import DATA, Row, seconds, timed
from benchmarks.misled import crowd, misled
from benchmarks.opinions import dibco, doxa, drive

ROUND = 50
#: Each source of images, and the seeds for each image.
SOURCES = {"DIBCO pages": (dibco, 3), "DRIVE": (drive, 3), "doxa": (doxa, 10)}


class Image:
    def __init__(self, masks, truth, region):
        self.masks, self.truth = ds.Masks(masks, roi=region), truth
        self.inside = np.ones_like(truth) if region is None else region
        self.stack = np.array([*masks.values()])
        self.true = pd.Series({name: self.f(mask) for name, mask in masks.items()})

    def f(self, mask):
        mask, truth = mask[self.inside], self.truth[self.inside]
        return 2 * (mask & truth).sum() / (mask.sum() + truth.sum())

    def answered(self, asked, wrong, rng):
        return asked.assign(
            label=self.truth[asked["row"], asked["column"]] ^ (rng.random(len(asked)) < wrong)
        )

    def rounds(self, counts, seed, wrong=0.0, checks=None):
        """Yield all the answers so far, after each round."""
        rng = np.random.default_rng([seed, 1])
        for count in counts:
            asked = ds.spot_check(self.masks, count=count, checks=checks, seed=seed)
            yield (checks := pd.concat([checks, self.answered(asked, wrong, rng)]))

    def uniform(self, count, seed, *, disputed):
        """Answers on pixels that are drawn evenly: from all, or from those on which the raters differ."""
        rng = np.random.default_rng([seed, 2])
        pool = np.argwhere(self.inside & (self.stack.any(0) != self.stack.all(0) if disputed else True))
        asked = pd.DataFrame(rng.choice(pool, count, replace=False), columns=["row", "column"])
        checksum = ds.spot_check(self.masks, count=1)["checksum"][0]
        return self.answered(asked.assign(chance=1 / len(pool), checksum=checksum), 0, rng)

    def plain_tau(self, checks):
        """That of each rater's F on the answered pixels alone."""
        marks, said = self.stack[:, checks["row"], checks["column"]], checks["label"].to_numpy()
        scores = (marks & said).sum(axis=1) / np.maximum(marks.sum(axis=1) + said.sum(), 1)
        return np.nan_to_num(kendalltau(scores, self.true).statistic)


def judged(ranking, true):
    table, pairs = ranking.to_frame().loc[true.index], ranking.pairs
    leads = true[pairs["a"]].to_numpy() - true[pairs["b"]].to_numpy()
    first = ranking.more_answers == 0
    return {
        "tau": kendalltau(ranking.scores[true.index], true).statistic,
        "covered": true.between(table["low"] - 1e-9, table["high"] + 1e-9).mean(),
        "leads covered": ((pairs["low"] - 1e-9 <= leads) & (leads <= pairs["high"] + 1e-9)).mean(),
        "settled": pairs["settled"].mean(),
        "wrongly settled": (pairs["settled"] & (leads < 0)).mean(),
        "first": first,
        "wrong first": first and true[ranking.scores.index[0]] < true.max(),
    }


def verdict_rows(job, runs):
    mean = pd.DataFrame(runs).mean()
    covered = f"{mean['covered']:.2f} of scores, {mean['leads covered']:.2f} of leads"
    yield Row(
        f"{job}: coverage", covered, goal="0.90", met=min(mean["covered"], mean["leads covered"]) >= 0.9
    )
    yield Row(
        f"{job}: pairs settled, and first places",
        f"{mean['settled']:.1%} ({mean['wrongly settled']:.2%} wrongly), "
        f"{mean['first']:.1%} ({mean['wrong first']:.2%} wrongly)",
    )


def mask_rows(name, images, seeds):
    trials = [(image, seed) for image in images for seed in range(seeds)]
    for wrong in (0.0, 0.1):
        runs, fused = {30: [], 100: [], 200: []}, []
        for image, seed in trials:
            for checks in image.rounds([30, 20, ROUND, ROUND, ROUND], seed, wrong):
                if len(checks) in runs:
                    runs[len(checks)].append(judged(ds.rank(image.masks, checks=checks), image.true))
            fused.append(image.f(ds.fuse(image.masks, checks=checks).labels))
        job = f"{name}{', a tenth wrong' if wrong else ''}"
        taus = {count: np.mean([run["tau"] for run in own]) for count, own in runs.items()}
        goal = name == "DIBCO pages" and not wrong
        figures = ", ".join(f"{tau:.3f}" for tau in taus.values())
        yield Row(
            f"{job}: tau at 30, 100, 200",
            figures,
            goal="0.85" * goal,
            met=taus[200] >= 0.85 if goal else None,
        )
        for count in (30, 200):
            yield from verdict_rows(f"{job}, {count} answers", runs[count])
        plain = ", ".join(
            f"{method} {np.mean([own.f(ds.fuse(own.masks, method=method).labels) for own in images]):.3f}"
            for method in ("majority", "staple")
        )
        yield Row(f"{job}: F of the fusion at 200", f"{np.mean(fused):.3f}", plain)
        if not wrong:
            yield from uniform_rows(name, trials, taus[200], goal)


def uniform_rows(name, trials, ours, goal):
    for disputed in (False, True):
        taus = []
        for image, seed in trials:
            checks = image.uniform(1000, seed, disputed=disputed)
            own = [judged(ds.rank(image.masks, checks=checks[:n]), image.true)["tau"] for n in (200, 1000)]
            taus.append([*own, image.plain_tau(checks[:200]), image.plain_tau(checks)])
        few, many, plain_few, plain_many = np.mean(taus, axis=0)
        peer = f"{few:.3f}, {many:.3f}; without the model {plain_few:.3f}, {plain_many:.3f}"
        pool = "disputed" if disputed else "all"
        job = f"{name}: tau at 200, against 200 and 1,000 drawn evenly from {pool} pixels"
        judge = goal and not disputed
        yield Row(
            job,
            f"{ours:.3f}",
            peer,
            goal="as 1,000" * judge,
            met=ours >= max(many, plain_many) if judge else None,
        )


def forecast_row(name, images):
    """Whether the first place is settled about half the time after the answers that were asked for."""
    outcomes = []
    for image, seed in ((image, seed) for image in images for seed in range(3)):
        *_, checks = image.rounds([ROUND], seed)
        if 0 < (more := ds.rank(image.masks, checks=checks).more_answers or 0) <= 700:
            *_, checks = image.rounds([more // 2, more - more // 2], seed, checks=checks)
            outcomes.append(ds.rank(image.masks, checks=checks).more_answers == 0)
    return Row(
        f"{name}: first places settled after the answers forecast at 50",
        f"{sum(outcomes)} of {len(outcomes)}",
    )


def table_rows(path, seeds=15):
    gold = pd.read_csv(path.with_stem(f"{path.stem}_gold"), dtype=str).set_index("item")["label"]
    given = pd.read_csv(path, dtype=str).query("item in @gold.index")
    # Only an item with a gold label can be answered, so the others are left out.
    votes = ds.Votes.from_frame(given)
    gold = gold[list(votes.items)]
    right = given["label"] == gold[given["item"]].to_numpy()
    true, plain = right.groupby(given["rater"]).mean(), ds.fuse(votes).labels == gold
    count, gains, runs = min(100, len(gold) // 10), [], []
    for seed in range(seeds):
        checks = None
        for _ in range(2):
            asked = ds.spot_check(votes, count=count // 2, checks=checks, seed=seed)
            labels = gold[asked["item"]].where(lambda own: own.isin(votes.labels), "cannot tell")
            checks = pd.concat([checks, asked.assign(label=labels.to_numpy())])
        gains.append((ds.fuse(votes, checks=checks).labels == gold).mean() - plain.mean())
        runs.append(judged(ds.rank(votes, checks=checks), true))
    chance = (1 - plain.mean()) * len(checks) / len(gold)
    job = f"{path.stem}, {len(checks)} of {len(gold):,} items"
    yield Row(
        f"{job}: gain in fused accuracy from {plain.mean():.3f}",
        f"{np.mean(gains):.4f}",
        f"at random: {chance:.4f}",
        f"{np.mean(gains) / chance:.1f}x",
    )
    yield from verdict_rows(job, runs)


def study_rows(name, images, seeds=20):
    """All the images as one study, whose scores are means over them."""
    study = ds.Study({str(n): own.masks for n, own in enumerate(images)})
    true, runs = pd.concat([own.true for own in images], axis=1).mean(axis=1), []
    for seed in range(seeds):
        checks = None
        for _ in range(2):
            asked = ds.spot_check(study, count=100, checks=checks, seed=seed)
            labels = [images[int(own.case)].truth[own.row, own.column] for own in asked.itertuples()]
            checks = pd.concat([checks, asked.assign(label=labels)])
        runs.append(judged(ds.rank(study, checks=checks), true))
    job = f"{name} as one study, 200 answers in all"
    yield Row(f"{job}: tau", f"{np.mean([run['tau'] for run in runs]):.3f}")
    yield from verdict_rows(job, runs)


def misled_rows(studies=100):
    of_masks, of_tables = [], []
    for seed in range(studies):
        image, (table, truth) = Image(*misled(seed), None), crowd(seed)
        (checks,), asked = image.rounds([ROUND], seed), ds.spot_check(table, count=30, seed=seed)
        of_masks.append(judged(ds.rank(image.masks, checks=checks), image.true))
        checks = asked.assign(label=truth[asked["item"]].to_numpy())
        of_tables.append(judged(ds.rank(table, checks=checks), table.eq(truth, axis=0).mean()))
    yield from verdict_rows("masks with a shared mistake, 50 answers", of_masks)
    yield from verdict_rows("tables with a shared mistake, 30 answers", of_tables)


def speed_row(images):
    times = []
    for image in images:
        *_, checks = image.rounds([3 * ROUND], 0)
        times.append(
            timed(lambda image=image, checks=checks: ds.spot_check(image.masks, checks=checks), most=2)[0]
        )
    ours = f"{seconds(np.median(times))}, at most {seconds(max(times))}"
    return Row("choosing a fourth round on a page", ours, goal="under 1 s", met=max(times) < 1)


def run():
    images = {name: [Image(*own) for own in source()] for name, (source, _) in SOURCES.items()}
    yield speed_row(images["DIBCO pages"])
    for name, (_, seeds) in SOURCES.items():
        yield from mask_rows(name, images[name], seeds)
    yield forecast_row("DIBCO pages and DRIVE", images["DIBCO pages"] + images["DRIVE"])
    herds = [(dict([*masks.items()][:-1]), truth) for masks, truth in map(misled, range(20))]
    yield forecast_row("simulated raters", [Image(*own, None) for own in herds])
    for name in ("DIBCO pages", "DRIVE"):
        yield from study_rows(name, images[name])
    yield from misled_rows()
    for path in sorted((DATA / "crowd_tables").glob("*_gold.csv")):
        yield from table_rows(path.with_stem(path.stem.removesuffix("_gold")))
