"""A hundredth of a collection gives the shares and the throughput of all of it."""

import os
import unittest
from dataclasses import replace
from pathlib import Path

from compare import THROUGHPUT_PERCENT, compare
from shapes import SHAPES

PROGRAM = Path(os.environ["SHARDSIM"]).resolve()


class Shares(unittest.TestCase):
    def test_rising_random_and_skewed_keys(self):
        keys = [{"at": 1}, {"token": 1}, {"customer": "hashed"}, {"customer": 1, "at": 1}]
        differences = list(compare(PROGRAM, replace(SHAPES["orders"], keys=keys), 100000, ["preloaded"], control=False))
        self.assertEqual(len(differences), 4 * 3 * 8)
        # Whether a chunk's bound falls just within the largest customer moves several points of the operations.
        misses = [each for each in differences if not each.is_small()]
        self.assertLessEqual(len(misses), len(differences) // 16, misses)
        for miss in misses:
            self.assertTrue("customer" in miss.case and not miss.case.endswith("documents"), miss)
            self.assertTrue(miss.points < 15 and miss.percent <= THROUGHPUT_PERCENT, miss)


if __name__ == "__main__":
    unittest.main()
