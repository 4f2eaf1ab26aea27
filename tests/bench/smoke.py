# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs every measure of bench-pipeline briefly. Each checks its own output; no time is judged."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import jobs
import library_text
import page
import recipes
import standings
import sweep
import tables

HERE = Path(__file__).resolve().parent
PROGRAMS = Path(sys.argv.pop(1)).resolve().parent
BACKEND = os.environ.get("CUDAOPS_TEST_BACKEND", "cpu")

# Of a card that moves a million bytes, or does a million operations, in a microsecond.
RESULTS = {
    "floor/copy": {"us": 100, "bytes": 1e8, "cache_bytes": 1e6},
    "floor/arithmetic": {"us": 100, "operations": 1e8},
    "floor/pipeline": {"us": 3},
    "box/100x100/ours": {"us": 6, "result_bytes": 1e4},
    "median5/1000x1000/ours": {"us": 200, "result_bytes": 1e6},
    "median5/1000x1000/npp:median": {"us": 400},
    "median5/1000x1000/torch": {"us": 1, "error": "wrong result"},
    "transpose/1000x1000/ours": {"us": 7, "result_bytes": 4e6},
    "transpose/1000x1000/npp:transpose": {"us": 9},
    "transpose/1000x1000/torch": {"us": 3.5},
}


def run_cases(*specs, backend=BACKEND):
    options = f",backend={backend},seconds=0.001,rotate=262144"
    command = [str(PROGRAMS / "bench-pipeline")] + [spec + options for spec in specs]
    output = subprocess.run(command, stdout=subprocess.PIPE).stdout.decode()
    return [json.loads(line) for line in output.splitlines()]


class Smoke(unittest.TestCase):
    def assert_figures(self, key, *specs):
        results = run_cases(*specs)
        self.assertEqual([key in result for result in results], [True] * len(specs), results)

    def test_throughput(self):
        options = ["sum=uint8", "sum=uint16", "sum=float16", "sum=ratio", "audio=1"]
        options += ["memory=offered,size=65536", "sum=RGBA,width=128,height=64,memory=offered"]
        options += ["memory=device"] if BACKEND == "cuda" else ["sum=GRAY16_LE,width=64,height=8"]
        self.assert_figures("gbps", *["throughput," + option for option in options])

    def test_latency(self):
        self.assert_figures("p99_us", "latency,via=pads", "latency,via=app")
        self.assert_figures("cpu_percent", "idle")
        self.assert_figures("second_ms", "startup")

    def test_soak(self):
        self.assert_figures("long_host_mib", "peak,memory=fresh,count=4,delay=100")
        self.assert_figures("host_growth_mib", "buffers,count=100", "cycles,count=2,context=own")
        self.assert_figures("correct_bytes", "once,sum=uint8,slots=1,size=1000003")

    def test_jobs(self):
        # On the stand-in each formula takes a second to compile.
        names = ["add-nv12-yuv", "flat-field", "crops"] if BACKEND == "cuda" else jobs.JOBS
        chosen = [jobs.JOBS[name] for name in names if name != "tonemap"]
        specs = [f"frames,{jobs.options(job, 80, 40)},rotate=1" for job in chosen]
        self.assert_figures("result_bytes", *specs)

    def test_frames(self):
        job = jobs.options(jobs.JOBS["flat-field"], 256, 128)
        (result,) = run_cases(f"frames,pipelines=2,{job},lone={BACKEND == 'cuda':d}")
        self.assertEqual(result.get("result_bytes"), 2 * 256 * 128, result)
        self.assertEqual("lone_us" in result, BACKEND == "cuda")
        self.assert_figures("p99_us", f"live,pipelines=2,{job}")
        self.assert_figures("cpu_seconds", f"compile,{job}")

    def test_a_chain_is_checked_against_the_fused_element(self):
        caps = f"video/x-raw,format=RGBx,width={jobs.MODEL},height={jobs.MODEL}"
        before = f"videoconvert ! videoscale add-borders=false ! {caps}"
        specs = [f"frames,{jobs.model_input(256, 128, before, levels)}" for levels in (10, 0)]
        close, exact = run_cases(*specs, backend="cpu")
        self.assertEqual(close.get("error"), None)
        self.assertIn("wrong result", exact["error"])

    def test_a_wrong_frame_fails(self):
        job = jobs.new(jobs.expr("n"), [jobs.GRAY8])
        (result,) = run_cases(f"frames,{jobs.options(job, 256, 128)}")
        self.assertIn("wrong result", result["error"])

    def test_a_wrong_result_fails(self):
        (result,) = run_cases("throughput,element=cudasub backend=cpu")
        self.assertIn("wrong result", result["error"])


class Sweep(unittest.TestCase):
    FILTERS = " ".join(job.filter for job in jobs.JOBS.values())

    def test_it_has_every_library_function(self):
        called = set(re.findall(r"(\w+)\(", self.FILTERS))
        self.assertEqual(set(library_text.functions()) - called, set())

    def test_it_has_every_element(self):
        listing = subprocess.check_output(["gst-inspect-1.0", "cudaops"]).decode()
        elements = set(re.findall(r"(?m)^ +(cuda\w+): ", listing))
        self.assertIn("cudaadd", elements)
        self.assertEqual(elements - set(self.FILTERS.split()), set())

    def test_it_has_every_recipe(self):
        self.assertEqual(set(recipes.ELEMENTS) - {job.recipe for job in jobs.JOBS.values()}, set())

    def test_it_has_the_functions_for_pytorch(self):
        text = "".join(path.read_text(encoding="utf-8") for path in HERE.glob("torch_*.py"))
        for job in jobs.JOBS.values():
            name = job.name if job.torch is True else job.torch
            self.assertTrue(not name or f"def {name.replace('-', '_')}(job," in text, name)

    def test_the_worst_comes_first(self):
        found = standings.worst_first(tables.sound(RESULTS))
        self.assertEqual(
            [(one.name, one.floor, one.bound, one.share, one.lead) for one in found],
            [
                ("transpose/1000x1000", 8, "bytes", 1, 0.5),
                ("median5/1000x1000", 50, "operations", 0.25, 2),
                ("box/100x100", 3, "pipeline", 0.5, None),
            ],
        )


class Driver(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_driver(self, options, *more):
        saved = self.folder / "results.json"
        subprocess.check_call(
            [sys.executable, str(HERE / "bench.py"), "--programs", str(PROGRAMS), "-o", str(saved)]
            + f"{options} --seconds 0.001 --rotate 1M --patience 10".split()
            + list(more)
        )
        return json.loads(saved.read_text())

    def test_cases_are_selected(self):
        run = self.run_driver("-g fusion -s 64K -j gamma -f 256x128 -w ours --backend cpu")
        self.assertEqual(
            sorted(run["results"]),
            ["formula-cpu/64K", "fused-loop/64K", "gamma/256x128-cpu/ours"],
        )

    def test_a_slow_peer_gives_up_and_stays(self):
        script = (
            "import peers, time; peers.serve({'nap': lambda case: time.sleep(case['for']) or {}})"
        )
        lines = b"nap,for=60,alarm=0.01\nnap,for=0,alarm=60\n"
        output = subprocess.check_output([sys.executable, "-c", script], input=lines, cwd=str(HERE))
        self.assertEqual(output.splitlines(), [b'{"skipped": "interrupted"}', b"{}"])

    def test_signals(self):
        options = "-g signals -s 64K -k " + ("fir/.*|fm/.*" if BACKEND == "cuda" else "fir-cpu/.*")
        results = self.run_driver(options)["results"]
        self.assertEqual({"per_second" in result for result in results.values()}, {True}, results)

    def test_files_are_added(self):
        if not importlib.util.find_spec("numpy"):
            self.skipTest("needs NumPy")
        results = self.run_driver("-g files -s 2M -k (command|readme|numpy-files)/2M")["results"]
        self.assertEqual(sorted(results), ["command/2M", "numpy-files/2M", "readme/2M"])
        self.assertTrue(all("seconds" in result for result in results.values()), results)

    def test_builds_are_compared(self):
        run = self.run_driver("-g fusion -s 64K --passes 1", f"--against={PROGRAMS.parents[1]}")
        ((this, other),) = run["compared"]["formula-cpu/64K"]
        self.assertGreater(min(this["per_second"], other["per_second"]), 0)

    def test_the_fastest_right_form_counts(self):
        forms = {"p": {"us": 3}, "q": {"us": 2}, "r": {"us": 1, "error": "wrong result"}}
        results = {f"box/4K/npp:{form}": result for form, result in forms.items()}
        self.assertEqual(tables.merge([{"results": results}])["box/4K/npp"], {"us": 2})

    def test_examples_are_compiled(self):
        command = [sys.executable, str(HERE / "compile_times.py"), "--programs", str(PROGRAMS)]
        output = subprocess.check_output(command + "-j erode,lut3d -f 64x32 --backend cpu".split())
        for name in "erode", "lut3d":
            self.assertRegex(output.decode(), rf"(?m)^{name}( +[\d.]+){{3}}$")

    def test_the_pages_take_each_table_from_one_run(self):
        (self.folder / page.PLOT).parent.mkdir(parents=True)
        for name in page.PAGE, page.README:
            shutil.copy(str(HERE.parents[1] / name), str(self.folder / name))
        results = {name: RESULTS[name] for name in RESULTS if name.startswith("floor/")}
        for case in sweep.select(None, None, None, "cuda", 1, 1, None):
            us = 50 if case.name.endswith("ours") else 25 if case.name.startswith("box/") else 150
            results.setdefault(case.name, {"us": us, "lone_us": us, "result_bytes": 1})
        results["floor/pipeline"] = {"us": 3, "lone_us": 20}
        starts = dict.fromkeys(page.STARTS, {"context_ms": 1, "first_ms": 12.5})
        runs = [{"machine": "M", "results": results}, {"machine": "N", "results": starts}]

        stale = page.write(self.folder, runs)
        self.assertEqual(set(stale), set(page.OTHER_TABLES) - {"startup"})
        text, readme = [
            (self.folder / name).read_text("utf-8") for name in (page.PAGE, page.README)
        ]
        self.assertIn("| 12.5 |\n\n† *On N.*", text)
        self.assertRegex(readme, r"Weakest lead:\*\* `box\(a, 1\)`.* 0.50 × ")
        self.assertEqual(
            max(int(share) for share in re.findall(r"(\d+)[.\d]*%", text + readme)), 100
        )


if __name__ == "__main__":
    unittest.main()
