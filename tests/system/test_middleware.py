"""Open MPI, UCX and libfabric, as Debian builds them, and the examples."""

import subprocess

import pytest
from harness import SOURCE_DIR, TIMEOUT_S
from sessions import as_ordinary_user, compile_c, crossing, offline

HOSTS = [f"h{number}" for number in range(1, 17)]
# What collectives.c sends from each rank to each other, in its largest all-to-all.
BLOCK_BYTES = 256 << 10


@pytest.fixture(scope="module")
def collectives(tmp_path_factory):
    source = SOURCE_DIR / "examples/collectives.c"
    return compile_c(source, tmp_path_factory.mktemp("mpi"), compiler="mpicc")


def check_collectives(shown, ranks):
    assert shown.count(f"on {ranks} ranks: 0 wrong") == 8, shown


def test_collectives_on_16_hosts_are_right_and_cross_the_fabric_over_verbs(fat_tree, collectives):
    with crossing(fat_tree, HOSTS, 15 * BLOCK_BYTES):
        job = fat_tree("mpirun", collectives)
    check_collectives(job.stdout, 16)
    assert "UCX" not in job.stdout + job.stderr


def test_mpi_runs_without_namespaces(tmp_path, collectives):
    with offline(tmp_path) as ibemu:
        ibemu("up", "single:hosts=4", "--no-netns")
        with crossing(ibemu, HOSTS[:4], 3 * BLOCK_BYTES):
            check_collectives(ibemu("mpirun", collectives).stdout, 4)


@pytest.mark.parametrize("flags", ["", "--lazy"])
def test_mpi_runs_for_an_ordinary_user(collectives, flags):
    script = f"ibemu run single:hosts=4 {flags} -- ibemu mpirun -np 6 ./collectives"
    check_collectives(as_ordinary_user(script, collectives), 6)


def test_mpi_runs_for_an_ordinary_user_without_namespaces(collectives):
    script = """
        PATH=$PATH:/usr/sbin unshare --map-current-user --keep-caps --net sh -c '
            ip link set lo up && exec setpriv --inh-caps=-all --ambient-caps=-all \\
                ibemu run single:hosts=3 --no-netns -- ibemu mpirun ./collectives'
    """
    check_collectives(as_ordinary_user(script, collectives), 3)


def test_open_mpis_own_verbs_layer_works_too(ibemu, collectives):
    ibemu("up", "single:hosts=2,speed=EDR")
    with crossing(ibemu, HOSTS[:2], BLOCK_BYTES):
        job = ibemu("mpirun", "--mca", "pml", "ob1", "--mca", "btl", "openib,self", collectives)
    check_collectives(job.stdout, 2)


def test_ranks_are_dealt_to_the_hosts_in_turn(ibemu):
    ibemu("up", "single:hosts=3", "--name", "other")
    report = ["sh", "-c", "echo $OMPI_COMM_WORLD_RANK:$(hostname):${IBEMU_HOST_DIR##*/}"]

    def places(*flags):
        return sorted(ibemu("mpirun", "--name", "other", *flags, *report).stdout.split())

    assert places() == ["0:h1:h1", "1:h2:h2", "2:h3:h3"]
    assert places("-np", 3, "-host", "h3,h2") == ["0:h3:h3", "1:h2:h2", "2:h3:h3"]


def test_the_users_own_settings_win(pair, collectives):
    pair("counters", "--reset")
    check_collectives(pair("mpirun", "--mca", "btl", "tcp,self", collectives).stdout, 2)
    assert all(row["xmit_bytes"] > BLOCK_BYTES for row in pair.json("counters")["interfaces"])

    (pair.folder / ".openmpi").mkdir()
    (pair.folder / ".openmpi/mca-params.conf").write_text("pml = ob1\n")
    pair.env |= {"HOME": str(pair.folder), "UCX_TLS": "ud_verbs,self"}
    shown = pair("mpirun", "sh", "-c", "echo $UCX_TLS ${OMPI_MCA_pml-unset}").stdout
    assert shown == "ud_verbs,self unset\n" * 2


def test_mpirun_gives_the_jobs_status_and_names_an_unknown_host(pair):
    pair("mpirun", "sh", "-c", "exit 7", status=7)
    assert "did you mean" in pair("mpirun", "--host", "h1,h22", "true", status=125).stderr
    assert not list(pair.state.glob("*/mpirun-*"))


def test_mpirun_fails_at_once_with_no_subnet_manager(ibemu):
    ibemu("up", "single:hosts=2", "--sm", "none")
    complaint = ibemu("mpirun", "true", status=125).stderr
    assert "h1 cannot run a rank: no subnet manager" in complaint and "--host" not in complaint


def test_mpirun_needs_a_choice_of_hosts_when_one_is_a_guest(ibemu):
    ibemu("up", "single:hosts=3")
    ibemu("vm", "attach", "h1")
    complaint = ibemu("mpirun", "true", status=125).stderr
    assert "h1 cannot run a rank: a guest has taken its place; choose others" in complaint
    assert sorted(ibemu("mpirun", "--host", "h2,h3", "hostname").stdout.split()) == ["h2", "h3"]


def test_mpirun_refuses_a_chosen_host_that_it_could_not_reach(ibemu):
    ibemu("up", "single:hosts=3")
    ibemu("link", "down", "h3")
    (ibemu.folder / "hosts").write_text("h1\nh3\n")
    for choice in ("--host", "h1,h3"), ("--hostfile", "hosts"):
        complaint = ibemu("mpirun", *choice, "true", status=125).stderr
        assert "h3 cannot run a rank: it has no active port" in complaint


@pytest.mark.parametrize("transport", ["rc_verbs", "ud_verbs"])
def test_ucx_perftest_uses_the_transport_that_it_is_told(fat_tree, transport):
    test = ["-t", "am_bw", "-x", transport, "-d", "ib0:1"]
    fat_tree.serve("h16", 13337, "ucx_perftest")
    with crossing(fat_tree, ["h1"], 2000 * 2048):
        shown = fat_tree.on("h1", "ucx_perftest", "h16", *test, *"-D bcopy -s 2048 -n 2000".split())
    assert "Final" in shown.stdout


def test_ucx_carries_tagged_messages_by_rendezvous(fat_tree):
    fat_tree.env["UCX_TLS"] = "rc_verbs,ud_verbs"
    fat_tree.serve("h16", 13337, "ucx_perftest")
    with crossing(fat_tree, ["h1"], 50 << 20):
        fat_tree.on("h1", "ucx_perftest", "h16", *"-t tag_bw -s 1048576 -n 50 -w 1".split())


@pytest.mark.parametrize("endpoint", ["msg", "rdm", "dgram"])
def test_fi_pingpong_checks_its_data_over_verbs(fat_tree, endpoint):
    command = ["fi_pingpong", "-p", "verbs", "-e", endpoint, "-c", "-S", 1024, "-I", 200]
    fat_tree.serve("h16", 47592, *command)
    with crossing(fat_tree, ["h1", "h16"], 200 * 1024):
        assert "=200" in fat_tree.on("h1", *command, "h16").stdout


def test_the_example_ci_script_passes_and_leaves_its_artifacts(ibemu):
    script = SOURCE_DIR / "examples/ci.sh"
    options = {"cwd": ibemu.folder, "env": ibemu.env, "timeout": TIMEOUT_S, "text": True}
    shown = subprocess.check_output(script, stdin=subprocess.DEVNULL, **options)
    assert "1048576 bytes are right" in shown
    check_collectives(shown, 4)
    assert (ibemu.folder / "artifacts/counters.json").exists()
