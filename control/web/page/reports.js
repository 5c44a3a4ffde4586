// The parts of the server's reports that the page reads. /v1/openapi.json describes them.

/** @typedef {{read_only: boolean, read_only_url: string}} Session */
/** @typedef {{name: string, lid: number, ip: string?}} StatusPort */
/** @typedef {{name: string, state: string, ports: StatusPort[]}} StatusNode */
/** @typedef {{a: string, b: string, state: string, speed: string}} StatusLink */
/**
 * @typedef {object} Status
 * @property {string} name
 * @property {string} topology
 * @property {string?} routing
 * @property {string} link_layer
 * @property {{subnet: string}[]} by_subnet
 * @property {string[]} sm
 * @property {StatusNode[]} nodes
 * @property {StatusLink[]} links
 */
/**
 * @typedef {object} Load totals, with an entry for each end of each cable
 * @property {number} time_us
 * @property {number} cabling
 * @property {number} slowdown
 * @property {boolean} [paused]
 * @property {string[]} [ports]
 * @property {number[]} xmit_bytes
 * @property {number[]} wait_us
 * @property {number[]} mbps
 */
/**
 * @typedef {object} Queue
 * @property {string} port
 * @property {string} peer
 * @property {number} vl
 * @property {number} packets
 * @property {number?} credit_blocks
 */
/**
 * @typedef {object} Route
 * @property {number} [lid]
 * @property {string} [ip] in its place, on Ethernet
 * @property {number} port
 * @property {string?} destination
 * @property {number[]} [group]
 */
/** @typedef {{routes: Route[], multicast: {lid: number, ports: number[]}[]}} Tables */
/**
 * @typedef {object} Hop
 * @property {string} switch
 * @property {number} in_port
 * @property {number} out_port
 * @property {number} vl
 * @property {string} next
 * @property {number[]} [group]
 */
/**
 * @typedef {object} Trace
 * @property {boolean} delivered
 * @property {string} src
 * @property {string} dst
 * @property {string?} reason
 * @property {Hop[]} hops
 * @property {{gateway: string, from: string, to: string, hops_before: number}[]} gateways
 */
/** @typedef {{node: string, next: string?, packet: string, fate: string, text: string[]}} Stop */
/** @typedef {{id: number, filter: string, hits: number}} Breakpoint */
/**
 * @typedef {object} Debugger
 * @property {boolean} paused
 * @property {boolean} held
 * @property {Breakpoint[]} breakpoints
 * @property {Stop[]} journey
 */
/** @typedef {{kind: string, text: string, ports: string[], nodes: string[]}} Finding */
/** @typedef {{ok: boolean, findings: Finding[], omitted: number}} Verdict */
/** @typedef {{time: number, node: string, text: string}} LogEvent */
/**
 * @typedef {object} Packet
 * @property {number} time_ns
 * @property {string} from
 * @property {string} to
 * @property {number} len
 * @property {string} info
 * @property {number} vl
 * @property {string?} [src]
 * @property {string?} [dst]
 * @property {number} [slid]
 * @property {number} [dlid]
 */
/** @typedef {{deadlock: boolean, failure?: string?}} Outcome */

export {};
