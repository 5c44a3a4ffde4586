#!/usr/bin/env bash
# A project's own CI job: it builds its RDMA programs and tests them on a fabric. It needs no root,
# and works where namespaces are refused. The log and counters go to ./artifacts, pass or fail.
set -euo pipefail

# Start a fabric, and run this script again while it is up.
if [[ ${1-} != --on-fabric ]]; then
	exec ibemu run leaf-spine:leaves=2,spines=2,hosts=2 --artifacts artifacts -- "$0" --on-fabric
fi

sources=$(dirname "$0")
cc -o rdma_write "$sources/rdma_write.c" -libverbs
mpicc -o collectives "$sources/collectives.c"

ibemu exec -d --ready 18515 h4 -- ./rdma_write
ibemu exec h1 -- ./rdma_write h4

ibemu mpirun ./collectives
