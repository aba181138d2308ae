import io
import os
import subprocess
import sys

import itemfair


def test_a_closed_pipe_ends_the_command_without_a_traceback(tmp_path):
    itemfair.simulate(200, 6, seed=1).to_frame().write_csv(tmp_path / "a.csv")
    options = ["--items", "Q*", "--group", "group", "--focal", "focal", "--method", "mh"]
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [sys.executable, "-m", "itemfair", "dif", tmp_path / "a.csv", *options],
        stdout=writer,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    os.close(writer)
    assert done.returncode == 141
    assert "Error" not in done.stderr


def test_results_print_on_a_windows_pipe(monkeypatch):
    frame = (
        itemfair.simulate(200, 6, seed=1).to_frame().rename({"Q1": "Q\u3042", "group": "\u6027"})
    )
    study = itemfair.load(frame, items="Q*", group="\u6027", focal="focal")
    result = itemfair.dif(study, method="mh")
    assert str(result).replace("\u3042", "").replace("\u6027", "").isascii()
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    print(study, result, repr(result), flush=True)
    assert rb"Q\u3042" in pipe.buffer.getvalue()
