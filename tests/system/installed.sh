#!/usr/bin/env bash
# What a user does first with an installed ibemu: ping, perftest, OpenSM and the web page. It runs
# the ibemu of the PATH, and prints for test_install.py to check.
set -euo pipefail

if [[ ${1-} != --on-fabric ]]; then
	exec ibemu run leaf-spine:leaves=2,spines=1,hosts=1 --sm opensm --routing dfsssp -- "$0" --on-fabric
fi

ibemu exec h1 -- printenv LD_PRELOAD
ibemu exec h1 -- ping -c 1 -W 30 h2
ibemu exec -d --ready 18515 h2 -- ib_write_bw -F -n 20 >/dev/null
ibemu exec h1 -- ib_write_bw -F -n 20 h2
ibemu exec h2 -- /usr/sbin/sminfo
ibemu status

ibemu web -d --json | python3 -c '
import json, sys, urllib.request
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
print(direct.open(json.load(sys.stdin)["url"]).read().decode())
'
