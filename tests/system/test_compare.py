"""One workload over InfiniBand, lossless Ethernet and lossy Ethernet."""

import pytest

INCAST = ["single:hosts=5", "--workload", "incast", "--size", "2M", "--ack-timeout", 6]
ALONE = {
    "infiniband": [],
    "lossless_ethernet": ["--link-layer", "ethernet"],
    "lossy_ethernet": ["--link-layer", "ethernet", "--pfc", "off"],
}


def test_each_report_is_that_of_the_same_run_alone(ibemu):
    comparison = ibemu.json("sim", *INCAST, "--compare")
    assert comparison == {key: ibemu.json("sim", *INCAST, *flags) for key, flags in ALONE.items()}
    assert [report["drops"] > 0 for report in comparison.values()] == [False, False, True]


def test_each_link_layer_takes_its_own_flags(ibemu):
    comparison = ibemu.json("sim", *INCAST, "--compare", "--routing", "updn", "--dcqcn")
    assert comparison["infiniband"]["routing"] == "updn"
    assert comparison["lossless_ethernet"]["cnps"] and comparison["lossy_ethernet"]["cnps"]


def test_the_table_and_the_page_show_all_three(ibemu):
    table = ibemu("sim", *INCAST, "--compare", "--html", "three.html").stdout
    page = (ibemu.folder / "three.html").read_text()
    (drops,) = [line.split()[1:] for line in table.splitlines() if line.startswith("drops")]
    assert drops[:2] == ["0", "0"] and f"{int(drops[2]):,}" in page
    assert page.count("<h2>Throughput</h2>") == 3 and "<h2>Lossy Ethernet</h2>" in page


def test_a_run_that_fails_is_shown_and_named(ibemu):
    result = ibemu("sim", *INCAST, "--compare", "--at", "1us link down h5", status=1)
    assert result.stdout.count("failed") == 3 and "infiniband: " in result.stderr


def test_a_change_that_came_too_late_for_some_is_named(ibemu):
    errors = ibemu("sim", *INCAST, "--compare", "--at", "300us fault clear").stderr
    assert "infiniband: the workload ended before" in errors
    assert "lossy_ethernet: the workload ended before" not in errors


@pytest.mark.parametrize("flags", [["--pfc", "off"], ["--link-layer", "ethernet"], ["-w", "x"]])
def test_flags_that_choose_one_fabric_are_refused(ibemu, flags):
    assert "--compare" in ibemu("sim", *INCAST, "--compare", *flags, status=2).stderr
