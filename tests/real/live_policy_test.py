"""shardsim's own policies and a plugin, balancing the real MongoDB in $MONGODB_BIN."""

import json
import os
import signal
import subprocess
import unittest
from pathlib import Path

from cluster_case import CPU_GROUPS, ClusterCase, eventually

HERE = Path(__file__).resolve().parent
CLUSTER = {"mongodb": os.environ["MONGODB_RELEASE"], "shards": 2, "first_round": "0s", "orphan_cleanup_delay": "0s"}
LIMIT = ["--shard-cpu=0.5"] if os.access(CPU_GROUPS, os.W_OK) else []


def on_one_shard(key, documents, size="200B", **fields):
    return {"shard_key": key, "preloaded": documents, "document_size": size, "fields": fields,
            "chunks": [{"min": dict.fromkeys(key, {"$minKey": 1}), "shard": "shard01"}]}


class PolicyTest(ClusterCase):
    def start_measuring(self, scenario, *options):
        return self.start("measure", self.write("scenario.json", scenario), "--local", os.environ["MONGODB_BIN"],
                          "--json", "--allow-plugins", *options)

    def measure(self, scenario, *options):
        process = self.start_measuring(scenario, *options)
        output, messages = process.communicate(timeout=600)
        self.assertEqual((process.returncode, self.leftovers(), self.cpu_groups(process)), (0, [], []), messages)
        return json.loads(output)

    def scripted(self, phases, **parameters):
        """Half of it is more than a donor will move at once."""
        subprocess.run(["cc", "-shared", "-fPIC", f"-I{HERE.parents[1] / 'include'}", HERE / "scripted.c",
                        "-o", self.folder / "scripted.so"], check=True)
        return {"cluster": {**CLUSTER, "chunk_size": "1MiB"}, "balancer": {"policy": "./scripted.so", **parameters},
                "collection": on_one_shard({"k": 1}, 5000, "1KiB", k={"generator": "unique", "type": "string"}),
                "phases": phases}

    def test_fodo_finds_the_load_under_each_kind_of_key_and_halves_it(self):
        number, text = {"generator": "sequence"}, {"generator": "unique", "type": "string"}
        hot = {"distribution": "hotspot", "fraction": 0.2, "share": 1, "position": 0}
        collections = {"a.numbers": on_one_shard({"k": 1}, 2000, k=number),
                       "a.hashes": on_one_shard({"k": "hashed"}, 2000, k=text),
                       "b.pairs": on_one_shard({"k": 1, "n": 1}, 2000, k=text, n=number)}
        loads = [{"do": "query", "collection": name, "duration": "8s", "rate": 60, "match": ["k"], "pick": hot}
                 for name in collections]
        # Such batches are too large for the profiler, so their keys come from the oplog.
        collections["b.batches"] = on_one_shard({"k": 1}, 0, "1KiB", k=text)
        loads.append({"do": "insert", "collection": "b.batches", "documents": 2400, "rate": 300, "batch": 100})
        result = self.measure({"cluster": CLUSTER, "collections": collections,
                               "balancer": {"policy": "fodo", "round": "1s", "pause": "100ms", "insert_weight": 1},
                               "phases": [{"do": "together", "of": loads}]}, *LIMIT)
        phase = result["phases"][0]
        inserted = [shard["documents"] for shard in phase["collections"].pop("b.batches")["shards"]]
        self.assertTrue(sum(inserted) == 2400 and min(inserted) > 500, inserted)
        for name, collection in phase["collections"].items():
            first, second = (shard["documents"] for shard in collection["shards"])
            self.assertEqual(first + second, 2000, name)
            # The 400 lowest documents are hot, and the 1,600 above them go with either half.
            self.assertTrue(100 < min(first, second) < 300, (name, first, second))

    @unittest.skipIf(CLUSTER["mongodb"] < "6.0", "it would cut the collection by itself")
    def test_a_plugin_does_what_it_does_in_a_simulation_and_a_refused_move_loses_nothing(self):
        scenario = self.scripted([{"do": "settle", "quiet": "4s"}])
        real = self.measure(scenario)
        for result in (real, self.result("scenario.json", "--allow-plugins")):
            phase = result["phases"][0]
            self.assertEqual([shard["documents"] for shard in phase["shards"]], [2501, 2499])
            self.assertEqual((phase["settled"], phase["merges"]), (True, 1))
        self.assertIn("MongoDB refused", " ".join(real["findings"]))
        self.assertLessEqual({"the middle", "joined again", "the upper half"},
                             {decision["reason"] for decision in real["decisions"]})

    def test_an_impossible_request_ends_the_run(self):
        process = self.start_measuring(self.scripted([{"do": "wait", "duration": "1h"}], mistaken=True))
        self.assertIn('the policy "scripted" asked for a cut outside', process.communicate(timeout=300)[1])
        self.assertEqual((process.returncode, self.leftovers()), (2, []))

    def start_moving(self):
        process = self.start_measuring(self.scripted([{"do": "wait", "duration": "1h"}], restless=True), *LIMIT)
        eventually(lambda: any("moveChunk.commit" in log.read_text(errors="replace")
                               for log in self.scratch.glob("*/shard02-1.log")), seconds=300)
        return process

    def test_ctrl_c_among_moves_leaves_nothing(self):
        process = self.start_moving()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(timeout=60), -signal.SIGINT)
        self.assertEqual(self.leftovers() + self.cpu_groups(process), [])

    def test_a_shard_that_is_lost_among_moves_is_named_and_leaves_nothing(self):
        process = self.start_moving()
        os.kill(int(next(self.scratch.glob("*/shard02-1/mongod.lock")).read_text()), signal.SIGKILL)
        self.assertIn("the server shard02-1 ended", process.communicate(timeout=60)[1])
        self.assertEqual((process.returncode, self.leftovers(), self.cpu_groups(process)), (3, [], []))


if __name__ == "__main__":
    unittest.main()
