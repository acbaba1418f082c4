"""Asks pages questions in headless browsers, from local files and with the browsers' own networking off."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

CHROMIUM, FIREFOX = shutil.which("chromium"), shutil.which("firefox-esr")
CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                  "--disable-component-update", "--disable-sync"]
FIREFOX_PREFERENCES = {
    "browser.dom.window.dump.enabled": True,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.provider.mozilla.updateURL": "",
    "dom.push.connection.enabled": False,
}
READER = (Path(__file__).parent / "reader.js").read_text()
OPENING = '<!DOCTYPE html><meta charset="utf-8"><script>var answers = {}</script>'
ANSWER = """<script>addEventListener("load", () => {
  const text = `ANSWER ${encodeURIComponent(JSON.stringify(answers))} END`;
  document.body.textContent = text;
  if (window.dump) dump(text);
});</script>"""


def chromium(page, profile):
    command = [CHROMIUM, *CHROMIUM_FLAGS, *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={profile}"]
    return subprocess.run([*command, "--dump-dom", page.as_uri()], capture_output=True, text=True, check=True).stdout


def firefox(page, profile):
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in FIREFOX_PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--offline", "--no-remote", "--profile", profile,
               "--screenshot", profile / "shot.png"]
    return subprocess.run([*command, page.as_uri()], capture_output=True, text=True, check=True,
                          env={**os.environ, "HOME": str(profile)}).stdout


def ask(browser, folder, questions):
    """`questions` maps the name of a function in reader.js to a page and a width. Each page gets a frame of its own,
    so that the browser starts only once."""
    frames = ""
    for name, (page, width) in questions.items():
        text = page.read_text().replace("<body>", f"<body><script>{READER}</script>", 1)
        text += f"<script>answer({json.dumps(name)})</script>"
        frames += f'<iframe width="{width}" height="800" srcdoc="{html.escape(text)}"></iframe>'
    (folder / "asked.html").write_text(OPENING + frames + ANSWER)
    (folder / "profile").mkdir()
    output = browser(folder / "asked.html", folder / "profile")
    return json.loads(unquote(re.search(r"ANSWER (%7B\S*) END", output)[1]))
