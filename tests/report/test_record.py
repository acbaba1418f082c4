"""The parts of a result that the page's story rests on."""

import json
import unittest

from support import ProgramTest, chunks_after, hot_spot, resharded, small


class Record(ProgramTest):
    def run_json(self, scenario):
        return json.loads(self.simulate(scenario, "--json").stdout)

    def test_the_decisions_lead_from_the_first_routing_table_to_the_last(self):
        kinds = set()
        merged = hot_spot("data_size")
        merged["phases"][1] = {"do": "wait", "duration": "3h"}
        for scenario in small(), resharded(), hot_spot("fodo"), merged:
            result = self.run_json(scenario)
            kinds |= {decision["kind"] for decision in result["decisions"]}
            for name in {chunk.get("collection") for chunk in result["chunks"]}:
                last = [(chunk["min"], chunk["shard"]) for chunk in result["chunks"] if chunk.get("collection") == name]
                self.assertEqual(chunks_after(result, len(result["decisions"]), name), last)
        self.assertLessEqual({"split", "merge", "migration", "notice"}, kinds)

    def test_load_goes_to_the_shard_that_served_it(self):
        result = self.run_json({
            "cluster": {"shards": 2}, "monitor": {"interval": "10s"},
            "collection": {"shard_key": {"k": 1}, "fields": {"k": {"generator": "unique"}}, "preloaded": 1000},
            "phases": [{"do": "together", "of": [
                {"do": "query", "duration": "10s", "rate": 1000, "match": ["k"]},
                {"do": "move", "find": {"k": 0}, "to": "shard02", "at": "7s"}]}]})
        frame, = result["key_space"]["frames"]
        self.assertEqual(set(frame["owner"]), {1})
        served = [sum(load for _, by, load in frame["served"] if by == shard) for shard in (0, 1)]
        self.assertAlmostEqual(served[0], result["series"]["shards"][0]["reads"][0], delta=15)
        self.assertGreater(served[0], 650)

    def test_a_move_has_the_figures_behind_it(self):
        moves = [each for each in self.run_json(hot_spot("fodo"))["decisions"] if each["kind"] == "migration"]
        self.assertTrue(any(move["donor"]["load"] > 300 + move["recipient"]["load"] for move in moves))
        for move in moves:
            self.assertLessEqual(move["load"], move["donor"]["load"])
            self.assertLessEqual(move["donor"]["load"] + move["recipient"]["load"], 1100)

    def test_findings_name_a_hot_spot_only_if_there_is_one(self):
        scenario = hot_spot("fodo")
        self.assertRegex(" ".join(self.run_json(scenario)["findings"]),
                         r"hot spot .* (79|8\d)% .* jumped at least 2 times")
        del scenario["phases"][1]["pick"]
        self.assertNotIn("hot spot", " ".join(self.run_json(scenario)["findings"]))

    def test_findings_name_a_failure_and_its_retries(self):
        result = self.run_json(resharded())
        retries = result["series"]["retries"][-1]
        self.assertEqual(retries, sum(phase.get("retries", 0) for phase in result["phases"]))
        self.assertRegex(" ".join(result["findings"]), r"struck shard02 at .*no primary for 5 s.* made \d+ retr")


if __name__ == "__main__":
    unittest.main()
