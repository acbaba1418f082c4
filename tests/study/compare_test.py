"""Which results `compare` takes to be of one scenario."""

import json
import unittest

from program import ProgramTest


class CompareTest(ProgramTest):
    def results(self, name, key, shards=2):
        """Writes a simulated result, and the same one passed off as measured."""
        fields = {"a": {"generator": "uniform", "values": 50}, "b": {"generator": "uniform", "values": 5000}}
        result = self.result(self.scenario(
            cluster={"shards": shards}, collection={"shard_key": key, "fields": fields, "preloaded": 5000},
            phases=[{"do": "query", "match": ["b"], "operations": 500}]))
        measured = {**result, "server": "8.0.1", "cores": 2}
        return self.write(f"{name}-measured.json", measured), self.write(f"{name}.json", result)

    def test_the_order_of_a_keys_fields_makes_another_scenario(self):
        (real_ab, ab), (real_ba, ba) = self.results("ab", {"a": 1, "b": 1}), self.results("ba", {"b": 1, "a": 1})
        rows = json.loads(self.shardsim("compare", real_ab, real_ba, ba, ab, "--json"))["comparison"]
        self.assertEqual([(row["runs"], row["throughput"]["error"]) for row in rows], [(1, 0), (1, 0)])
        self.shardsim("compare", real_ab, ba, status=2)
        self.assertIn("no simulated result has its", self.messages)

    def test_the_page_opens_with_the_errors(self):
        self.shardsim("compare", *self.results("one", {"b": "hashed"}), "--out", "out")
        page = (self.folder / "out/report.html").read_text()
        for figure in ("throughput", "median latency", "p99 latency"):
            self.assertIn(f"<li>The simulated {figure} is typically off by 0%, and at worst by 0%.</li>", page)

    def test_a_result_of_another_cluster_is_no_match(self):
        (real, _), (_, larger) = self.results("two", {"b": "hashed"}), self.results("six", {"b": "hashed"}, shards=6)
        self.shardsim("compare", real, larger, status=2)
        self.assertIn("no simulated result has its", self.messages)


if __name__ == "__main__":
    unittest.main()
