"""The verdicts of scripts/figures, and the bounds within which it holds each claim's count of seeds."""

import contextlib
import io
import tempfile
import unittest
from pathlib import Path

from verdicts import Basis, Claim, accepted_counts, judge


def claim(holding, seeds, **more):
    return Claim("3", "shares", "", "", [True] * holding + [False] * (seeds - holding), **more)


class VerdictsTest(unittest.TestCase):
    def test_the_count_decides_the_verdict_of_a_prediction(self):
        for holding, word in ((100, "usual"), (51, "usual"), (50, "possible"), (1, "possible"), (0, "not seen")):
            self.assertEqual(claim(holding, 100).verdict, f"{word} ({holding} of 100 seeds)")

    def test_what_was_fitted_is_never_called_usual(self):
        self.assertEqual(claim(16, 16, basis=Basis.FITTED).verdict, "fitted (16 of 16 seeds)")

    def test_the_bounds_are_the_binomial_tails(self):
        # Of 2 ** 20 tosses of 20 coins, 21 have at most one head and 211 at most two; the limit is 105.
        self.assertEqual(accepted_counts(20, (0.5, 0.5)), range(2, 19))
        self.assertEqual(accepted_counts(20, (0.5, 1)), range(2, 21))
        self.assertEqual(accepted_counts(20, (0, 0)), range(0, 1))

    def test_a_rare_outcome_may_neither_vanish_nor_become_common(self):
        for holding, passes in ((0, False), (10, True), (30, True), (60, False)):
            with (tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()),
                  contextlib.redirect_stderr(io.StringIO())):
                self.assertEqual(judge([claim(holding, 200, chance=(0.07, 0.13))], Path(folder) / "claims.csv"), passes)


if __name__ == "__main__":
    unittest.main()
