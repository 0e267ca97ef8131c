"""The manual's commands and code run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from arcrec.api.routes import ROUTES
from arcrec_trainer.cli import app
from tests.redis_server import free_port

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    assert found
    return found


def run_shell(script):
    """Stops at the first command that fails, and then stops the server that the script began."""
    port = str(free_port())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "set -e; trap 'kill $(jobs -p); wait' EXIT\n" + script.replace("8000", port)
    environment = {**os.environ, "PATH": path, "ARCREC_PORT": port}
    command = ["bash", "-c", script]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_guide_runs():
    output = run_shell("".join(blocks("docs/guide.md", "sh")))
    assert '"source":"context"' in output
    assert '"reason":"hidden"' in output
    assert re.search(r"^\* .* ndcg@20 0\.\d{4} \(popularity 0\.\d{4}\)$", output, re.M)
    campaign = Path("campaign.csv").read_text()
    assert "hiker-0042" in campaign
    assert "baker-0007" not in campaign
    assert "sku-0003" not in campaign


def test_the_readme_runs(capsys):
    setup, *commands = blocks("README.md", "sh")
    for target in re.findall(r"^make (\w+)", setup, re.M):
        subprocess.run(["make", "--dry-run", "-C", ROOT, target], check=True, capture_output=True)
    Path("events.csv").write_text(
        "user,item\n" + "".join(f"{n % 50},{n % 37}\n" for n in range(400))
    )
    assert '"source":"model"' in run_shell("".join(commands))
    exec("".join(blocks("README.md", "python")), {})
    assert "score=" in capsys.readouterr().out


def test_the_python_reference_runs(capsys):
    exec("".join(blocks("docs/python.md", "python")), {})
    assert capsys.readouterr().out.count("sku-") == 5


def test_the_command_line_reference_names_every_command_and_only_real_options():
    page = (ROOT / "docs/cli.md").read_text()
    top = typer.main.get_command(app).commands
    commands = [
        one for group in top.values() for one in getattr(group, "commands", {"": group}).values()
    ]
    flags = {flag for command in commands for option in command.params for flag in option.opts}
    assert [one.name for one in commands if not re.search(rf"[` ]{one.name}[` ]", page)] == []
    assert set(re.findall(r"--\w[\w-]*", page)) - flags == {"--help"}


def test_the_http_reference_names_every_route():
    page = (ROOT / "docs/http.md").read_text()
    assert [route.path for route in ROUTES if f"{route.path}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
