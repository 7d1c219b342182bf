"""The help, the man page that is made of it, and bash's completion, against what lade takes."""

import re
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT

SOURCE = (ROOT / "src/cli/arguments.c").read_text()
TAKES_VALUE = {
    "-e": True,
    **{
        f"--{name}": kind == "required"
        for name, kind in re.findall(r'\{ "([\w-]+)", (\w+)_argument', SOURCE)
    },
}
UNLISTED = {"help", "version", "work", "spark-task"}
COMMANDS = set(re.findall(r'\[COMMAND_\w+\] = \{ "([\w-]+)"', SOURCE)) - UNLISTED


def complete(*words, folder=None):
    script = """. "$0"; COMP_WORDS=(lade "$@") COMP_CWORD=$#; _lade; echo "${COMPREPLY[@]}" """
    command = ["bash", "-c", script, ROOT / "src/cli/completion/lade", *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.stderr == ""
    return set(done.stdout.split())


def check_names_all(text):
    assert set(re.findall(r"(?<![\w-])(?:--\w[\w-]*|-e\b)", text)) == set(TAKES_VALUE)
    listed = re.search(r"^commands.*?\n(.*?)^options", text, re.I | re.M | re.S)[1]
    assert set(re.findall(r"^ {2,7}([a-z]+)", listed, re.M)) == COMMANDS


def test_the_help_names_every_command_and_option_and_no_other(lade):
    check_names_all(lade.run("--help").stdout)


def test_so_does_the_man_page_which_has_no_fault(need):
    page = Path(PROGRAM).parent / "src/cli/lade.1"
    command = [need("groff"), "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", page]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    check_names_all(done.stdout)


@pytest.mark.parametrize("command", sorted(COMMANDS))
def test_completion_offers_the_options_that_a_command_takes(lade, command):
    def takes(option):
        value = ["a=b" if option == "--property" else "1"] * TAKES_VALUE[option]
        # Too many operands for a command that would stay, and missing files for the others.
        done = lade.run(command, option, *value, "absent", "absent", "absent")
        return f"takes no {option}\n" not in done.stderr

    assert complete(command, "-") == set(filter(takes, TAKES_VALUE))


def test_completion_knows_which_options_take_a_value():
    offered = {option: complete(option, "run", "") for option in TAKES_VALUE}
    assert offered == {option: COMMANDS if TAKES_VALUE[option] else set() for option in offered}


@pytest.mark.parametrize(
    "words, offered",
    [
        ([""], COMMANDS),
        (["re"], {"rejects", "replay"}),
        (["--h"], {"--help", "--home"}),
        (["--home", "=", "run", "status", "--w"], {"--watch"}),
        (["run", "--format", ""], {"table", "json", "csv"}),
        (["run", "--format", "="], {"table", "json", "csv"}),
        (["run", "--format", "=", "j"], {"json"}),
        (["run", "--home", ""], {"folder"}),
        (["run", "-e", "-"], set()),
        (["run", ""], set()),
        (["@", "a]", "$(", "sh"], {"shell"}),
    ],
)
def test_completion_follows_the_words_before(tmp_path, words, offered):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    assert complete(*words, folder=tmp_path) == offered
