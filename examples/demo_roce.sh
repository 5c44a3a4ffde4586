#!/usr/bin/env bash
# The Linux kernel's own RDMA stack across the default fat-tree. `./dev demo roce` runs this as:
#
#     ibemu run -- examples/demo_roce.sh
set -euo pipefail

say() {
	printf '\n# %s\n' "$*"
}

show() {
	printf '$ %s\n' "$*"
	"$@"
}

say "Boot two guests, in place of hosts in different pods."
show ibemu vm start h1 &
first=$!
show ibemu vm start h16
wait "$first"

say "Each has the kernel's Soft-RoCE device, on what it takes for Ethernet."
show ibemu vm exec h1 -- ibv_devinfo

say "Between them are five InfiniBand switches."
show ibemu trace h1 h16

say "Record both sides of the translation: RoCEv2 at h1, and native packets on the path."
show ibemu capture --ethernet h1 --lossless -c 500 -w demo-ethernet.pcapng -d
show ibemu capture --path h1 h16 --once --lossless -c 500 -w demo-roce.pcapng -d

say "rping connects through the kernel's connection manager, and checks what it reads and writes."
show ibemu vm exec -d --ready 7174 h16 -- rping -s -C 3 -V
show ibemu vm exec h1 -- rping -c -a h16 -C 3 -V -v

say "RDMA writes, with perftest."
show ibemu vm exec -d --ready 18515 h16 -- ib_write_bw -F -n 200
show ibemu vm exec h1 -- ib_write_bw -F -n 200 h16

say "h2 is no guest. It reaches one by name, and its emulated adapter talks to Soft-RoCE."
show ibemu exec h2 -- ping -c 2 -i 0.2 h16
show ibemu vm exec -d --ready 7175 h16 -- rping -s -p 7175 -C 3 -V
show ibemu exec h2 -- rping -c -a h16 -p 7175 -C 3 -V -v

say "The ports that carried the data, and the two RoCE ports."
echo "$ ibemu counters    # only ports that moved more than 1,000 packets"
ibemu counters | awk 'NF == 0 { part++ } NR == 1 || (!part && $3 + $4 > 1000) || part == 2'

echo
show ibemu capture --stop

program=$(realpath --relative-base=. "$(command -v ibemu)")
cat <<EOF

The packets are in $PWD. Compare them with:

    wireshark demo-ethernet.pcapng
    wireshark demo-roce.pcapng

For guests of your own:

    $program up
    $program vm start h1
    $program vm exec h1 -- rdma link
    $program down
EOF
