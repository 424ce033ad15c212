import shlex
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import ethocode as ec
from ethocode.cli import main


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    assert main([*shlex.split(line), "--out", "out"]) == 0
    return ec.io.load_results("out/results.nc")


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def test_a_phenomenon_by_name_with_two_models(capsys):
    run("learn backward-blocking --model rescorla-wagner --model kalman --set noise=0.5")
    printed = capsys.readouterr().out
    assert "does not show" in printed.split("rescorla-wagner: ")[1].split("\n")[0]
    assert "model shows" in printed.split("kalman: ")[1]


@pytest.mark.parametrize("name", ["dopamine", "vummx1"])
def test_the_signatures_use_td(name):
    assert run(f"learn {name}")["curves/1"].td_error[0, 0].max() == 1


def test_files_of_other_programs():
    Path("a.rw").write_text("@alpha=0.5;beta=0.5\nG|2A+")
    Path("a.csv").write_text('"","group","P1","P2"\n"1","G","1A(US)",""\n')
    assert ec.learning.simulate(ec.io.read_design("a.csv")).strength.item() == pytest.approx(0.16)
    assert run("learn a.rw --xlsx")["final_strength"].value.item() == 0.4375


def test_the_recalculated_workbook_follows_its_parameter_cells():
    design = ["G|context=(=1+1)/3A+|rand/3AB+2/3B-/#A|beta=0.1/2B++", "H|4B+"]
    run(f"learn {shlex.join(design)} --xlsx")
    book = openpyxl.load_workbook("out/learn.xlsx")
    assert len(book["Parameters"]._charts) == 2
    for cell, value in {"B3": 0.7, "B4": 0.2, "B5": 100, "B6": 5, "B8": 0.15}.items():
        book["Parameters"][cell] = value
    book.save("changed.xlsx")
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    subprocess.run(
        [
            program("soffice"),
            profile,
            "--headless",
            "--convert-to",
            "xlsx",
            "--outdir",
            "new",
            "changed.xlsx",
        ],
        check=True,
    )
    model = ec.learning.RescorlaWagner(
        {"=1+1": 0.4, "A": 0.15, "B": 0.4}, 0.7, 0.2, lambda_=100, initial=5
    )
    found = pd.read_excel("new/changed.xlsx", "Group 1", engine="openpyxl").filter(like="V(")
    assert_allclose(found[1:], ec.learning.simulate(design, model).strength[0], rtol=1e-12)


def test_the_lab_in_a_browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = program("chromium")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "ethocode", "lab", "--port", str(port), "--no-browser"]
    with subprocess.Popen(command) as server, sync_playwright() as driver:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            page, asked = driver.chromium.launch(executable_path=chromium).new_page(), []
            page.on("request", lambda request: asked.append(request.url))
            expect.set_options(timeout=60_000)
            page.goto(f"http://127.0.0.1:{port}")
            expect(page.locator("#results")).to_contain_text("The model shows this")
            page.fill("#design", "Mine|2Q+")
            expect(page.locator("#results")).to_contain_text("Q = 0.2944")
            before = page.get_attribute("#results img", "src")
            page.locator(".shiny-input-container:has(#rescorla_wagner__alpha) .irs-line").click(
                position={"x": 280, "y": 4}
            )
            expect(page.locator("#results img")).not_to_have_attribute("src", before)
            for button, name in (("#curves", "curves.csv"), ("#workbook", "learn.xlsx")):
                with page.expect_download() as download:
                    page.click(button)
                download.value.save_as(name)
            assert pd.read_csv("curves.csv").strength.iloc[-1] > 0.4
            page.fill("#design", "Mine|2Q*")
            expect(page.locator("#error")).to_contain_text("character 8")
            assert all(url.startswith((f"http://127.0.0.1:{port}/", "data:")) for url in asked)
        finally:
            server.kill()


def test_bumblebees_learn_in_a_step(shared):
    codes = "--wide E1:E6 --code A=1+ --code T=0+ --code N=0- --drop-unknown --set naive=0"
    table = (
        f"{shared}/data/learning/bumblebee_per/DatosMS.xlsx --exclude 'Tratamiento=SIN OLOR' "
        "--exclude Tratamiento="
    )
    found = run(f"fit {table} {codes} --group Tratamiento")
    fits = found["comparison"].log_likelihood.to_series()
    assert list(fits.index[:3]) == ["step", "delta+non-learners", "delta"]
    # An independent fit, in which a bee that refuses the reward does not unlearn.
    rules = (
        "--model rescorla-wagner --model rescorla-wagner+non-learners --model step --set beta_off=0"
    )
    found = run(f"fit {table} {codes} {rules} --overwrite")
    assert_allclose(found["comparison"].log_likelihood, [-802.5, -841.5, -941.7], atol=0.05)


def test_honeybees_and_people(shared):
    folder = shared / "data/learning"
    bees = run(
        f"fit {folder}/honeybee_choice/training_data_learningphase.csv --subject BEEID --trial "
        "CNUM --response CHOICE --recovery 1"
    )
    assert bees["naive"].sel(model="constant").value.item() == pytest.approx(
        pd.read_csv(folder / "honeybee_choice/training_data_learningphase.csv").CHOICE.mean(),
        abs=1e-4,
    )
    people = run(
        f"fit {folder}/human_bandit/data2.csv --subject subject --block block --choice choice "
        "--reward reward --overwrite"
    )
    assert people["comparison"].log_likelihood.sel(model="constant") == pytest.approx(
        -8800 * 0.693147
    )
    assert people["held_out_deficit"].low.sel(model="constant") > 1000
