"""The manual's links lead somewhere, and the code names only pages that exist."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


class Manual(unittest.TestCase):
    def test_links_stay_within_what_is_installed(self):
        files = [*PAGES, *(ROOT / "docs/images").iterdir()]
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = (page.parent / path).resolve() if path else page
                    self.assertIn(target, files)
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_leads_to_every_page(self):
        readme = PAGES[0].read_text()
        self.assertEqual([page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme], [])

    def test_comments_name_real_pages(self):
        named = {name for folder in ("models", "data", "study", "real", "report", "cli")
                 for source in (ROOT / folder).rglob("*.[ch]")
                 for name in re.findall(r"docs/[\w-]+\.md", source.read_text())}
        self.assertTrue(named)
        self.assertEqual([name for name in named if ROOT / name not in PAGES], [])


if __name__ == "__main__":
    unittest.main()
