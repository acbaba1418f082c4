"""What is generated from the tables of keys."""

import json
import unittest

from program import ROOT, SMALL, ProgramTest, shipped_scenarios

try:
    from jsonschema import Draft202012Validator
except ImportError:
    Draft202012Validator = None


class SchemaTest(ProgramTest):
    def validator(self):
        if not Draft202012Validator:
            self.skipTest("needs python3-jsonschema")
        schema = json.loads(self.shardsim("schema"))
        Draft202012Validator.check_schema(schema)
        return Draft202012Validator(schema)

    def test_reference_page_is_current(self):
        self.assertEqual((ROOT / "docs/reference.md").read_text(), self.shardsim("schema", "--markdown"),
                         "run: build/shardsim schema --markdown > docs/reference.md")

    def test_schema_accepts_shipped_and_resolved_scenarios(self):
        validator = self.validator()
        for path in shipped_scenarios():
            with self.subTest(path.name):
                validator.validate(json.loads(path.read_text()))
        validator.validate(self.result(ROOT / "tests/study/everything.json")["scenario"])

    def test_schema_refuses_mistakes(self):
        validator = self.validator()
        self.assertTrue(validator.is_valid(SMALL))
        for mistake in ({"sead": 1}, {"seed": -1}, {"cluster": {"routers": 1.5}}, {"collection": {"balance": 0}},
                        {"cluster": {"hardware": {"network": 5}}}, {"balancer": {"policy": "fod"}},
                        {"monitor": {"interval": "10"}}, {"phases": [{"do": "wait"}]},
                        {"phases": [{"do": "settle", "batch": 1}]}, {"phases": [{"do": "settle", "limit": 1}]},
                        {"phases": [{"do": "query", "pick": {"exponent": 1}}]}):
            self.assertFalse(validator.is_valid({**SMALL, **mistake}), mistake)


if __name__ == "__main__":
    unittest.main()
