"""One labelling out of several: for a case, a table or a whole study."""

from typing import TYPE_CHECKING, overload

from dissensus.analysis.fusion.fusion import Fusing, Fusion, fuse_votes
from dissensus.analysis.fusion.study import StudyFusion, combine_fusion, fused_parts
from dissensus.data.arrays import Arrays
from dissensus.data.masks import Masks
from dissensus.data.study import Study
from dissensus.data.votes import Votes, as_votes

if TYPE_CHECKING:
    import pandas as pd


@overload
def fuse(  # type: ignore[overload-overlap]
    votes: Study,
    method: str | None = ...,
    *,
    ties: str | None = ...,
    max_iterations: int = ...,
    tolerance: float = ...,
    level: str | None = ...,
) -> StudyFusion: ...
@overload
def fuse(
    votes: "Votes | Masks | Arrays | pd.DataFrame",
    method: str | None = ...,
    *,
    ties: str | None = ...,
    max_iterations: int = ...,
    tolerance: float = ...,
    level: str | None = ...,
) -> Fusion: ...
def fuse(
    votes: "Study | Votes | Masks | Arrays | pd.DataFrame",
    method: str | None = None,
    *,
    ties: str | None = None,
    max_iterations: int = 10_000,
    tolerance: float = 1e-7,
    level: str | None = None,
) -> Fusion | StudyFusion:
    """Combine the masks or labels of several raters into one.

    Structures that overlap are fused one by one, and so stay overlapping. By default and by
    "majority", a pixel that most raters mark as some structure never becomes background.

    Parameters
    ----------
    votes : Study, Votes, Masks, boolean arrays or a DataFrame of answers
    method : str, optional
        By default "staple" for images, "committee" for a table of labels and "mean" for measurements.

        - "majority": the label with the most votes. A rater's several answers share one vote.
        - "strong": the label that every rater who answered gave. For masks, the intersection.
        - "weak": what any rater gave. For masks, the union.
        - "staple": the likeliest label, with each rater's error rates learnt and the prior fixed
          at the share of the votes.
        - "dawid-skene": the same, with the prior learnt too.
        - "committee": the average of the vote and of two models of the raters, which never gives a label
          that nobody gave. On an ordinal scale the result is its median.
        - "mean", "median": of the answers to each item.
    ties : str, optional
        The label that wins any tie that it is in, such as "foreground". Other ties go to the label
        that comes first in ``votes.labels``: for masks, the background. Naming the background also
        lets it win against a majority that is split among structures.
    max_iterations, tolerance
        The iteration stops once no error rate moves by more than `tolerance`, and warns if it
        reaches `max_iterations` first.
    level : {"nominal", "ordinal", "interval", "ratio"}, optional
        The scale of a table's labels. By default the one that it was read with, or nominal.

    Returns
    -------
    Fusion, or for a study StudyFusion

    References
    ----------
    .. [1] Warfield's STAPLE, as ITK documents it:
           https://itk.org/Doxygen/html/classitk_1_1MultiLabelSTAPLEImageFilter.html

    Examples
    --------
    >>> masks = {"ann": [[1, 1, 0, 0]], "bo": [[1, 1, 1, 0]], "cy": [[1, 0, 0, 0]]}
    >>> result = fuse(masks, method="majority")
    >>> result.labels.tolist(), result.sensitivity.tolist()
    ([[True, True, False, False]], [1.0, 1.0, 0.5])
    """
    options = Fusing(method, ties, max_iterations, tolerance)
    if isinstance(votes, Study):
        return combine_fusion({name: own for name, own, _ in fused_parts(votes, options)}, votes, options)
    if (found := as_votes(votes)).unit == "pixel":
        return fuse_votes(found, options)
    from dissensus.analysis.fusion.tables import fuse_table

    return fuse_table(found, options, level)
