import numpy as np
import pytest

from tdsim.amps.key_directory import KeyDirectory


@pytest.mark.parametrize("count", [1, 7, 5_000])
@pytest.mark.parametrize(("places", "spread"), [(1, 2**32), (8, 2**32), (900, 2**32), (3, 50)])
def test_it_finds_what_a_binary_search_does(count, places, spread):
    dice = np.random.default_rng(count + places)

    def draw(size, most_places):
        return dice.integers(most_places, size=size) * 3 << 32 | dice.integers(spread, size=size)

    keys = np.sort(draw(count, places).repeat(dice.integers(1, 4, size=count)))
    sought = np.concatenate([keys, keys + 1, keys + (1 << 32), draw(500, places + 2), [0]])
    starts, ends = KeyDirectory(keys).bounds(sought)
    assert starts.tolist() == keys.searchsorted(sought, "left").tolist()
    assert ends.tolist() == keys.searchsorted(sought, "right").tolist()
