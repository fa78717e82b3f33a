import numpy as np

from topicpiece.kernels.cells import Cells


def test_the_search_is_exact_for_far_points_and_nearly_all_others_in_any_block():
    rng = np.random.default_rng(0)
    drawn = rng.normal(size=(5300, 24))
    whole = (1000 * drawn / np.linalg.norm(drawn, axis=1, keepdims=True)).round()
    known, new = whole[:5000], whole[5000:].astype(np.float32)
    exact = (new.astype(int) @ known.astype(int).T).max(1)
    cells, enough = Cells(known, 1000), np.quantile(exact, 0.2)
    found = cells.largest_products(new, enough)
    assert 0.8 < (found == exact).mean() < 1
    assert (found <= exact).all()
    np.testing.assert_array_equal(found <= enough, exact <= enough)
    np.testing.assert_array_equal(found[exact <= enough], exact[exact <= enough])
    assert [cells.largest_products(point[None], enough)[0] for point in new] == found.tolist()
