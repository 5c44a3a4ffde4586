#!/usr/bin/env bash
# Real programs across the default fat-tree. `./dev demo` runs this as:
#
#     ibemu run -- examples/demo.sh
set -euo pipefail

say() {
	printf '\n# %s\n' "$*"
}

show() {
	printf '$ %s\n' "$*"
	"$@"
}

say "Each switch and each host is a process, and the subnet manager has routed them."
show ibemu list

say "The path from h1 to h16, read from the switches' forwarding tables."
show ibemu trace h1 h16

say "Record the first 2,000 packets on that path."
show ibemu capture --path h1 h16 --once --lossless -c 2000 -w demo.pcapng -d

say "ping, over IPoIB."
show ibemu exec h1 -- ping -c 4 -i 0.2 h16

say "TCP, with iperf3."
show ibemu exec -d --ready 5201 h16 -- iperf3 --server --one-off
show ibemu exec h1 -- iperf3 --client h16 --time 3

say "The ports that carried it: data one way, acknowledgements the other."
echo "$ ibemu counters    # only ports that moved more than a megabyte"
ibemu counters | awk 'NF == 0 { rest = 1 } NR == 1 || (!rest && $5 + $6 > 1e6)'

echo
show ibemu capture --stop

program=$(realpath --relative-base=. "$(command -v ibemu)")
cat <<EOF

The packets are in $PWD/demo.pcapng. Open them with either of:

    wireshark demo.pcapng
    tshark -r demo.pcapng

For a fabric of your own:

    $program up
    $program shell h1
    $program down
EOF
