"""The published designs and real dumps under `topo check` and `topo diff`, and the minis live."""

import re

import pytest

from harness import real_dump


def layers_of(report):
    return {layer["layer"]: layer["rates"] for layer in report["by_layer"]}


def counts_of(report):
    return [report[key] for key in ("switches", "hosts", "host_ports", "links", "tiers")]


def test_the_default_fabric_checks_clean(ibemu):
    report = ibemu.json("topo check", "fat-tree:k=4", "--strict")
    assert counts_of(report) == [20, 16, 16, 48, 3]
    assert (report["oversubscription"], report["bisection_gbps"]) == (1, 3200)
    assert [(hop["switches"], hop["pairs"]) for hop in report["hops"]] == [
        (1, 16),
        (3, 32),
        (5, 192),
    ]
    assert report["problems"] == report["warnings"] == []


def test_h200_is_as_published_and_does_not_fit_the_switch_that_it_names(ibemu):
    report = ibemu.json("topo check", "h200-2k")
    assert counts_of(report) == [64 + 32, 256, 2048, 4096, 2]
    assert [(pod["hosts"], pod["leaves"]) for pod in report["by_pod"]] == [(32, 8)] * 8
    assert layers_of(report) == {"host-leaf": {"4X NDR": 2048}, "leaf-spine": {"4X XDR": 2048}}
    assert report["hops"][-1]["links"] == 4
    assert (report["oversubscription"], report["problems"]) == (0.5, [])

    model = "--switch-ports", 64, "--switch-speed"
    text = ibemu("topo", "check", "h200-2k", *model, "400G", status=1).stdout
    assert "leaf1 needs 96 ports of 400 Gb/s (32 down + 64 up), but has 64" in text
    assert "spine1 needs 128 ports of 400 Gb/s" in text
    assert ibemu.json("topo check", "h200-2k", *model, "800G")["fits"]


def test_h100_reconciles_and_leaves_its_core_mesh_idle(ibemu):
    report = ibemu.json("topo check", "h100-10k", "--switch-ports", 64, "--switch-speed", "400G")
    leaf, spine, core = report["by_tier"]
    assert counts_of(report) == [896, 1250, 10000, 10000 + 2 * 10240 + 2688, 3]
    assert [tier["switches"] for tier in report["by_tier"]] == [320, 320, 256]
    assert all(tier["ports"] == 64 * tier["switches"] for tier in report["by_tier"])
    assert [pod["hosts"] for pod in report["by_pod"]] == [256, 256, 256, 256, 226]
    assert {pod["leaves"] for pod in report["by_pod"]} == {64}
    assert (leaf["to_hosts"], leaf["to_hosts"] + leaf["free"]) == (10000, 10240)
    assert leaf["up"] == spine["down"] == spine["up"] == core["down"] == 10240
    assert leaf["per_switch"]["up"] == spine["per_switch"]["down"] == [32, 32]
    assert core["per_switch"]["down"] == [40, 40]
    assert core["per_switch"]["side"][1] + core["per_switch"]["free"][1] == 24
    assert leaf["oversubscription"] == spine["oversubscription"] == report["oversubscription"] == 1
    assert (report["bisection_gbps"], report["max_hops"]) == (5000 * 400, 5)
    assert len(report["idle_cables"]) == 2688
    [warning] = report["warnings"]
    assert warning.startswith("2688 core-to-core cables are idle, since deadlock-free up/down")
    assert (report["problems"], report["fits"]) == ([], True)


@pytest.mark.parametrize("units, spines", [(1, 4), (2, 8), (4, 18), (7, 36), (18, 72)])
def test_xdr_grows_in_units_on_144_port_switches(ibemu, units, spines):
    spec = f"xdr-144:units={units}"
    report = ibemu.json("topo check", spec, "--switch-ports", 144, "--switch-speed", "XDR")
    leaf, spine = report["by_tier"]
    assert (report["hosts"], report["host_ports"]) == (72 * units, 576 * units)
    assert (leaf["switches"], spine["switches"]) == (8 * units, spines)
    assert leaf["per_switch"]["to_hosts"] == leaf["per_switch"]["up"] == [72, 72]
    assert spine["per_switch"]["down"] == [8 * units * 72 // spines] * 2
    assert (report["oversubscription"], report["warnings"]) == (1, [])


@pytest.mark.parametrize(
    "name, switches, links, host_ports",
    [
        ("loginoff-152.topo", [6, 2], 192, 145),
        ("ndr-dgx-2025.topo", [31, 9], 1114, 542),
        ("hdr-selene-storage-2021.topo", [64, 64, 32], 3286, 1247),
        ("mixed-ufm-lab-2021.topo", [2], 16, 12),
    ],
)
def test_every_port_of_a_real_dump_is_accounted_for(ibemu, name, switches, links, host_ports):
    report = ibemu.json("topo check", real_dump(name))
    tiers = report["by_tier"]
    text = real_dump(name).read_text(errors="replace")
    assert [tier["switches"] for tier in tiers] == switches
    assert (report["links"], report["host_ports"], report["problems"]) == (links, host_ports, [])
    assert sum(t["ports"] for t in tiers) == sum(map(int, re.findall(r"(?m)^Switch\s+(\d+)", text)))
    assert [tier["up"] for tier in tiers] == [tier["down"] for tier in tiers[1:]] + [0]
    assert sum(t["to_hosts"] + t["up"] + t["side"] // 2 + t["other"] for t in tiers) == links
    assert sum(hop["pairs"] for hop in report["hops"]) == host_ports * (host_ports - 1)
    assert ibemu.json("topo diff", real_dump(name), real_dump(name))["same"]


def test_warnings_fail_only_when_strict_and_bad_input_is_another_status(ibemu):
    text = ibemu("topo", "check", "three-tier").stdout
    assert "oversubscription: 4:1\n" in text
    assert "warning: 2 switches are single points of failure, for up to 8 host ports" in text
    ibemu("topo", "check", "three-tier", "--strict", status=1)
    refusal = ibemu("topo", "check", "ring", "--switch-speed", "300G", status=2).stderr
    assert "--switch-speed: '300G' is not a speed" in refusal
    ibemu("topo", "diff", "ring", "absent.topo", status=2)
    ibemu("topo", "diff", "ring", "ring", "--routing", "updn", status=2)


def test_diff_names_the_cables_and_says_what_the_routes_would_do(ibemu):
    (ibemu.folder / "found.yaml").write_text(
        "ibemu: 1\nfrom: fat-tree\nremove: [h16, leaf1:2, leaf2:1, leaf3:3, leaf4:3]\n"
        "links: [leaf2:1 -- h2, h3 -- leaf1:2, {link: spine3:1 -- leaf3:3, speed: HDR}]\n"
    )
    text = ibemu("topo", "diff", "fat-tree", "found.yaml", status=1).stdout
    assert re.search(r"swapped +h2/ib0:1 -- leaf1:2 +h2/ib0:1 -- leaf2:1\n", text)
    assert re.search(
        r"degraded +leaf3:3 -- spine3:1 at 4X NDR +leaf3:3 -- spine3:1 at 4X HDR", text
    )
    assert "cables: 2 missing, 2 swapped, 1 degraded\n" in text

    report = ibemu.json("topo diff", "fat-tree", "found.yaml", "--routes", status=1)
    routes = report["routes"]
    assert report["missing_nodes"] == ["h16/ib0"]
    assert routes["lost_pairs"] == 2 * 15
    assert (routes["before"]["max_link_load"], routes["after"]["max_link_load"]) == (14, 2 * 13)


def test_diff_foresees_a_credit_loop(ibemu):
    words = "ring:switches=4", "ring:switches=5", "--routes", "--routing", "minhop"
    routes = ibemu.json("topo diff", *words, status=1)["routes"]
    assert (len(routes["before"]["credit_loop"]), len(routes["after"]["credit_loop"])) == (0, 5)


@pytest.mark.parametrize("spec", ["h200-2k:mini", "h100-10k:mini", "xdr-144:mini", "three-tier"])
def test_a_small_design_runs_live_and_is_discovered_as_planned(ibemu, spec):
    ibemu("up", spec)
    assert ibemu.json("routes", "--verify")["ok"]
    ibemu.ping("h1", "h8")
    (ibemu.folder / "found.topo").write_text(ibemu.on("h1", "/usr/sbin/ibnetdiscover").stdout)
    # An ibnetdiscover that is older than XDR shows it as NDR.
    if "4xXDR" not in (ibemu.folder / "found.topo").read_text():
        spec += ":speed=NDR"
    assert ibemu("topo", "diff", spec, "found.topo").stdout == "cables: the same\n"
