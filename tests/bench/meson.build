executable('ring_chain', 'ring_chain.c', dependencies: [live, dpdk_flags])
