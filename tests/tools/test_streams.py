"""The subcommands on outputs that are closed, full or narrow."""

import pytest

from tests.support.vm import Vm


@pytest.mark.parametrize(
    ("redirection", "status", "err"),
    [(">&-", 0, ""), (">/dev/full", 1, "Error: No space left on device\n")],
)
def test_an_output_that_takes_nothing(jitvm, tmp_path, redirection, status, err):
    shell = Vm(("sh", "-c", f'exec "$@" {redirection}', "sh", *jitvm.command), jitvm.env)
    assert shell.run("cache", env={"JITVM_CACHE_DIR": tmp_path}).expect("", status).err == err


def test_an_output_that_lacks_a_letter(jitvm, tmp_path):
    env = {"JITVM_CACHE_DIR": tmp_path / "é", "LC_ALL": "C", "PYTHONUTF8": 0}
    assert jitvm.run("cache", env=env).expect().out.startswith(f"{tmp_path}/\\")


def test_a_folder_that_cannot_be_made_is_refused_before_the_run(jitvm):
    result = jitvm.run("inspect", "--out", f"{__file__}/below", "Gone").expect("", 2)
    assert "cannot write a folder" in result.err
