# An NDR fabric, an XDR fabric and storage on Ethernet. One gateway passes IP among them.
ibemu: 1
subnets:
  ndr:
    from: leaf-spine:leaves=2,spines=1,hosts=2
    prefix: ndr-
    ports: 8
    speed: NDR
    speeds: [HDR, NDR]
    sm: {host: ndr-h1, standby: ndr-h4}
  xdr:
    from: leaf-spine:leaves=2,spines=1,hosts=2
    prefix: xdr-
    ports: 8
    speed: XDR
    speeds: [XDR]
    sm: {host: xdr-h1, routing: updn}
  storage:
    link-layer: ethernet
    speed: 100GbE
    switches:
      storage-sw: {ports: 8}
    hosts:
      store[1-2]:
    links:
      - store[1-2] -- storage-sw
hosts:
  gw: {adapters: 3}
gateways: gw
links:
  - gw -- ndr-leaf2
  - gw -- xdr-leaf1
  - gw -- storage-sw
