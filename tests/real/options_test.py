"""Options of `calibrate` that are refused before any server is asked."""

import os
import unittest

from program import ProgramTest


class OptionsTest(ProgramTest):
    @unittest.skipUnless(os.environ.get("HAS_DRIVER") == "true", "built without libmongoc")
    def test_a_scratch_database_needs_a_plain_name_of_its_own(self):
        for name in ("", "a.b", 'a"); db.dropDatabase("', "x" * 64, "admin", "Config", "local"):
            with self.subTest(name):
                self.shardsim("calibrate", "--uri", "unread", "--database", name, status=2)
                self.assertIn("shardsim: --database", self.messages)

    def test_an_option_that_would_do_nothing_is_refused(self):
        for option, value in (("--database", "scratch"), ("--runs", "3")):
            self.shardsim("calibrate", "result.json", option, value, status=2)
            self.assertIn(f"{option} goes with", self.messages)


if __name__ == "__main__":
    unittest.main()
