#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""etop provide --dry-run: a meter's lines, NVML and the command line."""

import os
import runpy
import subprocess
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
ETOP = Path(os.environ.get("BUILD", "build"), "etop").resolve()
harness = runpy.run_path(str(TESTS / "selftests/lib/harness.py"))


def meter(text, *flags, kind="watts", status=0):
    """The joules of each sample, and what was said."""
    with tempfile.TemporaryFile() as file:
        file.write(text if isinstance(text, bytes) else text.encode())
        file.seek(0)
        result = subprocess.run(
            [ETOP, "provide", "--dry-run", f"--meter={kind}", *flags],
            stdin=file, capture_output=True, encoding="utf-8", timeout=60)
    assert result.returncode == status, (text, result)
    return ([float(line.split()[2]) for line in result.stdout.splitlines()],
            result.stderr)


def test_a_meter_is_read_as_it_is_written():
    # Each has 12.5 W for the second sample's 2 s.
    for text in (
            "0 1\n2 12.5\n",
            "0,1.0\r\n2,12.5",
            "0, 1\r2, 12.5\r",
            "\ufeffsep=;\r\nBench 3\r\n;\r\nt;Power\r\n0;1\r\n\r\n2;12,5\r\n",
            "Zeit;Leistung\n23:59:59;1\n00:00:01;12,5;\n",
            "Date;Time;W\n1.2.2024;12:00:00,25;1\n1.2.2024;12:00:02,25;12,5",
            '"when","P (kW)"\n"1/2/24 12:59:59 PM","1"\n'
            '"1/2/24 1:00:01 PM","0,0125"\n',
            "2024-02-01T10:00:00.5+01:00\t1\n2024-02-01T10:00:02.5+01:00\t12.5",
            "2024-02-01 10:00:00   1,0 W\n2024-02-01 10:00:02  12,5 W\n",
            "ts,power_mw\n1700000000000,1\n1700000002000,1.25e4\n",
            "Time (ms)|U [V]|P [W]|Power factor\n0|230|1|1\n2000|230|12.5|1\n",
            'time,power\n0,1\n2000 ms,"12,500.0 mW"\n',
            "name,time,watts\nlamp,0,1\nname,time,watts\nlamp,2,12.5\n",
            "# time power_mW\n# a remark\n0 1\n# another\n2 12500\n",
            "time,volts,P\n-,V,[mW]\n0,230,1\n2,230,12500\n",
            "s;mW\n0;0,5\n2;12.500\n"):
        assert meter(text)[0] == [25], text


def test_lines_without_a_time_are_an_interval_apart():
    for text in "1\n12.5\n", "Active power\n1,0\n12,5\n", "1W\n12.5W\n":
        assert meter(text, "--interval=2")[0] == [25], text
    for text in "mW\nNaN\n1\n12500\n", "Power\n(mW)\n1\n12500\n":
        assert meter(text, "--interval=2")[0] == [25], text
    assert meter("1,5\n12,5\n", "--decimal=comma")[0] == [12.5]
    assert meter("1,5\n12,5\n", "--decimal=point", "--interval=9")[0] == [55]


def test_lines_from_a_pipe_are_timed_as_they_arrive():
    with subprocess.Popen(
            [ETOP, "provide", "--dry-run", "--meter=watts", "--interval=99"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL) as provider:
        provider.stdin.write(b"7\r7\r")
        provider.stdin.flush()
        assert float(provider.stdout.readline().split()[4]) < 99
        time.sleep(0.2)
        words = provider.communicate(b"10\n")[0].split()
    assert float(words[4]) >= 0.2
    assert abs(float(words[2]) - 10 * float(words[4])) < 0.01


def test_joules_and_totals():
    assert meter("3\n4.5\n", kind="joules")[0] == [3, 4.5]
    assert meter("kWh\n7.001\n7.003\n", kind="total")[0] == [7200]
    joules, said = meter("10\n12\n1\n4\n", kind="total", status=1)
    assert joules == [2, 3] and "line 3: the total has fallen" in said


def test_a_glitch_counts_for_nothing():
    for text, joules in (("5000 5100 0 5200 5300", 300),
                         ("5000 5100 0 0 51 5200", 200),
                         ("5000 5100 51000 5200", 200),
                         ("5100 51000 51000 5300", 200),
                         ("5000 5100 5900 5200 6000", 1000),
                         ("0 5200 5300 5400", 200),
                         ("5000 5100 9000", 100),
                         ("5000" + " 4294967" * 60 + " 5100", 100)):
        seen = meter(text.replace(" ", "\n"), kind="total", status=1)[0]
        assert sum(seen) == joules, (text, seen)
    for glitch in "4294967.295", "65535", "9999":
        joules, said = meter(f"50\n50\n{glitch}\n50\n", status=1)
        assert joules == [50, 100] and glitch[:4] in said, said
    assert not meter("4294967.295\n" * 60, status=1)[0]
    assert meter("5\n4e6\n6\n", kind="joules", status=1)[0] == [5, 6]


def test_a_true_leap_is_counted_in_full():
    assert sum(meter("5\n5\n2000\n2100\n5\n")[0]) == 4110
    assert sum(meter("0\n5\n2005\n4005\n", kind="total")[0]) == 4005
    assert sum(meter("Wh\n0\n0\n1\n1\n1\n2\n2\n", kind="total")[0]) == 7200


def test_units_are_converted():
    for joules, headings in (
            (3.6e6, ("energyKWh", "kW·h", "kW h", "Energy (kW-hr)", "kWhTotal",
                     "totalkwh", "kilowatt-hours", "ENERGY_KWH")),
            (3600, ("totalWh", "W⋅h", "watt_hours", "WattHours")),
            (3.6e9, ("MWh", "Energy (MWh)")), (3.6, ("mWh", "energy_mwh")),
            (1e6, ("MJ", "megajoules")), (1e-3, ("mJ", "energymJ")),
            (60, ("Watt-minutes",)), (1, ("cpuJ", "Energy (total)", "Ws"))):
        for heading in headings:
            assert meter(f"t;{heading}\n0;{5 / joules:.15e}\n",
                         kind="joules")[0] == [5], heading
    for watts, headings in (
            (1e-6, ("microwatts", "node_micro_watts", "μW", "P [µW]")),
            (1e-3, ("powermW", "milliWatts")), (1e3, ("activePowerKW",)),
            (1, ("peakW", "SystemWatts", "Power (W) phase A", "power_w_min",
                 "Power (L1)", "Channel 2 (W)", "P/W"))):
        for heading in headings:
            assert meter(f"t;{heading}\n0;0\n1;{5 / watts:.15e}\n")[0] == [
                5], heading
    assert meter("0.00001 MJ\n0.001 kW·h\n", kind="joules")[0] == [10, 3600]


def test_other_units_are_refused_by_name():
    for kind, headings in (
            ("watts", ("dBm", "Power (dBm)", "power_dbm", "POWER_MW", "pW",
                       "powerMw", "loadkW", "Power (hp)", "Power (furlongs)",
                       "Power (0.1 W)", "W x10", "deciwatts", "Power %",
                       "W/m2", "kVA")),
            ("total", ("mAh", "Energy (mAh)", "energy_kcal", "BTU", "TWh",
                       "netkwh", "kWh/day", "kvarh", "MWH"))):
        for heading in headings:
            joules, said = meter(f"t;{heading}\n0;1\n1;2\n", kind=kind,
                                 status=1)
            assert not joules and f"'{heading}'" in said, (heading, said)
    for text in "20 dBm\n", "t,P\ns,dBm\n0,20\n", "P: 20 dBm\n" * 2:
        assert "dBm'" in meter(text, status=1)[1], text


def test_labelled_lines():
    report = ("\n    Instantaneous power reading:      {} Watts\n"
              "    Minimum during sampling period:    20 Watts\n"
              "    Maximum during sampling period:   400 Watts\n"
              "    Average power reading over sample period: 90 Watts\n"
              "    IPMI timestamp:     Thu Feb  1 10:00:00 2024\n"
              "    Sampling period:    00000001 Seconds.\n"
              "    Power reading state is:    activated\n\n")
    for form in ("label: {} Watts\n", report, "Power (mW): {}000\n",
                 "Pwr Consumption | {} Watts | ok\n",
                 "Adapter: ACPI\npower1:  {}.00 W  (interval = 1.00 s)\n"):
        text = "".join(map(form.format, (100, 200, 300)))
        assert meter(text)[0] == [200, 300], form
    assert meter("Used: 3 J\nUsed: 4 J\n", kind="joules")[0] == [3, 4]
    assert meter("Rated: 9 J\nt;J\n0;3\n", kind="joules")[0] == [3]
    both = "CPU: 20 W\nGPU: 90 W\n" * 2
    assert "'CPU' and 'GPU' could both" in meter(both, status=1)[1]
    assert meter(both, "--column=gpu")[0] == [90]
    joules, said = meter("P: 1 W\nP: 2 W\nP: n/a\nP: 3 W\n", status=1)
    assert joules == [2, 6] and "line 3: 'n/a' is not" in said


def test_a_column_can_be_chosen():
    for column in "3", "b (w)":
        assert meter("t,A (W),B (W)\n0,1,1\n1,2,3\n",
                     f"--column={column}")[0] == [3]


def test_what_is_unclear_is_refused_with_its_line():
    for text, words in (
            ("12,5\n", "line 1: '12,5' may be one number or two"),
            ("W\n1,234\n", "line 2: '1,234' may have decimals or thousands"),
            ("t;W\n0;1.234\n", "line 2: '1.234' may have decimals"),
            ("t,A (W),B (W)\n0,1,1\n", "line 2: several columns"),
            ("1,2,3\n", "choose one with --column"),
            ("t,Energy\n0,1\n", "'Energy' is not power"),
            ("230 V\n", "'230 V' is not power"),
            ("t,volts,watts\n0,230,\n", "line 2: it has 2 columns, not 3"),
            ("45323.4166667;1\n45323.4166782;1\n", "seems to count days"),
            ("12:00:00\n", "no reading"),
            ("t,W\n0,1,5\n", "it has 3 columns, and the header above it 2"),
            ("1\n2\n".encode("utf-16"), "line 1: it is not plain text"),
            ("1" * 5000, "longer than 4096 bytes"),
            ("P=1\n" * 60, "line 51: no line so far"),
            ("", "none held a reading")):
        joules, said = meter(text, status=1)
        assert not joules and words in said, (text, said)


def test_a_bad_line_is_named_and_the_rest_count():
    for line, words in (("1;n/a", "'n/a' is not a number"),
                        ("1;nan", "'nan' is not a number"),
                        ("1;1e999", "'1e999' is not a number"),
                        ("1;-4", "'-4' is negative"),
                        ("1;", "it has 1 columns, not 2"),
                        ("1;\033[2J", "'\\x1b[2J' is not a number")):
        joules, said = meter(f"0;1\n{line}\n2;5\n", status=1)
        assert joules == [10] and f"line 2: {words}" in said, said
    joules, said = meter("0;1\n60;1\n61;2\n9;1\n10;3\n", status=1)
    assert joules == [2, 3], joules
    assert "line 2: it comes 60 s" in said and "line 4: the time has" in said


def test_wrong_command_lines():
    for words in ("model", "--model=50,10", "--model=10", "--model=nan,5",
                  "--model=1,5x", "--meter=amps", "--meter", "--column=2",
                  "--meter=watts --interval=0", "--meter=watts --decimal=,",
                  "--sensor=k10temp/temp1", "--fast"):
        said = harness["run"](ETOP, "provide", *words.split(), status=2).stderr
        assert words.split()[-1].split("=")[0] in said, said
    for word in "-d-1", "-dnan", "cpu":
        harness["run"](ETOP, "devices", word, status=2)


def nvml(enough, **variables):
    """What is printed, until enough() has seen it."""
    provider = subprocess.Popen(
        ["timeout", "60", ETOP, "provide", "--dry-run", "nvml"],
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
        env=dict(variables, LD_LIBRARY_PATH=str(ETOP.parent / "tests/nvml"),
                 PATH=os.defpath))
    lines = []
    try:
        while not enough(lines):
            lines.append(provider.stdout.readline())
            assert lines[-1], lines
    finally:
        provider.terminate()
        provider.wait()
    return lines


def samples(lines, card):
    address = f"0000:a{card:x}:00.0"
    return [line.split()[2:] for line in lines
            if line.startswith(f"nvml:{address} gpu-{address} ")]


def test_nvml_with_every_kind_of_card():
    lines = nvml(lambda lines: all(len(samples(lines, card)) >= 3
                                   for card in (0, 1, 2, 4, 7, 8, 9, 10)) and
                 "etop: nvml:0000:a3:00.0 has gone\n" in lines,
                 NVML_CARDS="epmlrnhufjc")
    for joules, _, _, _, *shares in (samples(lines, 0) +
                                     samples(lines, 9)[:3]):
        assert joules == "50.000000" and shares == ["22:25.0%", "11:75.0%"]
    for joules, _, seconds, _ in samples(lines, 1) + samples(lines, 7):
        assert abs(float(joules) - 80 * float(seconds)) < 0.05
    for joules, _, seconds, _ in samples(lines, 8):
        assert joules == "40.000000" or abs(
            float(joules) - 80 * float(seconds)) < 0.05
    # It has drawn 200 W for a hundredth of the time, at most.
    joules, _, seconds, _, share = samples(lines, 10)[2]
    assert abs(float(joules) * float(share[3:-1]) / 100 -
               2 * float(seconds)) < 0.05, lines
    for card in 2, 3, 4:
        assert {(s[0], len(s)) for s in samples(lines, card)} == {
            ("50.000000", 4)}, lines
    assert len(samples(lines, 3)) == 2
    assert not samples(lines, 5) and not samples(lines, 6)
    assert lines.count("etop: nvml:0000:a5:00.0: cannot read it: "
                       "Permission denied\n") == 1, lines


def test_nvml_without_a_driver():
    assert "Driver Not Loaded" in nvml(bool, NVML_INIT="9")[0]


harness["main"](globals())
